// The convolution ops: their checks, their shapes and their gradients.
#include "taper/ops/convolution.h"

#include <algorithm>

#include "core/check.h"
#include "ops/convolution_primitive.h"
#include "ops/convolve.h"
#include "ops/geometry.h"
#include "ops/row.h"

namespace taper {
namespace {

using Bias = std::optional<Tensor>;

// Far above any real model's, and low enough that no arithmetic on a window overflows.
constexpr int64_t kLargestStep = int64_t{1} << 20;

struct Window {
  IntArrayRef stride;
  IntArrayRef padding;
  IntArrayRef dilation;
  bool keeps_size = false;  // padding="same"
  bool transposed = false;
  IntArrayRef output_padding;
};

int64_t value_for_axis(IntArrayRef values, int64_t axis, int64_t axes, int64_t least,
                       const char* name) {
  TAPER_CHECK(values.size() == 1 || std::ssize(values) == axes, "expected ", axes, " values for ",
              name, ", got ", values);
  const int64_t value = values[values.size() == 1 ? 0 : axis];
  TAPER_CHECK(value >= least && value <= kLargestStep, "expected a ", name, " from ", least, " to ",
              kLargestStep, ", got ", values);
  return value;
}

int64_t transposed_size(const cpu::WindowAxis& moves, const Window& window, int64_t axis,
                        const Tensor& input, const Tensor& weight) {
  const int64_t extra =
      value_for_axis(window.output_padding, axis, weight.dim() - 2, 0, "output padding");
  TAPER_CHECK(extra < std::max(moves.stride, moves.dilation),
              "expected an output padding below the stride or the dilation, got ",
              window.output_padding);
  TAPER_CHECK(input.size(axis + 2) <= kLargestStep * kLargestStep, "the input ", input,
              " is too large");
  const int64_t size =
      moves.reach(input.size(axis + 2), weight.size(axis + 2)) + extra - 2 * moves.padding;
  TAPER_CHECK(size > 0, "the padding ", window.padding, " leaves nothing of the input ", input);
  return size;
}

// Gives the output's size along the axis.
int64_t set_axis(cpu::WindowAxis& moves, const Window& window, int64_t axis, const Tensor& input,
                 const Tensor& weight) {
  const int64_t axes = weight.dim() - 2;
  const int64_t size = input.size(axis + 2);
  const int64_t kernel_size = weight.size(axis + 2);
  TAPER_CHECK(kernel_size >= 1 && kernel_size <= kLargestStep, "expected a window from 1 to ",
              kLargestStep, " wide, got the weight ", weight);
  moves.stride = value_for_axis(window.stride, axis, axes, 1, "stride");
  moves.dilation = value_for_axis(window.dilation, axis, axes, 1, "dilation");
  const int64_t reach = moves.reach(1, kernel_size);
  if (window.keeps_size) {
    TAPER_CHECK(moves.stride == 1, "padding \"same\" needs a stride of 1, got ", window.stride);
    moves.padding = (reach - 1) / 2;
    return size;
  }
  moves.padding = value_for_axis(window.padding, axis, axes, 0, "padding");
  if (window.transposed) return transposed_size(moves, window, axis, input, weight);
  TAPER_CHECK(size + 2 * moves.padding >= reach, "the window of the weight ", weight.sizes(),
              " is larger than the padded input ", input.sizes());
  return (size + 2 * moves.padding - reach) / moves.stride + 1;
}

int64_t output_channels(const Tensor& weight, bool transposed, int64_t groups) {
  return transposed ? weight.size(1) * groups : weight.size(0);
}

void check_channels(const Tensor& input, const Tensor& weight, const Tensor& bias, bool transposed,
                    int64_t groups) {
  TAPER_CHECK(groups >= 1 && weight.numel() > 0 && weight.size(0) % groups == 0, "expected the ",
              transposed ? "inputs" : "outputs", " of the weight ", weight.sizes(),
              " to divide into ", groups, " groups");
  const int64_t per_group = transposed ? weight.size(0) / groups : weight.size(1);
  TAPER_CHECK(input.size(1) == per_group * groups, "expected an input with ", per_group,
              " channels in each of ", groups, " groups, got ", input);
  TAPER_CHECK(element_count(input.sizes().slice(1)) > 0,
              "only the batch of the input may be empty, got ", input);
  const int64_t outputs = output_channels(weight, transposed, groups);
  TAPER_CHECK(!bias.defined() || (bias.dim() == 1 && bias.size(0) == outputs),
              "expected a bias of shape [", outputs, "], got ", bias);
}

int64_t axes_of(const Tensor& weight) {
  TAPER_CHECK(weight.dim() >= 3 && weight.dim() <= 5,
              "expected a weight with 3 to 5 dimensions, got ", weight);
  return weight.dim() - 2;
}

Sweep checked_sweep(const Tensor& input, const Tensor& weight, const Tensor& bias,
                    const Window& window, int64_t groups) {
  const int64_t axes = axes_of(weight);
  TAPER_CHECK(input.dim() == axes + 2, "expected an input with ", axes + 1, " or ", axes + 2,
              " dimensions, got ", input);
  check_product_dtypes(input, weight, bias);
  check_channels(input, weight, bias, window.transposed, groups);
  Sweep sweep{.groups = groups,
              .channels_last = suggested_format(input) != MemoryFormat::Contiguous ||
                               suggested_format(weight) != MemoryFormat::Contiguous};
  for (int64_t axis = 0; axis < axes; ++axis) {
    sweep.output_size.push_back(set_axis(sweep.axes[axis], window, axis, input, weight));
  }
  return sweep;
}

Tensor check_and_convolve(const Tensor& input, const Tensor& weight, const Bias& maybe_bias,
                          const Window& window, int64_t groups, int64_t axes) {
  TAPER_CHECK(weight.dim() == axes + 2, "expected a weight with ", axes + 2, " dimensions, got ",
              weight);
  const bool is_single = input.dim() == axes + 1;
  const Tensor batch = is_single ? input.unsqueeze(0) : input;
  const Tensor bias = maybe_bias.value_or(Tensor());
  const Sweep sweep = checked_sweep(batch, weight, bias, window, groups);
  const Tensor result =
      (window.transposed ? convolve_transposed : convolve)(batch, weight, bias, sweep);
  return is_single ? result.squeeze(0) : result;
}

Window transposed_window(IntArrayRef stride, IntArrayRef padding, IntArrayRef output_padding,
                         IntArrayRef dilation) {
  return {stride, padding, dilation, false, true, output_padding};
}

Window named_padding(IntArrayRef stride, std::string_view padding, IntArrayRef dilation) {
  static constexpr int64_t kNone = 0;
  TAPER_CHECK(padding == "same" || padding == "valid", R"(expected padding "same" or "valid")");
  return {stride, kNone, dilation, padding == "same"};
}

}  // namespace

Tensor conv1d(const Tensor& input, const Tensor& weight, const Bias& bias, IntArrayRef stride,
              IntArrayRef padding, IntArrayRef dilation, int64_t groups) {
  return check_and_convolve(input, weight, bias, {stride, padding, dilation}, groups, 1);
}

Tensor conv1d(const Tensor& input, const Tensor& weight, const Bias& bias, IntArrayRef stride,
              std::string_view padding, IntArrayRef dilation, int64_t groups) {
  return check_and_convolve(input, weight, bias, named_padding(stride, padding, dilation), groups,
                            1);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, const Bias& bias, IntArrayRef stride,
              IntArrayRef padding, IntArrayRef dilation, int64_t groups) {
  return check_and_convolve(input, weight, bias, {stride, padding, dilation}, groups, 2);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, const Bias& bias, IntArrayRef stride,
              std::string_view padding, IntArrayRef dilation, int64_t groups) {
  return check_and_convolve(input, weight, bias, named_padding(stride, padding, dilation), groups,
                            2);
}

Tensor conv3d(const Tensor& input, const Tensor& weight, const Bias& bias, IntArrayRef stride,
              IntArrayRef padding, IntArrayRef dilation, int64_t groups) {
  return check_and_convolve(input, weight, bias, {stride, padding, dilation}, groups, 3);
}

Tensor conv3d(const Tensor& input, const Tensor& weight, const Bias& bias, IntArrayRef stride,
              std::string_view padding, IntArrayRef dilation, int64_t groups) {
  return check_and_convolve(input, weight, bias, named_padding(stride, padding, dilation), groups,
                            3);
}

Tensor conv_transpose1d(const Tensor& input, const Tensor& weight, const Bias& bias,
                        IntArrayRef stride, IntArrayRef padding, IntArrayRef output_padding,
                        int64_t groups, IntArrayRef dilation) {
  const Window window = transposed_window(stride, padding, output_padding, dilation);
  return check_and_convolve(input, weight, bias, window, groups, 1);
}

Tensor conv_transpose2d(const Tensor& input, const Tensor& weight, const Bias& bias,
                        IntArrayRef stride, IntArrayRef padding, IntArrayRef output_padding,
                        int64_t groups, IntArrayRef dilation) {
  const Window window = transposed_window(stride, padding, output_padding, dilation);
  return check_and_convolve(input, weight, bias, window, groups, 2);
}

Tensor conv_transpose3d(const Tensor& input, const Tensor& weight, const Bias& bias,
                        IntArrayRef stride, IntArrayRef padding, IntArrayRef output_padding,
                        int64_t groups, IntArrayRef dilation) {
  const Window window = transposed_window(stride, padding, output_padding, dilation);
  return check_and_convolve(input, weight, bias, window, groups, 3);
}

Tensor convolution(const Tensor& input, const Tensor& weight, const Bias& bias, IntArrayRef stride,
                   IntArrayRef padding, IntArrayRef dilation, bool transposed,
                   IntArrayRef output_padding, int64_t groups) {
  const Window window{stride, padding, dilation, false, transposed, output_padding};
  return check_and_convolve(input, weight, bias, window, groups, axes_of(weight));
}

std::tuple<Tensor, Tensor, Tensor> convolution_backward(const Tensor& grad_output,
                                                        const Tensor& input, const Tensor& weight,
                                                        OptionalIntArrayRef /*bias_sizes*/,
                                                        IntArrayRef stride, IntArrayRef padding,
                                                        IntArrayRef dilation, bool transposed,
                                                        IntArrayRef output_padding, int64_t groups,
                                                        std::array<bool, 3> output_mask) {
  TAPER_CHECK(input.dim() == weight.dim(), "expected an input with ", weight.dim(),
              " dimensions, got ", input);
  const Window window{stride, padding, dilation, false, transposed, output_padding};
  Sweep sweep = checked_sweep(input, weight, {}, window, groups);
  Dims sizes{input.size(0), output_channels(weight, transposed, groups)};
  for (const int64_t size : sweep.output_size) sizes.push_back(size);
  TAPER_CHECK(sizes == grad_output.sizes() && grad_output.dtype() == input.dtype(),
              "expected a gradient of ", input.dtype(), " ", sizes, ", got ", grad_output);

  std::tuple<Tensor, Tensor, Tensor> gradients;
  auto& [of_input, of_weight, of_bias] = gradients;
  if (output_mask[0]) {
    sweep.output_size = input.sizes().slice(2);
    of_input = (transposed ? convolve : convolve_transposed)(grad_output, weight, {}, sweep);
  }
  if (output_mask[1]) {
    of_weight = transposed ? weight_gradient(grad_output, input, weight.sizes(), sweep)
                           : weight_gradient(input, grad_output, weight.sizes(), sweep);
  }
  if (output_mask[2]) of_bias = bias_gradient(grad_output);
  return gradients;
}

namespace {

// Traces call it with flags for cuDNN, of which old ones have one fewer.
template <class... Flags>
Tensor traced_convolution(const Tensor& input, const Tensor& weight, const Bias& bias,
                          IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation,
                          bool transposed, IntArrayRef output_padding, int64_t groups,
                          Flags... /*flags*/) {
  return convolution(input, weight, bias, stride, padding, dilation, transposed, output_padding,
                     groups);
}

Tensor convolution_mode(const Tensor& input, const Tensor& weight, const Bias& bias,
                        IntArrayRef stride, std::string_view padding, IntArrayRef dilation,
                        int64_t groups) {
  return check_and_convolve(input, weight, bias, named_padding(stride, padding, dilation), groups,
                            axes_of(weight));
}

std::tuple<Tensor, Tensor, Tensor> backward_with_listed_mask(
    const Tensor& grad_output, const Tensor& input, const Tensor& weight,
    OptionalIntArrayRef bias_sizes, IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation,
    bool transposed, IntArrayRef output_padding, int64_t groups, IntArrayRef mask) {
  TAPER_CHECK(mask.size() == 3, "expected an output mask of 3 flags, got ", mask);
  return convolution_backward(grad_output, input, weight, bias_sizes, stride, padding, dilation,
                              transposed, output_padding, groups,
                              {mask[0] != 0, mask[1] != 0, mask[2] != 0});
}

template <class Padding>
using Conv = Tensor(const Tensor&, const Tensor&, const Bias&, IntArrayRef, Padding, IntArrayRef,
                    int64_t);

constexpr auto kPlain = "input, weight, bias=None, stride=[1], padding=[0], dilation=[1], groups=1";
constexpr auto kNamed =
    "input, weight, bias=None, stride=[1], padding='valid', dilation=[1], groups=1";
constexpr auto kTransposed =
    "input, weight, bias=None, stride=[1], padding=[0], output_padding=[0], groups=1, dilation=[1]";

constexpr std::array kRows{
    op<Conv<IntArrayRef>, conv1d>("aten::conv1d", kPlain),
    op<Conv<std::string_view>, conv1d>("aten::conv1d.padding", kNamed),
    op<Conv<IntArrayRef>, conv2d>("aten::conv2d", kPlain),
    op<Conv<std::string_view>, conv2d>("aten::conv2d.padding", kNamed),
    op<Conv<IntArrayRef>, conv3d>("aten::conv3d", kPlain),
    op<Conv<std::string_view>, conv3d>("aten::conv3d.padding", kNamed),
    op<conv_transpose1d>("aten::conv_transpose1d", kTransposed),
    op<conv_transpose2d>("aten::conv_transpose2d.input", kTransposed),
    op<conv_transpose3d>("aten::conv_transpose3d.input", kTransposed),
    op<convolution>(
        "aten::convolution",
        "input, weight, bias, stride, padding, dilation, transposed, output_padding, groups"),
    op<&traced_convolution<bool, bool, bool, bool>>(
        "aten::_convolution",
        "input, weight, bias, stride, padding, dilation, transposed, output_padding, groups, "
        "benchmark, deterministic, cudnn_enabled, allow_tf32"),
    op<&traced_convolution<bool, bool, bool>>(
        "aten::_convolution.deprecated",
        "input, weight, bias, stride, padding, dilation, transposed, output_padding, groups, "
        "benchmark, deterministic, cudnn_enabled"),
    op<convolution_mode>("aten::_convolution_mode",
                         "input, weight, bias, stride, padding, dilation, groups"),
    op<backward_with_listed_mask>(
        "aten::convolution_backward",
        "grad_output, input, weight, bias_sizes, stride, padding, dilation, "
        "transposed, output_padding, groups, output_mask"),
};

}  // namespace

OpList convolution_ops() { return selected<kRows>(); }

}  // namespace taper
