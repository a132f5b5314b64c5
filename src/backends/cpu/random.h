// The process's random numbers. They are drawn in PyTorch's order, so one seed gives its values.
#pragma once

#include <cstdint>

#include "core/operand.h"

namespace taper::cpu {

void seed_random(uint64_t seed);

// In [0, 1). The output is floating-point.
void fill_uniform(const Operand& output);

// With mean 0 and variance 1. The output is floating-point. Drawing in blocks, which needs at least
// 16 elements, gives other values than drawing one by one.
void fill_normal(bool in_blocks, const Operand& output);

// In [low, high), which is not empty.
void fill_random_integers(int64_t low, int64_t high, const Operand& output);

// The numbers below the output's size, each once.
void fill_permutation(const Operand& output);

}  // namespace taper::cpu
