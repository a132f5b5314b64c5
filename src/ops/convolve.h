// Convolution in one to three dimensions, plain or transposed, built from the 2-D primitive.
#pragma once

#include <array>

#include "backends/cpu/convolution.h"
#include "ops/convolution_primitive.h"

namespace taper {

// How a weight moves over a batch, and what comes of it. The ops have checked every number.
struct Sweep {
  std::array<cpu::WindowAxis, 3> axes;
  Dims output_size;  // one for each axis in use
  int64_t groups = 1;
  bool channels_last = false;  // the result's layout
};

// The bias may be undefined.
Tensor convolve(const Tensor& input, const Tensor& weight, const Tensor& bias, const Sweep& sweep);

// Here the axes describe the convolution that leads from the result back to the input.
Tensor convolve_transposed(const Tensor& input, const Tensor& weight, const Tensor& bias,
                           const Sweep& sweep);

// In convolution_gradients.cpp. `wide` is the side that the window moves over, and `narrow` the
// side with one pixel for each of its places.
Tensor weight_gradient(const Tensor& wide, const Tensor& narrow, IntArrayRef sizes, Sweep sweep);
Tensor bias_gradient(const Tensor& gradient);

// Of a step whose first inputs are the input and the weight.
struct ConvolutionDerivative {
  static constexpr PrimitiveTraits kTraits{.name = "convolution"};
  Sweep sweep;
  size_t bias_place = 2;
  bool is_transposed = false;

  static Kept kept(Places wanted) { return Convolution::kept(wanted); }
  void derive(Backward& pass) const;
};

// The gradient of a matrix that a product read, as `left` times `right`, and laid out as it was.
Tensor product_like(const Shape& shape, const Tensor& left, const Tensor& right);

}  // namespace taper
