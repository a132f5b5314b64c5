#include "ops/own_derivative.h"

#include "ops/expression.h"

namespace taper {

Tensor with_zero_gradient(TensorList inputs, Tensor result) {
  const auto rule = [](Backward& pass) {
    for (size_t i = 0; i < pass.input_count(); ++i) {
      if (pass.wants(i)) pass.give_zeros(i);
    }
  };
  return with_derivative(inputs, {}, [&] { return std::move(result); }, rule);
}

Tensor root_of_squares(const Tensor& squares) {
  const auto rule = [](Backward& pass) {
    // The inner choice keeps the second derivative finite.
    const auto slope = [](Value g, Value y) { return choose(y, g / (2 * choose(y, y, 1)), 0); };
    pass.give(0, fused(slope, pass.gradient(), pass.output(0)));
  };
  return with_derivative(squares, {.outputs = {0}}, [&] { return squares.sqrt(); }, rule);
}

}  // namespace taper
