// The process's random numbers. They are drawn in PyTorch's order, so one seed gives its values.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include "backends/cpu/simd/random.h"
#include "core/operand.h"
#include "taper/generator.h"

namespace taper::cpu {

// A Mersenne Twister. The fields lie as in the bytes of PyTorch's `get_state`.
struct RandomState {
  static constexpr int kWords = kTwisterWords;

  explicit RandomState(uint64_t first_seed);
  bool is_valid() const;

  uint64_t seed;
  int32_t left = 1;  // one more than the words that are still to be read
  int32_t seeded = 1;
  uint64_t next = 0;
  std::array<uint64_t, kWords> words{};
  double unused_before = 0;
  double spare_normal = 0;
  double unused_after = 0;
  int32_t has_spare_normal = 0;
  std::array<int32_t, 3> unused_last{};
};

// While it lasts, the thread draws from this generator, if there is one.
class GeneratorScope {
 public:
  explicit GeneratorScope(const OptionalGenerator& generator);
  ~GeneratorScope();
  GeneratorScope(const GeneratorScope&) = delete;
  GeneratorScope& operator=(const GeneratorScope&) = delete;

  static bool is_active();

 private:
  CPUGeneratorImpl* previous_;
};

// In [0, 1). The output is floating-point.
void fill_uniform(const Operand& output);

// True where a uniform float64 would be below the probability.
void fill_bernoulli(double probability, const Operand& output);

// With mean 0 and variance 1. The output is floating-point. Drawing in blocks, which needs at least
// 16 elements, gives other values than drawing one by one.
void fill_normal(bool in_blocks, const Operand& output);

// One of the `count` numbers from `low` on, where 0 counts as 2^64. A wide draw takes 64 bits.
void fill_random_integers(int64_t low, uint64_t count, bool wide, const Operand& output);

// The numbers below the output's size, each once.
void fill_permutation(const Operand& output);

}  // namespace taper::cpu

struct taper::CPUGeneratorImpl {
  explicit CPUGeneratorImpl(const cpu::RandomState& first) : state(first) {}

  std::mutex mutex;
  cpu::RandomState state;
  std::mutex users_mutex;
};
