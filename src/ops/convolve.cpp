#include "ops/convolve.h"

#include <algorithm>
#include <numeric>

#include "core/dispatch.h"
#include "core/tensor_impl.h"
#include "ops/convolution_primitive.h"
#include "ops/primitives.h"
#include "taper/ops/padding.h"

namespace taper {
namespace {

// A copy after which a plan still has channels innermost, as the next convolution wants them.
struct Rearrange : Copy {
  static constexpr PrimitiveTraits kTraits{.name = "rearrange",
                                           .layout = LayoutPreference::kChannelsLast};
};

Tensor new_result(const Tensor& input, int64_t channels, IntArrayRef size, bool channels_last) {
  Dims sizes{input.size(0), channels};
  for (const int64_t each : size) sizes.push_back(each);
  return new_tensor(sizes, channels_last ? channels_last_strides(sizes) : contiguous_strides(sizes),
                    input.options());
}

Tensor rearranged(const Tensor& source, bool channels_last) {
  Tensor result = new_result(source, source.size(1), source.sizes().slice(2), channels_last);
  launch(Rearrange{}, source, result);
  return result;
}

Convolution primitive_for(const Tensor& weight, int64_t groups, cpu::WindowAxis vertical,
                          cpu::WindowAxis horizontal) {
  const bool is_depthwise = weight.size(1) == 1 && weight.size(0) == groups &&
                            compute_type(weight.scalar_type()) == kFloat;
  return {.kernels = is_depthwise ? Convolution::kDepthwise : Convolution::kDense,
          .vertical = vertical,
          .horizontal = horizontal,
          .groups = groups};
}

// Whether only the first axis has a window, so that the others can count as one.
bool is_one_image(const Tensor& input, const Tensor& weight, const Sweep& sweep) {
  for (int64_t axis = 1; axis < 3; ++axis) {
    if (weight.size(axis + 2) != 1 || sweep.axes[axis].stride != 1 ||
        sweep.axes[axis].padding != 0 || sweep.output_size[axis] != input.size(axis + 2)) {
      return false;
    }
  }
  return true;
}

// Moves the depth into the batch. It gives a view for one volume, and for channels-last ones.
Tensor as_planes(const Tensor& volumes) {
  const int64_t depth = volumes.size(2);
  const bool is_view =
      volumes.size(0) == 1 || depth == 1 || volumes.stride(0) == depth * volumes.stride(2);
  return (is_view ? volumes : rearranged(volumes, true)).transpose(1, 2).flatten(0, 1);
}

// One convolution for each depth tap. A plan adds each to the next as its residual.
Tensor sum_depth_taps(const Tensor& input, const Tensor& weight, const Tensor& bias,
                      const Sweep& sweep) {
  const int64_t taps = weight.size(2);
  const ScalarType dtype = input.scalar_type();
  if (taps > 1 && dtype != kFloat && compute_type(dtype) == kFloat) {
    // The sum must be rounded only once.
    const Tensor wide_bias = bias.defined() ? bias.to(kFloat) : bias;
    return sum_depth_taps(input.to(kFloat), weight.to(kFloat), wide_bias, sweep).to(dtype);
  }
  const cpu::WindowAxis& depth = sweep.axes[0];
  const int64_t after = depth.reach(sweep.output_size[0], taps) - depth.padding - input.size(2);
  const Tensor padded = depth.padding > 0 || after > 0
                            ? constant_pad_nd(input, {0, 0, 0, 0, depth.padding, after})
                            : input;
  const Convolution primitive = primitive_for(weight, sweep.groups, sweep.axes[1], sweep.axes[2]);
  const bool channels_last = sweep.channels_last || input.size(0) > 1;
  Tensor sum;
  for (int64_t tap = 0; tap < taps; ++tap) {
    const int64_t first = tap * depth.dilation;
    const Tensor seen =
        padded.slice(2, first, first + depth.reach(sweep.output_size[0], 1), depth.stride);
    const Tensor part = new_result(input, weight.size(0), sweep.output_size, channels_last);
    launch(primitive, {as_planes(seen), weight.select(2, tap), {}, tap == 0 ? bias : Tensor(), {}},
           {as_planes(part)});
    sum = tap == 0 ? part : sum + part;
  }
  return channels_last == sweep.channels_last ? sum : rearranged(sum, false);
}

// A transposed convolution's outputs that lie a stride apart form a phase, and each phase is a
// plain convolution with every stride-th tap. Gives [inputs, outputs, taps, phases, taps, ...].
Tensor split_into_phases(const Tensor& weight, const Sweep& sweep) {
  Tensor result = weight;
  for (int64_t dim = weight.dim() - 1; dim >= 2; --dim) {
    const int64_t stride = sweep.axes[dim - 2].stride;
    result = result.unflatten(dim, {weight.size(dim) / stride, stride});
    if (result.size(dim) > 1) result = result.flip(dim);
  }
  return result;
}

// Whether every phase has as many taps, equally far apart.
bool has_like_phases(const Tensor& weight, const Sweep& sweep) {
  for (int64_t i = 0; i + 2 < weight.dim(); ++i) {
    const cpu::WindowAxis& axis = sweep.axes[i];
    if (axis.stride > 1 && (axis.dilation > 1 || weight.size(i + 2) % axis.stride != 0))
      return false;
  }
  return true;
}

// The operands of a plain convolution, narrowed to one phase along the axes so far.
struct Phase {
  Tensor input;
  Tensor weight;
  Tensor output;
  Sweep plain;
};

// Computes unlike phases one by one. Filling them up with zero taps would spread an infinity.
void convolve_phases(const Phase& whole, const Tensor& bias, const Sweep& sweep, int64_t index) {
  const int64_t dim = index + 2;
  if (dim == whole.weight.dim()) {
    whole.output.copy_(convolve(whole.input, whole.weight, bias, whole.plain));
    return;
  }
  const auto& [stride, padding, dilation] = sweep.axes[index];
  const int64_t common = std::gcd(stride, dilation);
  for (int64_t first = 0; first < std::min(stride, whole.output.size(dim)); ++first) {
    Phase phase = whole;
    phase.output = whole.output.slice(dim, first, std::nullopt, stride);
    int64_t last_tap = whole.weight.size(dim) - 1;
    while (last_tap >= 0 && (last_tap * dilation - first - padding) % stride != 0) --last_tap;
    const int64_t overhang = (last_tap * dilation - first - padding) / stride;
    if (last_tap < 0 || -overhang >= whole.input.size(dim)) {
      phase.output.movedim(1, -1).copy_(bias.defined() ? bias : whole.input.new_zeros({1}));
      continue;
    }
    const int64_t tap_step = stride / common;
    phase.weight = whole.weight.slice(dim, last_tap % tap_step, std::nullopt, tap_step).flip(dim);
    phase.input = whole.input.slice(dim, std::max<int64_t>(-overhang, 0));
    phase.plain.axes[index] = {1, std::max<int64_t>(overhang, 0), dilation / common};
    phase.plain.output_size.push_back(phase.output.size(dim));
    convolve_phases(phase, bias, sweep, index + 1);
  }
}

// The plain convolution that computes like phases all at once, as further output channels.
class PhasedConvolution {
 public:
  PhasedConvolution(const Tensor& weight, const Sweep& sweep)
      : sweep_(sweep),
        axes_(weight.dim() - 2),
        channels_(weight.size(1) * sweep.groups),
        split_(split_into_phases(weight, sweep)),
        plain_{.groups = sweep.groups} {
    for (int64_t i = 0; i < axes_; ++i) {
      const cpu::WindowAxis& axis = sweep.axes[i];
      const int64_t dilation = axis.stride == 1 ? axis.dilation : 1;
      const int64_t overhang = (split_.size(2 + 2 * i) - 1) * dilation;
      const int64_t skipped = std::min(axis.padding / axis.stride, overhang);
      surplus_.push_back(axis.padding - skipped * axis.stride);
      phases_.push_back(axis.stride);
      plain_.axes[i] = {1, overhang - skipped, dilation};
      plain_.output_size.push_back(ceil_div(surplus_[i] + sweep.output_size[i], axis.stride));
    }
    is_final_ = element_count(phases_) == 1 && plain_.output_size == sweep.output_size;
    plain_.channels_last = !is_final_ || sweep.channels_last;
  }

