// The gradients of embeddings, layer norm and group norm, which are part of Core ATen.
#include "core/check.h"
#include "core/dispatch.h"
#include "ops/embedding_primitive.h"
#include "ops/expression.h"
#include "ops/reductions.h"
#include "ops/row.h"

namespace taper {
namespace {

using Optional = const std::optional<Tensor>&;
// Of the input, the weight and the bias. One that was not asked for is undefined.
using Gradients = std::tuple<Tensor, Tensor, Tensor>;

// Both norms see their input as [batch, groups, channels of a group, positions]. Statistics cover
// the last two dimensions, and parameters the middle two.
Gradients norm_backward(const Tensor& grad_out, const Tensor& input, const Dims& sizes,
                        const Tensor& mean, const Tensor& rstd, Optional weight,
                        IntArrayRef parameter_sizes, IntArrayRef output_mask) {
  expect_floating(input);
  TAPER_CHECK(grad_out.sizes() == input.sizes() && grad_out.dtype() == input.dtype(),
              "expected a gradient of ", input, ", got ", grad_out);
  TAPER_CHECK(output_mask.size() == 3, "expected an output_mask of 3 flags, got ", output_mask);
  const ScalarType compute = compute_type(input.dtype());
  const auto seen_as = [&](const Tensor& tensor, IntArrayRef shape) {
    return tensor.to(compute).reshape(shape);
  };
  const Dims of_groups{sizes[0], sizes[1], 1, 1};
  const Tensor scale = seen_as(rstd, of_groups);
  const Tensor normalized = (seen_as(input, sizes) - seen_as(mean, of_groups)) * scale;
  const Tensor gradient = seen_as(grad_out, sizes);
  const bool has_weight = weight && weight->defined();

  const auto of_input = [&] {
    const Tensor weighted =
        has_weight ? gradient * seen_as(*weight, {sizes[1], sizes[2], 1}) : gradient;
    return unnormalized_gradient(weighted, normalized, scale, ReducedDims(weighted, {2, 3}), true)
        .to(input.dtype())
        .contiguous()
        .view(input.sizes());
  };
  const auto of_parameter = [&](const Tensor& terms) {
    return terms.sum({0, 3}).to((has_weight ? *weight : input).dtype()).view(parameter_sizes);
  };
  return {output_mask[0] != 0 ? of_input() : Tensor(),
          output_mask[1] != 0 ? of_parameter(gradient * normalized) : Tensor(),
          output_mask[2] != 0 ? of_parameter(gradient) : Tensor()};
}

Gradients layer_norm_backward(const Tensor& grad_out, const Tensor& input, IntArrayRef shape,
                              const Tensor& mean, const Tensor& rstd, Optional weight,
                              Optional /*bias*/, IntArrayRef output_mask) {
  const int64_t outer = input.dim() - std::ssize(shape);
  TAPER_CHECK(!shape.empty() && outer >= 0 && input.sizes().slice(outer) == shape,
              "expected an input that ends in the normalized shape ", shape, ", got ", input);
  const Dims sizes{element_count(input.sizes().slice(0, outer)), 1, element_count(shape), 1};
  return norm_backward(grad_out, input, sizes, mean, rstd, weight, shape, output_mask);
}

Gradients group_norm_backward(const Tensor& grad_out, const Tensor& input, const Tensor& mean,
                              const Tensor& rstd, Optional weight, int64_t batch, int64_t channels,
                              int64_t positions, int64_t groups, IntArrayRef output_mask) {
  TAPER_CHECK(groups > 0 && channels % groups == 0, "expected a number of groups that divides ",
              channels, " channels, got ", groups);
  TAPER_CHECK(element_count({batch, channels, positions}) == input.numel(), "expected an input of ",
              Dims{batch, channels, positions}, ", got ", input);
  return norm_backward(grad_out, input, {batch, groups, channels / groups, positions}, mean, rstd,
                       weight, channels, output_mask);
}

constexpr std::array kRows{
    op<embedding_backward>("aten::embedding_dense_backward",
                           "grad_output, indices, num_weights, padding_idx, scale_grad_by_freq"),
    op<layer_norm_backward>(
        "aten::native_layer_norm_backward",
        "grad_out, input, normalized_shape, mean, rstd, weight, bias, output_mask"),
    op<group_norm_backward>("aten::native_group_norm_backward",
                            "grad_out, input, mean, rstd, weight, N, C, HxW, group, output_mask"),
};

}  // namespace

Tensor embedding_backward(const Tensor& grad_output, const Tensor& indices, int64_t num_weights,
                          int64_t padding_idx, bool scale_grad_by_freq) {
  expect_floating(grad_output);
  const Tensor rows = indices.flatten();
  Tensor gradients = grad_output.reshape({rows.numel(), grad_output.size(-1)});
  if (scale_grad_by_freq) {
    const Tensor counts =
        rows.new_zeros({num_weights}, kLong).index_add_(0, rows, ones_like(rows, kLong));
    gradients = gradients / counts.index_select(0, rows).unsqueeze(1);
  }
  Tensor result =
      grad_output.new_zeros({num_weights, gradients.size(1)}).index_add_(0, rows, gradients);
  if (padding_idx >= 0 && padding_idx < num_weights) result[padding_idx].zero_();
  return result;
}

Tensor unnormalized_gradient(const Tensor& gradient, const Tensor& normalized, const Tensor& scale,
                             const ReducedDims& dims, bool centered) {
  const auto slope = [](Value g, Value n, Value along, Value mean, Value s) {
    return (g - mean - n * along) * s;
  };
  return fused(slope, gradient, normalized, dims.mean(gradient * normalized),
               centered ? dims.mean(gradient) : gradient.new_zeros({}), scale);
}

OpList gradients_ops() { return selected<kRows>(); }

}  // namespace taper
