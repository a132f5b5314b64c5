// Pass: arithmetic on tensors that reads as it is written, and runs in one sweep over memory.
//
//   Pass pass({average, sample});
//   pass.store(average, pass[average] * decay + pass[sample] * (1 - decay));
#pragma once

#include "ops/formula.h"

namespace taper::optim {

// A tensor of a pass, or something that the pass computes from them.
class Value {
 public:
  Value(Formula& formula, const Formula::Argument& argument)
      : formula_(&formula), argument_(argument) {}

  Value operator+(const Value& other) const { return with(cpu::kernels::kAdd, other.argument_); }
  Value operator-(const Value& other) const {
    return with(cpu::kernels::kSubtract, other.argument_);
  }
  Value operator*(const Value& other) const {
    return with(cpu::kernels::kMultiply, other.argument_);
  }
  Value operator/(const Value& other) const { return with(cpu::kernels::kDivide, other.argument_); }
  Value operator+(double number) const { return with(cpu::kernels::kAdd, number); }
  Value operator*(double factor) const {
    return factor == 1 ? *this : with(cpu::kernels::kMultiply, factor);
  }
  Value maximum(const Value& other) const { return with(cpu::kernels::kMaximum, other.argument_); }
  Value sqrt() const { return {*formula_, formula_->apply(cpu::kernels::kSqrt, {argument_})}; }

 private:
  Value with(const cpu::ElementKernel& kernel, const Formula::Argument& other) const {
    return {*formula_, formula_->apply(kernel, {argument_, other})};
  }

  Formula* formula_;
  Formula::Argument argument_;
};

class Pass {
 public:
  // Takes every tensor that the pass reads. One may come twice.
  explicit Pass(Terms tensors) : formula_(Typing::kFloating, tensors) {
    formula_.keep_scalar_precision();
  }

  Value operator[](const Tensor& tensor) { return {formula_, tensor}; }

  // Runs the pass. The value is the last that it computed, or else its first tensor.
  void store(const Tensor& target, const Value& /*value*/) {
    std::move(formula_).assign_to(target);
  }

 private:
  Formula formula_;
};

}  // namespace taper::optim
