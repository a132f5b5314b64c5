// Discrete Fourier transforms along one dimension.
#pragma once

#include <cstdint>
#include <memory>

#include "core/operand.h"

namespace taper::cpu {

// Of the n numbers in a real signal's spectrum, the first n / 2 + 1 determine the others.
enum class FourierKind : uint8_t {
  kForward,
  kInverse,
  kFromReal,  // forward; it writes as much of the spectrum as the output holds
  kToReal,    // inverse; it reads the first n / 2 + 1 numbers
};

// The tables for one kind and length. They are immutable, so threads may share them.
class FourierTables;
std::shared_ptr<const FourierTables> make_fourier_tables(FourierKind kind, int64_t length);

// Both operands are float32, or both float64. Each has a last dimension for the parts of a number,
// of size 2 or, for a real signal, 1. Results are multiplied by `scale`.
void fourier_transform(const FourierTables& tables, int64_t dim, double scale, const Operand& input,
                       const Operand& output);

}  // namespace taper::cpu
