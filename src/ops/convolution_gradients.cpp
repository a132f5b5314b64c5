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
  const MemoryFormat last =
      sizes.size() == 4 ? MemoryFormat::ChannelsLast : MemoryFormat::ChannelsLast3d;
  const MemoryFormat format = sweep.channels_last ? last : MemoryFormat::Contiguous;
  if (sizes[1] == 1 && sizes[0] == sweep.groups) {
    // Depthwise: each channel of each image has a window of its own, which is its gradient.
    sweep.groups *= wide.size(0);
    const Tensor each =
        convolve(wide.flatten(0, 1).unsqueeze(0), narrow.flatten(0, 1).unsqueeze(1), {}, sweep);
    return each[0].unflatten(0, {wide.size(0), sizes[0], 1}).sum(0).contiguous(format);
  }
  const Tensor images = wide.unflatten(1, {sweep.groups, sizes[1]}).transpose(0, 2).flatten(1, 2);
  const Tensor gradient = convolve(images, narrow.transpose(0, 1), {}, sweep).transpose(0, 1);
  return gradient.clone(format);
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
  if (gradient.dim() > 2) {
    return ConvolutionDerivative{{.axes = {vertical, horizontal}, .groups = groups}, kBias}.derive(
        pass);
  }
  pass.give_if_wanted(kBias, [&] { return bias_gradient(gradient); });
  pass.give_if_wanted(kInput, [&] {
    return product_like(pass.input_shape(kInput), gradient, pass.input(kWeight));
  });
  pass.give_if_wanted(kWeight, [&] {
    return product_like(pass.input_shape(kWeight), gradient.t(), pass.input(kInput));
  });
}

void ConvolutionDerivative::derive(Backward& pass) const {
  const Tensor& gradient = pass.gradient();
  const Shape& input = pass.input_shape(0);
  const Shape& weight = pass.input_shape(1);
  pass.give_if_wanted(bias_place, [&] { return bias_gradient(gradient); });
  if (gradient.numel() == 0) {
    for (const size_t operand : {0, 1}) {
      if (pass.wants(operand)) pass.give_zeros(operand);
    }
    return;
  }
  Sweep back = sweep;
  back.output_size = IntArrayRef(input.sizes).slice(2);
  back.channels_last = input.innermost == 1 && input.sizes.size() > 3;
  pass.give_if_wanted(0, [&] {
    return (is_transposed ? convolve : convolve_transposed)(gradient, pass.input(1), {}, back);
  });
  back.channels_last = weight.innermost == 1 && weight.sizes.size() > 3;
  pass.give_if_wanted(1, [&] {
    return is_transposed ? weight_gradient(gradient, pass.input(0), weight.sizes, back)
                         : weight_gradient(pass.input(0), gradient, weight.sizes, back);
  });
}

}  // namespace taper