  Tensor run(const Tensor& input, const Tensor& bias) const {
    Tensor phases = convolve(input, plain_weight(), plain_bias(bias), plain_);
    return is_final_ ? phases : crop(interleave(phases));
  }

 private:
  // Whole runs of channels then move together. Groups, though, must keep their channels adjacent.
  bool has_phases_first() const { return sweep_.groups == 1; }

  Tensor plain_weight() const {
    const Tensor grouped = split_.unflatten(0, {sweep_.groups, split_.size(0) / sweep_.groups});
    Dims order{0};
    for (int64_t i = 0; i < axes_; ++i) order.push_back(4 + 2 * i);
    order.insert_at(has_phases_first() ? order.size() : 1, 2);
    order.push_back(1);
    for (int64_t i = 0; i < axes_; ++i) order.push_back(3 + 2 * i);
    return grouped.permute(order).flatten(0, axes_ + 1);
  }

  Tensor plain_bias(const Tensor& bias) const {
    if (!bias.defined()) return bias;
    const Tensor repeated = bias.expand({element_count(phases_), channels_});
    return (has_phases_first() ? repeated : repeated.t()).flatten();
  }

  Tensor interleave(const Tensor& phases) const {
    Dims channel_parts = phases_;
    channel_parts.insert_at(has_phases_first() ? axes_ : 0, channels_);
    Dims order{0, has_phases_first() ? axes_ + 1 : 1};
    Dims size;
    for (int64_t i = 0; i < axes_; ++i) {
      order.push_back(axes_ + 2 + i);
      order.push_back((has_phases_first() ? 1 : 2) + i);
      size.push_back(plain_.output_size[i] * phases_[i]);
    }
    const Tensor parts = phases.unflatten(1, channel_parts).permute(order);
    const bool channels_last = sweep_.channels_last || size != sweep_.output_size;
    Tensor result = new_result(phases, channels_, size, channels_last);
    launch(Rearrange{}, parts, result.view(parts.sizes()));
    return result;
  }

