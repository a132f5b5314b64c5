// Random tensors, for C++ callers. No row leads here, because no program could be compared with
// PyTorch through them.
#include "taper/ops/random.h"

#include "backends/cpu/random.h"
#include "core/check.h"
#include "core/primitive.h"
#include "ops/scalars.h"

namespace taper {
namespace {

struct Uniform {
  static constexpr PrimitiveTraits kTraits{.name = "uniform", .has_effects = true};

  static void run(Operands /*inputs*/, Operands outputs) { cpu::fill_uniform(outputs[0]); }
};

struct Normal {
  static constexpr PrimitiveTraits kTraits{.name = "normal", .has_effects = true};

  static void run(Operands /*inputs*/, Operands outputs) { cpu::fill_normal(outputs[0]); }
};

struct RandomIntegers {
  static constexpr PrimitiveTraits kTraits{.name = "random integers", .has_effects = true};
  int64_t low;
  int64_t high;

  void run(Operands /*inputs*/, Operands outputs) const {
    cpu::fill_random_integers(low, high, outputs[0]);
  }
};

template <class Distribution>
Tensor sample_reals(IntArrayRef size, TensorOptions options) {
  TAPER_CHECK(isFloatingType(options.dtype()), "expected a floating-point dtype, got ",
              options.dtype());
  Tensor result = empty(size, options);
  launch(Distribution{}, {}, result);
  return result;
}

}  // namespace

void manual_seed(uint64_t seed) { cpu::seed_random(seed); }

Tensor rand(IntArrayRef size, TensorOptions options) {
  return sample_reals<Uniform>(size, options);
}
Tensor randn(IntArrayRef size, TensorOptions options) {
  return sample_reals<Normal>(size, options);
}

Tensor randint(int64_t high, IntArrayRef size, TensorOptions options) {
  return randint(0, high, size, options);
}

Tensor randint(int64_t low, int64_t high, IntArrayRef size, TensorOptions options) {
  const ScalarType dtype = options.dtype_opt().value_or(kLong);
  TAPER_CHECK(low < high, "randint: expected low below high, got ", low, " and ", high);
  TAPER_CHECK(holds(dtype, low) && holds(dtype, high - 1), "randint: expected a range within ",
              dtype, ", got ", low, " to ", high);
  Tensor result = empty(size, options.dtype(dtype));
  launch(RandomIntegers{low, high}, {}, result);
  return result;
}

}  // namespace taper
