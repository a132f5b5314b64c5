// Short ways to give a composite a derivative of its own.
#pragma once

#include "core/primitive.h"

namespace taper {

template <class Rule>
struct Derivative {
  static constexpr PrimitiveTraits kTraits{.name = "composite"};
  Kept reads;
  Rule rule;

  Kept kept(Places /*wanted*/) const { return reads; }
  void derive(Backward& pass) const { rule(pass); }
};

// `rule` takes the Backward. It outlives the call, so it captures by value, and no tensor.
template <class Compute, class Rule>
auto with_derivative(TensorList inputs, Kept reads, const Compute& compute, const Rule& rule) {
  return as_one_step(Derivative<Rule>{reads, rule}, inputs, compute);
}

// For a function of each element. `slope` takes the input.
template <class Compute, class Slope>
Tensor with_slope(const Tensor& input, const Compute& compute, const Slope& slope) {
  return with_derivative(input, {.inputs = {0}}, compute, [slope](Backward& pass) {
    pass.give(0, pass.gradient() * slope(pass.input(0)));
  });
}

// The tensor as a constant, through which no gradient flows.
inline Tensor as_constant(const Tensor& tensor) {
  return tensor.requires_grad() ? tensor.detach() : tensor;
}

// What an op reads if its result will be written into `self`, since its derivative may keep that.
inline Tensor before_overwriting(const Tensor& self) {
  return Tracker::of(self) != nullptr ? self.clone() : self;
}

// Makes a new tensor a function of `inputs`, whose gradients are zeros.
Tensor with_zero_gradient(TensorList inputs, Tensor result);

// A square root whose slope at 0 counts as 0, as a length's does.
Tensor root_of_squares(const Tensor& squares);

}  // namespace taper
