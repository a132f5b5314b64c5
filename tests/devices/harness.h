// The conformance harness: runs one primitive on the device under test, in many placements and
// between guards, and compares it with a reference from the CPU.
#pragma once

#include <functional>
#include <limits>

#include "backends/compute/driver.h"
#include "core/primitive.h"
#include "guarded.h"
#include "support.h"
#include "taper/taper.h"

namespace taper::test {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr std::array kReals{kFloat, kHalf, kBFloat16};
inline constexpr std::array kIntegers{kLong, kInt, kShort, kChar, kByte};
inline constexpr std::array kDtypes{kFloat, kHalf,  kBFloat16, kDouble, kLong,
                                    kInt,   kShort, kChar,     kByte,   kBool};

using Tensors = std::vector<Tensor>;

// The one that TAPER_TEST_DEVICE names, or else the CPU.
Device test_device();
inline Tensor on_device(const Tensor& tensor) { return tensor.to(test_device()); }
inline int64_t fallbacks() { return device_statistics(test_device()).cpu_fallbacks; }

// Reals in [-1, 1), or integers of the dtype's whole range.
Tensor sample(IntArrayRef sizes, ScalarType dtype = kFloat);
// From `low` up to, but not including, `high`.
Tensor sample_integers(IntArrayRef sizes, int64_t low, int64_t high, ScalarType dtype = kLong);
// Sets the element that is number `index` of a contiguous tensor.
void put(const Tensor& tensor, int64_t index, double value);
// float64 for reals. Any other tensor, and an undefined one, stays.
Tensor widened(const Tensor& tensor);

struct Expected {
  Tensor values;
  Tensor slack;  // undefined where the values are exact
};

inline Expected exactly(const Tensor& values) { return {values}; }
// With PyTorch's tolerances.
Expected nearly(const Tensor& values);
// For float32 sums of `terms` numbers, whose absolute values add up to `magnitudes`.
Expected as_sums(const Tensor& values, const Tensor& magnitudes, int64_t terms);

testing::AssertionResult matches(const Tensor& actual, const Expected& expected);

// The tensors are on the CPU. An output gives only sizes and a dtype, unless the primitive updates
// it, or it is an input too.
struct Call {
  PrimitivePtr primitive;
  Tensors inputs;
  Tensors outputs;
};

// The last primitive of this name that `function` launches.
Call observe(std::string_view name, const std::function<void()>& function);

// Outputs and then inputs take these placements in turn.
using Arrangement = std::vector<Placement>;
using Arrangements = std::vector<Arrangement>;
const Arrangements& all_arrangements();
// Two of them, and others on each call, for tables of many cases.
Arrangements some_arrangements();

// In each arrangement, several runs must give the same bits, match what is expected, write nothing
// else, and not fall back to the CPU.
void expect_conforms(const Call& call, const std::vector<Expected>& expected,
                     const Arrangements& arrangements = all_arrangements());

// Makes the encoders take a GPU for another, until the scope ends. It does nothing on the CPU.
class LimitsScope {
 public:
  explicit LimitsScope(const std::function<void(compute::Limits&)>& change);
  ~LimitsScope() { *limits_ = original_; }
  LimitsScope(const LimitsScope&) = delete;
  LimitsScope& operator=(const LimitsScope&) = delete;

 private:
  compute::Limits original_;
  compute::Limits* limits_ = &original_;
};

inline LimitsScope with_processors(int count) {
  return LimitsScope([count](compute::Limits& limits) { limits.processors = count; });
}

inline LimitsScope with_binding_bytes(size_t bytes) {
  return LimitsScope([bytes](compute::Limits& limits) { limits.binding_bytes = bytes; });
}

// A fixture for what only a GPU has.
class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (test_device().is_cpu()) GTEST_SKIP();
  }
};

}  // namespace taper::test