  Tensor crop(Tensor result) const {
    if (sweep_.output_size == result.sizes().slice(2)) return result;
    for (int64_t i = 0; i < axes_; ++i) {
      result = result.narrow(i + 2, surplus_[i], sweep_.output_size[i]);
    }
    return rearranged(result, sweep_.channels_last);
  }

  Sweep sweep_;
  int64_t axes_;
  int64_t channels_;
  Tensor split_;
  Sweep plain_;
  Dims phases_;
  Dims surplus_;  // the outputs that are computed before the first wanted one
  bool is_final_ = false;
};

// Whether phases would mostly multiply padding or fill idle lanes, as for a small input or few
// output channels. A plan keeps them, since it packs their weights and fuses what follows.
bool suits_spreading(const Tensor& input, const Tensor& weight, const Sweep& sweep) {
  constexpr int64_t kLanes = 16;
  constexpr int64_t kMostProducts = int64_t{1} << 24;
  // Adding one product to its output takes as long as this many multiply-adds.
  constexpr double kCostOfAdding = 48;
  if (is_recording() || !input.is_cpu() || input.scalar_type() != kFloat || sweep.groups > 1 ||
      input.numel() == 0 || weight.numel() == 0) {
    return false;
  }
  const int64_t depth = weight.size(0);
  if (input.numel() / depth > kMostProducts / (weight.numel() / depth)) return false;
  double waste = 1;
  double columns = double(weight.size(1));
  for (int64_t i = 0; i + 2 < input.dim(); ++i) {
    waste *=
        double(sweep.output_size[i]) / double(input.size(i + 2)) / double(sweep.axes[i].stride);
    columns *= double(sweep.axes[i].stride);
  }
  return waste * std::max(kLanes / columns, 1.0) * double(depth) > double(depth) + kCostOfAdding;
}

// Adds `products` [batch, channels, positions..., taps...] to the outputs, from this axis on.
void add_taps(const Tensor& products, const Tensor& output, const Sweep& sweep, int64_t index) {
  const int64_t dim = index + 2;
  if (dim == output.dim()) {
    output.add_(products);
    return;
  }
  const auto& [stride, padding, dilation] = sweep.axes[index];
  for (int64_t tap = 0; tap < products.size(output.dim()); ++tap) {
    const int64_t offset = tap * dilation - padding;
    const int64_t first = ceil_div(std::max<int64_t>(-offset, 0), stride);
    const int64_t room = std::max<int64_t>(output.size(dim) - offset, 0);
    const int64_t end = std::min(products.size(dim), ceil_div(room, stride));
    if (first >= end) continue;
    add_taps(products.select(output.dim(), tap).slice(dim, first, end),
             output.slice(dim, first * stride + offset, (end - 1) * stride + offset + 1, stride),
             sweep, index + 1);
  }
}

// Multiplies each input pixel by the whole weight, and adds each product where it belongs. The
// longer of the batch and the channels lies innermost, so that the additions have long runs.
Tensor spread_products(const Tensor& input, const Tensor& weight, const Tensor& bias,
                       const Sweep& sweep) {
  const int64_t rank = input.dim();
  const bool by_channels = weight.size(1) >= input.size(0);
  const Tensor pixels = input.movedim(1, -1).movedim(0, by_channels ? 0 : -2);
  const Tensor taps = weight.movedim(1, -1);
  const Tensor left = pixels.flatten(0, -2);
  const Tensor right = taps.flatten(1);
  const Tensor products = (by_channels ? left.mm(right) : right.t().mm(left.t()).t())
                              .unflatten(1, taps.sizes().slice(1))
                              .unflatten(0, pixels.sizes().slice(0, rank - 1))
                              .movedim(by_channels ? 0 : rank - 2, 0)
                              .movedim(-1, 1);
  Dims sizes{input.size(0), weight.size(1)};
  sizes.append(sweep.output_size);
  const Tensor sums = new_tensor(
      sizes, dense_strides_like(sizes, products.strides().slice(0, rank)), input.options());
  sums.movedim(1, -1).copy_(bias.defined() ? bias : input.new_zeros({1}));
  add_taps(products, sums, sweep, 0);
  return rearranged(sums, sweep.channels_last);
}

}  // namespace

Tensor convolve(const Tensor& input, const Tensor& weight, const Tensor& bias, const Sweep& sweep) {
  const int64_t axes = weight.dim() - 2;
  if (axes == 3 && !is_one_image(input, weight, sweep)) {
    return as_one_step(ConvolutionDerivative{sweep}, {input, weight, bias},
                       [&] { return sum_depth_taps(input, weight, bias, sweep); });
  }
  Convolution primitive = primitive_for(weight, sweep.groups, sweep.axes[0], sweep.axes[1]);
  // The depthwise kernel works along the width, and the dense one cuts its bands along the height.
  if (axes == 1 && primitive.kernels.is_depthwise)
    std::swap(primitive.vertical, primitive.horizontal);
  const auto as_image = [&](const Tensor& tensor) {
    return axes == 1 ? tensor.unsqueeze(primitive.kernels.is_depthwise ? 2 : 3) : tensor.flatten(3);
  };
  Tensor output = new_result(input, weight.size(0), sweep.output_size, sweep.channels_last);
  launch(primitive, {as_image(input), as_image(weight), {}, bias, {}}, {as_image(output)});
  return output;
}

Tensor convolve_transposed(const Tensor& input, const Tensor& weight, const Tensor& bias,
                           const Sweep& sweep) {
  return as_one_step(
      ConvolutionDerivative{.sweep = sweep, .is_transposed = true}, {input, weight, bias}, [&] {
        if (suits_spreading(input, weight, sweep))
          return spread_products(input, weight, bias, sweep);
        if (has_like_phases(weight, sweep))
          return PhasedConvolution(weight, sweep).run(input, bias);
        const Tensor outputs_first =
            weight.unflatten(0, {sweep.groups, weight.size(0) / sweep.groups})
                .transpose(1, 2)
                .flatten(0, 1);
        Tensor output = new_result(input, outputs_first.size(0), sweep.output_size, true);
        convolve_phases(
            {input, outputs_first, output, {.groups = sweep.groups, .channels_last = true}}, bias,
            sweep, 0);
        return sweep.channels_last ? output : rearranged(output, false);
      });
}

}  // namespace taper
