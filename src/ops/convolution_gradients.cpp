// The gradients of convolutions and matrix products, which are convolutions and products too.
#include "ops/convolution_primitive.h"
#include "ops/convolve.h"
#include "ops/geometry.h"

namespace taper {

// It is their convolution, with the batch in the part of the channels.
Tensor weight_gradient(const Tensor& wide, const Tensor& narrow, IntArrayRef sizes, Sweep sweep) {
  if (wide.size(0) == 0) return wide.new_zeros(sizes);
  for (cpu::WindowAxis& axis : sweep.axes) std::swap(axis.stride, axis.dilation);
  sweep.output_size = sizes.slice(2);
  const Tensor images = wide.unflatten(1, {sweep.groups, sizes[1]}).transpose(0, 2).flatten(1, 2);
  const Tensor gradient = convolve(images, narrow.transpose(0, 1), {}, sweep).transpose(0, 1);
  const MemoryFormat last =
      sizes.size() == 4 ? MemoryFormat::ChannelsLast : MemoryFormat::ChannelsLast3d;
  return gradient.clone(sweep.channels_last ? last : MemoryFormat::Contiguous);
}

Tensor bias_gradient(const Tensor& gradient) {
  Dims others = all_dims(gradient);
  others.erase_at(1);
  return gradient.sum(others);
}

Tensor product_like(const Shape& shape, const Tensor& left, const Tensor& right) {
  const bool is_transposed = shape.innermost + 2 == std::ssize(shape.sizes);
  return is_transposed ? right.mT().matmul(left.mT()).mT() : left.matmul(right);
}

Kept Convolution::kept(Places wanted) {
  Kept result;
  if (wanted.has(kInput)) result.inputs.add(kWeight);
  if (wanted.has(kWeight)) result.inputs.add(kInput);
  return result;
}

void Convolution::derive(Backward& pass) const {
  const Tensor& gradient = pass.gradient();
  const Shape& input = pass.input_shape(kInput);
  const Shape& weight = pass.input_shape(kWeight);
  pass.give_if_wanted(kBias, [&] { return bias_gradient(gradient); });
  if (gradient.dim() == 2) {
    pass.give_if_wanted(kInput, [&] { return product_like(input, gradient, pass.input(kWeight)); });
    pass.give_if_wanted(kWeight,
                        [&] { return product_like(weight, gradient.t(), pass.input(kInput)); });
    return;
  }
  if (gradient.numel() == 0) {
    for (const size_t operand : {kInput, kWeight}) {
      if (pass.wants(operand)) pass.give_zeros(operand);
    }
    return;
  }
  Sweep sweep{.axes = {vertical, horizontal},
              .output_size = IntArrayRef(input.sizes).slice(2),
              .groups = groups,
              .channels_last = input.innermost == 1};
  pass.give_if_wanted(
      kInput, [&] { return convolve_transposed(gradient, pass.input(kWeight), {}, sweep); });
  sweep.channels_last = weight.innermost == 1;
  pass.give_if_wanted(
      kWeight, [&] { return weight_gradient(pass.input(kInput), gradient, weight.sizes, sweep); });
}

}  // namespace taper
