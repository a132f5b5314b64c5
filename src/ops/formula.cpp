#include "ops/formula.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/cpu/convert.h"
#include "core/dispatch.h"
#include "core/tensor_impl.h"
#include "ops/complex_chain.h"
#include "ops/expression.h"
#include "ops/geometry.h"
#include "ops/primitives.h"
#include "ops/scalars.h"

namespace taper {
namespace {

using Source = cpu::Chain::Source;

ScalarType working_type(Typing typing, Terms terms) {
  const ScalarType common = result_type(terms);
  TAPER_CHECK(typing != Typing::kNumeric || common != kBool, "expected numbers, got bool");
  return typing == Typing::kFloating && isIntegralType(common, true) ? get_default_dtype() : common;
}

Scalar rounded_to(ScalarType dtype, const Scalar& number) {
  return with_dtype(dtype, [&]<class T>() {
    return Scalar(number.isFloatingPoint() ? cpu::convert<T>(number.toDouble())
                                           : cpu::convert<T>(number.toLong()));
  });
}

// Whether `to` may fail to hold a value of `from` that the compute type would keep.
bool narrows(ScalarType from, ScalarType to) {
  return to != compute_type(to) && from != to && from != kBool &&
         elementSize(from) >= elementSize(to);
}

// Whether writing an element of `output` could change an element of `input` that is still needed.
bool overlaps_partly(const Tensor& input, const Tensor& output) {
  if (!may_overlap(input, output)) return false;
  return input.storage_offset() != output.storage_offset() ||
         !same_layout(output.sizes(), broadcast_strides(input, output.sizes()), output.strides());
}

// Whether the shorter is the end of the longer.
bool end_alike(IntArrayRef a, IntArrayRef b) {
  for (size_t i = a.size(), j = b.size(); i > 0 && j > 0;) {
    if (a[--i] != b[--j]) return false;
  }
  return true;
}

}  // namespace

Formula::Formula(ScalarType dtype, Terms terms) : dtype_(dtype), result_dtype_(dtype) {
  chain_.compute = compute_type(dtype);
  for (const Term& term : terms) {
    if (term.is_number() || place_of(*term.tensor) < input_count_) continue;
    inputs_.at(input_count_++) = *term.tensor;
  }
}

Formula::Formula(Typing typing, Terms terms) : Formula(working_type(typing, terms), terms) {
  if (typing == Typing::kPredicate) result_dtype_ = kBool;
}

Formula::Formula(const cpu::ElementKernel& kernel, Typing typing, Terms terms,
                 Parameters parameters)
    : Formula(typing, terms) {
  check_kernel(kernel);
  chain_.add_step(kernel, terms, [&](const Term& term) { return source_of(term); }, parameters);
}

Formula::Formula(Formula&& other) noexcept = default;
Formula::~Formula() = default;

inline size_t Formula::place_of(const Tensor& tensor) const {
  size_t index = 0;
  while (index < input_count_ && !inputs_[index].is_same(tensor)) ++index;
  return index;
}

inline Source Formula::source_of(const Term& term) {
  if (term.is_number()) return chain_.add_constant(term.number);
  return {Source::kInput, place_of(*term.tensor)};
}

inline void Formula::check_kernel(const cpu::ElementKernel& kernel) const {
  if (!isIntegralType(dtype_, /*include_bool=*/true)) {
    TAPER_CHECK(kernel.float64 != nullptr, "expected integers or bools, got ", dtype_);
  } else {
    TAPER_CHECK(kernel.int64 != nullptr, "expected a floating-point tensor, got ", dtype_);
  }
}

Formula::Argument Formula::apply(const cpu::ElementKernel& kernel,
                                 std::initializer_list<Argument> arguments, Parameters parameters) {
  check_kernel(kernel);
  const auto resolve = [&](const Argument& argument) {
    return argument.step ? *argument.step : source_of(argument.term);
  };
  return chain_.add_step(kernel, arguments, resolve, parameters);
}

void Formula::apply_clamp(const Tensor& self, const std::optional<Scalar>& low,
                          const std::optional<Scalar>& high, const cpu::ElementKernel& clamp) {
  TAPER_CHECK(dtype_ != kBool, "expected numbers, got bool");
  if (low) check_storable(*low, dtype_);
  if (high) check_storable(*high, dtype_);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Parameters bounds{low ? low->toDouble() : -kInfinity, high ? high->toDouble() : kInfinity};
  if (isFloatingType(dtype_) && !std::isnan(bounds[0]) && !std::isnan(bounds[1])) {
    apply(clamp, {self}, bounds);
    return;
  }
  // Constants keep all 64 bits of an integer, and these kernels spread a bound that is NaN.
  const Argument raised = low ? apply(cpu::kernels::kMaximum, {self, *low}) : self;
  if (high) apply(cpu::kernels::kMinimum, {raised, *high});
}

Dims Formula::result_sizes() const {
  Dims sizes;
  for (const Tensor& input : inputs()) {
    if (input.sizes() != sizes) sizes = broadcast_sizes(sizes, input.sizes());
  }
  return sizes;
}

// PyTorch converts every term to the common dtype, which may be narrower than the compute type.
void Formula::round_terms() {
  if (!keeps_scalar_precision_) {
    for (Scalar& constant : chain_.constants) constant = rounded_to(dtype_, constant);
  }
  for (Tensor& input : own_inputs()) {
    const bool kept = keeps_scalar_precision_ && input.dim() == 0;
    if (!kept && narrows(input.scalar_type(), dtype_)) input = input.to(dtype_);
  }
}

void Formula::launch_into(const Tensor& output) {
  round_terms();
  for (Tensor& input : own_inputs()) {
    if (!output.is_cpu() && goes_with_any_device(input)) input = input.to(output.device());
    if (overlaps_partly(input, output)) input = input.clone();
  }
  launch_broadcasting(std::move(chain_), own_inputs(), output);
}

const Tensor* Formula::plain_lead() const {
  if (dtype_ != kFloat && dtype_ != kDouble) return nullptr;
  const Tensor* lead = nullptr;
  bool repeats = false;
  for (const Tensor& input : inputs()) {
    const TensorImpl& impl = input.impl();
    if (impl.dtype != dtype_ || !impl.storage->device().is_cpu() ||
        !is_contiguous(impl.geometry.sizes, impl.geometry.strides)) {
      return nullptr;
    }
    if (lead != nullptr) {
      const IntArrayRef sizes = impl.geometry.sizes;
      if (!end_alike(sizes, lead->sizes())) return nullptr;
      repeats = repeats || sizes.size() != lead->sizes().size();
    }
    if (lead == nullptr || input.dim() > lead->dim()) lead = &input;
  }
  // Among unlike inputs, a dimension of size 1 may get another stride.
  const auto is_long = [](int64_t size) { return size > 1; };
  return !repeats || std::ranges::all_of(lead->sizes(), is_long) ? lead : nullptr;
}

Tensor Formula::evaluate() && {
  const Tensor* const lead = plain_lead();
  if (lead == nullptr) return evaluate_in_general();
  Tensor result = new_tensor(lead->sizes(), TensorOptions(result_dtype_).device(kCPU));
  launch_broadcasting(std::move(chain_), own_inputs(), result, /*are_runs=*/true);
  return result;
}

Tensor Formula::evaluate_in_general() {
  const Dims sizes = result_sizes();
  const Dims strides = contiguous_ ? contiguous_strides(sizes) : result_strides(sizes, inputs());
  if (isComplexType(dtype_)) {
    Tensor result = run_complex_chain(chain_, inputs(), dtype_, sizes, strides);
    const auto is_number = [](const Tensor& input) { return input.impl().is_number; };
    result.impl().is_number = result.is_complex() && std::ranges::all_of(inputs(), is_number);
    return result;
  }
  Tensor result =
      new_tensor(sizes, strides, TensorOptions(result_dtype_).device(elementwise_device(inputs())));
  launch_into(result);
  return result;
}

void Formula::assign_to(const Tensor& self) && {
  const auto shares_memory = [&](const Tensor& input) { return input.is_alias_of(self); };
  if (inputs_[0].is_same(self) && plain_lead() == inputs_.data() &&
      std::ranges::none_of(inputs().slice(1), shares_memory)) {
    return launch_broadcasting(std::move(chain_), own_inputs(), self, /*are_runs=*/true);
  }
  TAPER_CHECK(canCast(result_dtype_, self.scalar_type()), "expected a result that ", self,
              " can take in place, got ", result_dtype_);
  const Dims sizes = result_sizes();
  TAPER_CHECK(sizes == self.sizes(), "expected a result that ", self,
              " can take in place, got the shape ", sizes);
  check_writable(self);
  if (!isComplexType(dtype_)) return launch_into(self);
  const Tensor result = std::move(*this).evaluate();
  TAPER_CHECK(!result.is_floating_point(), "expected a result that ", self,
              " can take in place, got ", result.dtype());
  self.copy_(result);
}

}  // namespace taper
