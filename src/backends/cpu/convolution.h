// Convolution, of which a matrix product is the case with no window.
#pragma once

#include <array>
#include <cstdint>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/microkernel.h"
#include "backends/cpu/panels.h"
#include "core/operand.h"

namespace taper::cpu {

// How the window moves along one axis. Whatever it reaches outside the input is zero.
struct WindowAxis {
  int64_t stride = 1;
  int64_t padding = 0;  // before the input; the output's size implies the padding after it
  int64_t dilation = 1;

  // How many input positions this many outputs span.
  int64_t reach(int64_t outputs, int64_t kernel_size) const {
    return (outputs - 1) * stride + (kernel_size - 1) * dilation + 1;
  }
};

// A function of one argument that is applied while the result is still in cache.
struct Activation {
  const ElementKernel* kernel = nullptr;
  std::array<double, 2> parameters{};
};

// output = activation(convolve(input, weight) * scale + bias + residual)
//
// Input, weight, residual and output all have four dimensions or all have two, with channels in
// dimension 1. Any strides work; channels-last needs no copy. No dimension is empty. Only float32
// takes a scale, a residual or an activation, and only it and the 16-bit floats a packed weight.
struct ConvolutionCall {
  WindowAxis vertical;
  WindowAxis horizontal;
  int64_t groups = 1;
  Operand input;
  Operand weight;  // only its sizes are used when `packed` is set
  const PackedWeight* packed = nullptr;
  Operand scale;     // optional, [channels]
  Operand bias;      // optional, [channels]
  Operand residual;  // optional; may be the output itself
  Activation activation;
  Operand output;
};

// Any number of groups, and any dtype but bool.
void convolve_dense(const ConvolutionCall& call);

// One group for each channel, in float32 or a 16-bit float. The weight is best laid out with the
// strides that `depthwise_weight_strides` gives.
void convolve_depthwise(const ConvolutionCall& call);

inline Dims depthwise_weight_strides(IntArrayRef sizes) {
  return ordered_strides(sizes, {1, 2, 3, 0});
}

// [batch..., rows, depth] times [batch..., depth, columns], with equal batch sizes.
void multiply_batches(const Operand& left, const Operand& right, const Operand& output);

}  // namespace taper::cpu
