// Reductions and scans. Operands may have any strides and dtypes, and all have one rank: a
// reduced dimension stays, with size 1.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "backends/cpu/isa.h"
#include "backends/cpu/slabs.h"

namespace taper::cpu {

enum class Fold : uint8_t {
  kSum,
  kSquares,  // the sum of (element - center)^2
  kProduct,
  kMax,  // NaN wins, as in kMin
  kMin,
};

struct Reduction {
  Fold fold = Fold::kSum;
  // A floating-point result is divided by this.
  double divisor = 1;
};

// Computes in the output's compute type. `center` has the output's sizes, or is absent for 0.
void reduce(const Reduction& reduction, IntArrayRef dims, const Operand& input,
            const Operand& center, const Operand& output);

// The first position along `dim` at which the input equals `target`, or both are NaN. There must be
// one. With the maximum as the target, this is argmax.
void locate(int64_t dim, const Operand& input, const Operand& target, const Operand& indices);

// The running kSum or kProduct. Floats accumulate in double.
void scan(Fold fold, int64_t dim, const Operand& input, const Operand& output);

template <class T>
constexpr T identity_of(Fold fold) {
  using Limits = std::numeric_limits<T>;
  if (fold == Fold::kMax) return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  if (fold == Fold::kMin) return Limits::has_infinity ? Limits::infinity() : Limits::max();
  return fold == Fold::kProduct ? 1 : 0;
}

// A float holds every position below this exactly.
inline constexpr int64_t kLongestVectorSearch = int64_t{1} << 24;

// Each gives one result for each column of the panel. `centers` may be null.
TAPER_SIMD_DECLARE(void reduce_panel(const Reduction& reduction, const Panel<float>& panel,
                                     const float* centers, float* results);
                   void locate_in_panel(const Panel<float>& panel, const float* targets,
                                        int64_t* positions);)

}  // namespace taper::cpu
