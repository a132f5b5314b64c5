// Convolution in one and two dimensions.
#include "taper/ops/convolution.h"

#include "core/check.h"
#include "core/dispatch.h"
#include "core/tensor_impl.h"
#include "ops/convolution_primitive.h"
#include "ops/geometry.h"
#include "ops/row.h"

namespace taper {
namespace {

// Far above any real model's, and low enough that no arithmetic on a window overflows.
constexpr int64_t kLargestStep = int64_t{1} << 20;

struct Window {
  IntArrayRef stride;
  IntArrayRef padding;
  IntArrayRef dilation;
  bool keeps_size = false;  // padding="same"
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
  TAPER_CHECK(size + 2 * moves.padding >= reach, "the window of the weight ", weight.sizes(),
              " is larger than the padded input ", input.sizes());
  return (size + 2 * moves.padding - reach) / moves.stride + 1;
}

void check_channels(const Tensor& input, const Tensor& weight, const Tensor& bias, int64_t groups) {
  TAPER_CHECK(groups >= 1 && weight.size(0) >= groups && weight.size(0) % groups == 0,
              "expected the outputs of the weight ", weight.sizes(), " to divide into ", groups,
              " groups");
  TAPER_CHECK(input.size(1) % groups == 0 && input.size(1) / groups == weight.size(1),
              "expected an input with ", weight.size(1), " channels in each of ", groups,
              " groups, got ", input);
  TAPER_CHECK(element_count(input.sizes().slice(1)) > 0,
              "only the batch of the input may be empty, got ", input);
  TAPER_CHECK(!bias.defined() || (bias.dim() == 1 && bias.size(0) == weight.size(0)),
              "expected a bias of shape [", weight.size(0), "], got ", bias);
}

Tensor convolve(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& maybe_bias,
                const Window& window, int64_t groups, int64_t axes) {
  TAPER_CHECK(weight.dim() == axes + 2, "expected a weight with ", axes + 2, " dimensions, got ",
              weight);
  if (input.dim() == axes + 1) {
    return convolve(input.unsqueeze(0), weight, maybe_bias, window, groups, axes).squeeze(0);
  }
  TAPER_CHECK(input.dim() == axes + 2, "expected an input with ", axes + 1, " or ", axes + 2,
              " dimensions, got ", input);
  const Tensor bias = maybe_bias.value_or(Tensor());
  check_product_dtypes(input, weight, bias);
  check_channels(input, weight, bias, groups);

  Convolution primitive{.groups = groups};
  Dims sizes{input.size(0), weight.size(0), set_axis(primitive.vertical, window, 0, input, weight)};
  // The depthwise kernel works along the width, and the dense one cuts its bands along the height.
  primitive.is_depthwise = weight.size(1) == 1 && weight.size(0) == groups &&
                           compute_type(input.scalar_type()) == kFloat;
  primitive.kernel = primitive.is_depthwise ? cpu::convolve_depthwise : cpu::convolve_dense;
  if (axes == 2) {
    sizes.push_back(set_axis(primitive.horizontal, window, 1, input, weight));
  } else if (primitive.is_depthwise) {
    std::swap(primitive.vertical, primitive.horizontal);
  }
  const bool channels_last = axes == 2 && (suggested_format(input) == MemoryFormat::ChannelsLast ||
                                           suggested_format(weight) == MemoryFormat::ChannelsLast);
  Tensor output =
      new_tensor(sizes, channels_last ? channels_last_strides(sizes) : contiguous_strides(sizes),
                 input.options());
  const auto as_image = [&](const Tensor& tensor) {
    return axes == 2 ? tensor : tensor.unsqueeze(primitive.is_depthwise ? 2 : 3);
  };
  launch(primitive, {as_image(input), as_image(weight), {}, bias, {}}, {as_image(output)});
  return output;
}

Window named_padding(IntArrayRef stride, std::string_view padding, IntArrayRef dilation) {
  static constexpr int64_t kNone = 0;
  TAPER_CHECK(padding == "same" || padding == "valid", R"(expected padding "same" or "valid")");
  return {stride, kNone, dilation, padding == "same"};
}

}  // namespace

Tensor conv1d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, int64_t groups) {
  return convolve(input, weight, bias, {stride, padding, dilation}, groups, 1);
}

Tensor conv1d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              IntArrayRef stride, std::string_view padding, IntArrayRef dilation, int64_t groups) {
  return convolve(input, weight, bias, named_padding(stride, padding, dilation), groups, 1);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, int64_t groups) {
  return convolve(input, weight, bias, {stride, padding, dilation}, groups, 2);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              IntArrayRef stride, std::string_view padding, IntArrayRef dilation, int64_t groups) {
  return convolve(input, weight, bias, named_padding(stride, padding, dilation), groups, 2);
}

Tensor convolution(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
                   IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation, bool transposed,
                   IntArrayRef /*output_padding*/, int64_t groups) {
  TAPER_CHECK(!transposed, "transposed convolution is not supported");
  TAPER_CHECK(weight.dim() == 3 || weight.dim() == 4,
              "only 1-D and 2-D convolution is supported, got the weight ", weight);
  return convolve(input, weight, bias, {stride, padding, dilation}, groups, weight.dim() - 2);
}

namespace {

template <class Padding>
using Conv = Tensor(const Tensor&, const Tensor&, const std::optional<Tensor>&, IntArrayRef,
                    Padding, IntArrayRef, int64_t);

constexpr std::array kRows{
    op<Conv<IntArrayRef>, conv1d>(
        "aten::conv1d",
        "input, weight, bias=None, stride=[1], padding=[0], dilation=[1], groups=1"),
    op<Conv<std::string_view>, conv1d>(
        "aten::conv1d.padding",
        "input, weight, bias=None, stride=[1], padding='valid', dilation=[1], groups=1"),
    op<Conv<IntArrayRef>, conv2d>(
        "aten::conv2d",
        "input, weight, bias=None, stride=[1, 1], padding=[0, 0], dilation=[1, 1], groups=1"),
    op<Conv<std::string_view>, conv2d>(
        "aten::conv2d.padding",
        "input, weight, bias=None, stride=[1, 1], padding='valid', dilation=[1, 1], groups=1"),
    op<convolution>(
        "aten::convolution",
        "input, weight, bias, stride, padding, dilation, transposed, output_padding, groups"),
};

}  // namespace

OpList convolution_ops() { return kRows; }

}  // namespace taper
