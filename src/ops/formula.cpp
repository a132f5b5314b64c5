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

}  // namespace

Formula::Formula(ScalarType dtype, Terms terms) : dtype_(dtype), result_dtype_(dtype) {
  chain_.compute = compute_type(dtype);
  for (const Term& term : terms) {
    if (term.is_number() || source_of(term).index < input_count_) continue;
    inputs_.at(input_count_++) = *term.tensor;
  }
}

Formula::Formula(Typing typing, Terms terms) : Formula(working_type(typing, terms), terms) {
  if (typing == Typing::kPredicate) result_dtype_ = kBool;
}

Formula::Formula(const cpu::ElementKernel& kernel, Typing typing, Terms terms,
                 Parameters parameters)
    : Formula(typing, terms) {
  Source* argument = add_step(kernel, parameters).arguments.data();
  for (const Term& term : terms) *argument++ = source_of(term);
}

Formula::Formula(Formula&& other) noexcept = default;
Formula::~Formula() = default;

Source Formula::source_of(const Term& term) {
  if (term.is_number()) {
    chain_.constants.push_back(term.number);
    return {Source::kConstant, chain_.constants.size() - 1};
  }
  size_t index = 0;
  while (index < input_count_ && !inputs_[index].is_same(*term.tensor)) ++index;
  return {Source::kInput, index};
}

cpu::Chain::Step& Formula::add_step(const cpu::ElementKernel& kernel, Parameters parameters) {
  if (!isIntegralType(dtype_, /*include_bool=*/true)) {
    TAPER_CHECK(kernel.float64 != nullptr, "expected integers or bools, got ", dtype_);
  } else {
    TAPER_CHECK(kernel.int64 != nullptr, "expected a floating-point tensor, got ", dtype_);
  }
  cpu::Chain::Step& step = chain_.steps.emplace_back();
  step.kernel = &kernel;
  step.parameters = parameters;
  return step;
}

Formula::Argument Formula::apply(const cpu::ElementKernel& kernel,
                                 std::initializer_list<Argument> arguments, Parameters parameters) {
  Source* source = add_step(kernel, parameters).arguments.data();
  for (const Argument& argument : arguments) {
    *source++ = argument.step ? *argument.step : source_of(argument.term);
  }
  return Source{Source::kStep, chain_.steps.size() - 1};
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
  for (Tensor& input : std::span(inputs_).first(input_count_)) {
    const bool kept = keeps_scalar_precision_ && input.dim() == 0;
    if (!kept && narrows(input.scalar_type(), dtype_)) input = input.to(dtype_);
  }
}

void Formula::launch_into(const Tensor& output) {
  round_terms();
  for (Tensor& input : std::span(inputs_).first(input_count_)) {
    if (!output.is_cpu() && goes_with_any_device(input)) input = input.to(output.device());
    if (overlaps_partly(input, output)) input = input.clone();
  }
  launch_broadcasting(std::move(chain_), std::span(inputs_).first(input_count_), output);
}

bool Formula::are_plain() const {
  if (input_count_ == 0) return false;
  const auto is_plain = [&](const Tensor& tensor) {
    const TensorImpl& impl = tensor.impl();
    return impl.dtype == dtype_ &&
           (&tensor == inputs_.data() || tensor.sizes() == inputs_[0].sizes()) &&
           is_contiguous(impl.geometry.sizes, impl.geometry.strides) &&
           impl.storage->device().is_cpu();
  };
  return (dtype_ == kFloat || dtype_ == kDouble) && std::ranges::all_of(inputs(), is_plain);
}

Tensor Formula::evaluate() && {
  if (are_plain()) {
    Tensor result = new_tensor(inputs_[0].sizes(), TensorOptions(result_dtype_).device(kCPU));
    launch(Elementwise{std::move(chain_)}, inputs(), result);
    return result;
  }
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
  if (inputs_[0].is_same(self) && are_plain() &&
      std::ranges::none_of(inputs().slice(1), shares_memory)) {
    return launch(Elementwise{std::move(chain_)}, inputs(), self);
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
