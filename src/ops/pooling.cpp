// Max and average pooling, with fixed or adaptive windows. Lines and images pool as flat volumes.
#include "taper/ops/pooling.h"

#include <algorithm>
#include <limits>

#include "backends/compute/encoders.h"
#include "backends/cpu/pool.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "ops/geometry.h"
#include "ops/reductions.h"
#include "ops/row.h"

namespace taper {
namespace {

using cpu::PoolAxis;
using cpu::Pooling;
using Pair = std::tuple<Tensor, Tensor>;
using PerAxis = std::array<int64_t, 3>;

// With this limit on every number, no product of two overflows.
constexpr int64_t kLargest = std::numeric_limits<int32_t>::max();
constexpr int64_t kUndilated = 1;

Tensor place(const Tensor& values, const Tensor& indices, IntArrayRef size, MemoryFormat format,
             bool adds);

MemoryFormat format_of_volumes(const Shape& shape) {
  return shape.innermost == 1 ? MemoryFormat::ChannelsLast3d : MemoryFormat::Contiguous;
}

// Its outputs are the values and, optionally, the indices.
struct Pool {
  static constexpr PrimitiveTraits kTraits{.name = "pool",
                                           .layout = LayoutPreference::kChannelsLast};
  Pooling pooling;

  void run(Operands inputs, Operands outputs) const {
    cpu::pool(pooling, inputs[0], outputs[0], outputs.size() > 1 ? outputs[1] : Operand{});
  }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    compute::pool(commands, pooling, inputs[0], outputs[0],
                  outputs.size() > 1 ? outputs[1] : Operand{});
  }

  static Kept kept(Places /*wanted*/) { return {.outputs = {1}}; }
  void derive(Backward& pass) const;

  std::string label(Operands /*inputs*/) const {
    return pooling.kind == Pooling::kMax ? "max_pool" : "average_pool";
  }
};

struct SpreadAverages {
  static constexpr PrimitiveTraits kTraits{.name = "spread_averages",
                                           .layout = LayoutPreference::kChannelsLast};
  Pooling pooling;

  void run(Operands inputs, Operands outputs) const {
    cpu::spread_averages(pooling, inputs[0], outputs[0]);
  }

  void derive(Backward& pass) const {
    const Shape& shape = pass.input_shape(0);
    const Tensor result = empty(shape.sizes, shape.options, format_of_volumes(shape));
    launch(Pool{pooling}, pass.gradient(), result);
    pass.give(0, result);
  }
};

void Pool::derive(Backward& pass) const {
  const Shape& shape = pass.input_shape(0);
  if (pooling.kind == Pooling::kMax) {
    return pass.give(0, place(pass.gradient(), pass.output(1), IntArrayRef(shape.sizes).slice(2),
                              format_of_volumes(shape), /*adds=*/true));
  }
  Tensor result = empty(shape.sizes, shape.options, format_of_volumes(shape));
  launch(SpreadAverages{pooling}, pass.gradient(), result);
  pass.give(0, std::move(result));
}

// A checked call, for an input with `axes` pooled dimensions.
struct Request {
  int64_t axes = 2;
  Pooling pooling;
  PerAxis output_size{};
  bool follows_format = true;  // or else the result is contiguous
};

struct WindowArguments {
  IntArrayRef size;
  IntArrayRef stride;
  IntArrayRef padding;
  IntArrayRef dilation;
  bool ceil_mode = false;
};

// The numbers for depth, height and width. An axis that is not pooled gets `neutral`.
PerAxis per_axis(IntArrayRef list, int64_t axes, const char* name, int64_t least, int64_t neutral) {
  TAPER_CHECK(list.size() == 1 || std::ssize(list) == axes, "expected a ", name, " of 1 number",
              axes == 1 ? "" : str(" or of ", axes), ", got ", list);
  for (const int64_t number : list) {
    TAPER_CHECK(number >= least && number <= kLargest, "expected a ", name, " from ", least, " to ",
                kLargest, ", got ", list);
  }
  PerAxis numbers{neutral, neutral, neutral};
  for (int64_t i = 0; i < axes; ++i) numbers[3 - axes + i] = list[list.size() == 1 ? 0 : i];
  return numbers;
}

PerAxis plane_of(const Tensor& self, int64_t axes) {
  const int64_t channels = self.dim() - axes - 1;
  TAPER_CHECK((channels == 0 || channels == 1) && element_count(self.sizes().slice(channels)) > 0,
              "expected ", axes + 1, " or ", axes + 2,
              " dimensions, of which only the batch may be empty, got ", self);
  return per_axis(self.sizes().slice(channels + 1), axes, "pooled size", 1, 1);
}

int64_t window_count(const PoolAxis& axis, int64_t input_size, bool ceil_mode) {
  const int64_t room = input_size + 2 * axis.padding - axis.dilation * (axis.size - 1) - 1 +
                       (ceil_mode ? axis.stride - 1 : 0);
  if (room < 0) return 0;
  const int64_t last = room / axis.stride;
  // No window starts in the padding at the end.
  return ceil_mode && last * axis.stride >= input_size + axis.padding ? last : last + 1;
}

Request windowed(Pooling::Kind kind, const Tensor& self, int64_t axes,
                 const WindowArguments& given) {
  const PerAxis plane = plane_of(self, axes);
  const PerAxis size = per_axis(given.size, axes, "kernel size", 1, 1);
  const PerAxis stride = given.stride.empty() ? size : per_axis(given.stride, axes, "stride", 1, 1);
  const PerAxis padding = per_axis(given.padding, axes, "padding", 0, 0);
  const PerAxis dilation = per_axis(given.dilation, axes, "dilation", 1, 1);
  Request request{axes, {kind}};
  for (size_t i = 0; i < plane.size(); ++i) {
    TAPER_CHECK(padding[i] <= size[i] / 2, "expected a padding of at most half the kernel size ",
                given.size, ", got ", given.padding);
    request.pooling.axes[i] = {false, size[i], stride[i], padding[i], dilation[i]};
    request.output_size[i] = window_count(request.pooling.axes[i], plane[i], given.ceil_mode);
    TAPER_CHECK(request.output_size[i] > 0, "expected an input that holds a window of ", given.size,
                " with dilation ", given.dilation, ", got ", self);
  }
  const auto [planes, rows, columns] = size;
  TAPER_CHECK(planes * rows <= std::numeric_limits<int64_t>::max() / columns, "the kernel size ",
              given.size, " is too large");
  return request;
}

Request adaptive(Pooling::Kind kind, const Tensor& self, int64_t axes, IntArrayRef output_size) {
  plane_of(self, axes);
  expect_floating(self);
  const PoolAxis axis{.adaptive = true};
  return {
      axes, {kind, {axis, axis, axis}}, per_axis(output_size, axes, "target size", 0, 1), axes < 3};
}

// A batch of images or of volumes: the ranks that have a channels-last format.
Tensor as_batch(const Tensor& self, int64_t axes) {
  const Tensor batch = self.dim() == axes + 1 ? self.unsqueeze(0) : self;
  return axes == 1 ? batch.unsqueeze(2) : batch;
}

// The kernels take five dimensions.
Tensor as_volumes(const Tensor& self, int64_t axes) {
  const Tensor batch = as_batch(self, axes);
  return axes == 3 ? batch : batch.unsqueeze(2);
}

Dims pooled_sizes(const Tensor& self, int64_t axes, const PerAxis& size) {
  Dims sizes = self.sizes();
  std::copy(size.end() - axes, size.end(), sizes.end() - axes);
  return sizes;
}

Tensor new_pooled(const Tensor& self, const Request& request, ScalarType dtype) {
  const Dims sizes = pooled_sizes(self, request.axes, request.output_size);
  const bool channels_last =
      request.follows_format && self.dim() == request.axes + 2 &&
      suggested_format(as_batch(self, request.axes)) != MemoryFormat::Contiguous;
  return new_tensor(sizes, channels_last ? channels_last_strides(sizes) : contiguous_strides(sizes),
                    self.options().dtype(dtype));
}

Pair pool_with_indices(const Tensor& self, const Request& request) {
  const Tensor values = new_pooled(self, request, self.scalar_type());
  const Tensor indices = new_pooled(self, request, kLong);
  launch(Pool{request.pooling}, as_volumes(self, request.axes),
         {as_volumes(values, request.axes), as_volumes(indices, request.axes)});
  return {values, indices};
}

Tensor pool(const Tensor& self, const Request& request) {
  if (request.pooling.kind == Pooling::kMax && Tracker::of(self) != nullptr) {
    return std::get<0>(pool_with_indices(self, request));
  }
  Tensor values = new_pooled(self, request, self.scalar_type());
  launch(Pool{request.pooling}, as_volumes(self, request.axes), as_volumes(values, request.axes));
  return values;
}

Request averaging(const Tensor& self, int64_t axes, const WindowArguments& window,
                  bool count_include_pad, std::optional<int64_t> divisor) {
  Request request = windowed(Pooling::kAverage, self, axes, window);
  TAPER_CHECK(self.is_floating_point() || self.scalar_type() == kLong,
              "expected a floating-point or int64 tensor, got ", self);
  TAPER_CHECK(divisor != 0, "expected a divisor other than 0, got 0");
  request.pooling.counts_padding = count_include_pad;
  request.pooling.divisor = divisor.value_or(0);
  request.follows_format = axes < 3;
  for (int64_t axis = 0; axes == 3 && axis < 3; ++axis) {
    TAPER_CHECK(self.size(axis - 3) >= request.pooling.axes[axis].size,
                "expected an input no smaller than the kernel size ", window.size, ", got ", self);
  }
  return request;
}

void check_gradient(const Tensor& gradient, const Tensor& self, const Request& request) {
  expect_floating(self);
  const Dims sizes = pooled_sizes(self, request.axes, request.output_size);
  TAPER_CHECK(sizes == gradient.sizes() && gradient.dtype() == self.dtype(),
              "expected a gradient of ", self.dtype(), " ", sizes, ", got ", gradient);
}

Tensor average_gradient(const Tensor& gradient, const Tensor& self, const Request& request) {
  check_gradient(gradient, self, request);
  Tensor result = empty(self.sizes(), self.options(), suggested_format(self));
  launch(SpreadAverages{request.pooling}, as_volumes(gradient, request.axes),
         as_volumes(result, request.axes));
  return result;
}

// Zeros, with each value written or added at its index within its own image or volume.
Tensor place(const Tensor& values, const Tensor& indices, IntArrayRef size, MemoryFormat format,
             bool adds) {
  TAPER_CHECK(indices.sizes() == values.sizes() && indices.dtype() == kLong,
              "expected indices of int64 ", values.sizes(), ", got ", indices);
  const int64_t first = values.dim() - std::ssize(size);
  Dims sizes = values.sizes();
  std::ranges::copy(size, sizes.begin() + first);
  Tensor result = empty(sizes, values.options(), format).zero_();
  if (adds) {
    result.flatten(first).scatter_add_(first, indices.flatten(first), values.flatten(first));
  } else {
    result.flatten(first).scatter_(first, indices.flatten(first), values.flatten(first));
  }
  return result;
}

Tensor unpool(const Tensor& self, const Tensor& indices, IntArrayRef size, int64_t axes) {
  plane_of(self, axes);
  expect_floating(self);
  TAPER_CHECK(std::ssize(size) == axes, "expected ", axes, " output sizes, got ", size);
  const MemoryFormat format = axes == 2 ? suggested_format(self) : MemoryFormat::Contiguous;
  return place(self, indices, size, format, /*adds=*/false);
}

Tensor adaptive_average(const Tensor& self, int64_t axes, IntArrayRef output_size) {
  const Request request = adaptive(Pooling::kAverage, self, axes, output_size);
  if (request.output_size != PerAxis{1, 1, 1}) return pool(self, request);
  Tensor means = self.mean(IntArrayRef({-3, -2, -1}).slice(3 - axes), true);
  if (self.dim() < axes + 2 || suggested_format(self) == MemoryFormat::Contiguous) return means;
  // The elements lie alike in both formats, but later ops tell the format from the strides.
  return means.as_strided(means.sizes(), channels_last_strides(means.sizes()));
}

}  // namespace

Tensor max_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, IntArrayRef dilation, bool ceil_mode) {
  const WindowArguments window{kernel_size, stride, padding, dilation, ceil_mode};
  // In PyTorch this one alone does not follow the input's format.
  return pool(self, windowed(Pooling::kMax, self, 1, window)).contiguous();
}

Pair max_pool1d_with_indices(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                             IntArrayRef padding, IntArrayRef dilation, bool ceil_mode) {
  const WindowArguments window{kernel_size, stride, padding, dilation, ceil_mode};
  return pool_with_indices(self, windowed(Pooling::kMax, self, 1, window));
}

Tensor max_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, IntArrayRef dilation, bool ceil_mode) {
  const WindowArguments window{kernel_size, stride, padding, dilation, ceil_mode};
  return pool(self, windowed(Pooling::kMax, self, 2, window));
}

Pair max_pool2d_with_indices(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                             IntArrayRef padding, IntArrayRef dilation, bool ceil_mode) {
  const WindowArguments window{kernel_size, stride, padding, dilation, ceil_mode};
  return pool_with_indices(self, windowed(Pooling::kMax, self, 2, window));
}

Tensor max_pool3d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, IntArrayRef dilation, bool ceil_mode) {
  const WindowArguments window{kernel_size, stride, padding, dilation, ceil_mode};
  return pool(self, windowed(Pooling::kMax, self, 3, window));
}

Pair max_pool3d_with_indices(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                             IntArrayRef padding, IntArrayRef dilation, bool ceil_mode) {
  const WindowArguments window{kernel_size, stride, padding, dilation, ceil_mode};
  return pool_with_indices(self, windowed(Pooling::kMax, self, 3, window));
}

Tensor avg_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, bool ceil_mode, bool count_include_pad) {
  const WindowArguments window{kernel_size, stride, padding, kUndilated, ceil_mode};
  return pool(self, averaging(self, 1, window, count_include_pad, std::nullopt));
}

Tensor avg_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, bool ceil_mode, bool count_include_pad,
                  std::optional<int64_t> divisor_override) {
  const WindowArguments window{kernel_size, stride, padding, kUndilated, ceil_mode};
  return pool(self, averaging(self, 2, window, count_include_pad, divisor_override));
}

Tensor avg_pool3d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, bool ceil_mode, bool count_include_pad,
                  std::optional<int64_t> divisor_override) {
  const WindowArguments window{kernel_size, stride, padding, kUndilated, ceil_mode};
  return pool(self, averaging(self, 3, window, count_include_pad, divisor_override));
}

Tensor adaptive_avg_pool1d(const Tensor& self, IntArrayRef output_size) {
  return adaptive_average(self, 1, output_size);
}

Tensor adaptive_avg_pool2d(const Tensor& self, IntArrayRef output_size) {
  return adaptive_average(self, 2, output_size);
}

Tensor adaptive_avg_pool3d(const Tensor& self, IntArrayRef output_size) {
  return adaptive_average(self, 3, output_size);
}

Pair adaptive_max_pool1d(const Tensor& self, IntArrayRef output_size) {
  return pool_with_indices(self, adaptive(Pooling::kMax, self, 1, output_size));
}

Pair adaptive_max_pool2d(const Tensor& self, IntArrayRef output_size) {
  return pool_with_indices(self, adaptive(Pooling::kMax, self, 2, output_size));
}

Pair adaptive_max_pool3d(const Tensor& self, IntArrayRef output_size) {
  return pool_with_indices(self, adaptive(Pooling::kMax, self, 3, output_size));
}

Tensor max_unpool2d(const Tensor& self, const Tensor& indices, IntArrayRef output_size) {
  return unpool(self, indices, output_size, 2);
}

Tensor max_unpool3d(const Tensor& self, const Tensor& indices, IntArrayRef output_size,
                    IntArrayRef stride, IntArrayRef padding) {
  // These two have no effect, but must be valid.
  per_axis(stride, 3, "stride", 1, 1);
  per_axis(padding, 3, "padding", 0, 0);
  return unpool(self, indices, output_size, 3);
}

Tensor max_pool2d_with_indices_backward(const Tensor& grad_output, const Tensor& self,
                                        IntArrayRef kernel_size, IntArrayRef stride,
                                        IntArrayRef padding, IntArrayRef dilation, bool ceil_mode,
                                        const Tensor& indices) {
  const WindowArguments window{kernel_size, stride, padding, dilation, ceil_mode};
  check_gradient(grad_output, self, windowed(Pooling::kMax, self, 2, window));
  return place(grad_output, indices, {self.size(-2), self.size(-1)}, suggested_format(self),
               /*adds=*/true);
}

Tensor avg_pool2d_backward(const Tensor& grad_output, const Tensor& self, IntArrayRef kernel_size,
                           IntArrayRef stride, IntArrayRef padding, bool ceil_mode,
                           bool count_include_pad, std::optional<int64_t> divisor_override) {
  const WindowArguments window{kernel_size, stride, padding, kUndilated, ceil_mode};
  return average_gradient(grad_output, self,
                          averaging(self, 2, window, count_include_pad, divisor_override));
}

Tensor _adaptive_avg_pool2d_backward(const Tensor& grad_output, const Tensor& self) {
  const PerAxis size = plane_of(grad_output, 2);
  return average_gradient(grad_output, self,
                          adaptive(Pooling::kAverage, self, 2, {size[1], size[2]}));
}

namespace {

constexpr auto kAveragePool =
    "self, kernel_size, stride=[], padding=[0], ceil_mode=False, count_include_pad=True, "
    "divisor_override=None";
constexpr auto kMaxPool =
    "self, kernel_size, stride=[], padding=[0], dilation=[1], ceil_mode=False";

constexpr std::array kRows{
    op<max_pool1d>("aten::max_pool1d", kMaxPool),
    op<max_pool1d_with_indices>("aten::max_pool1d_with_indices", kMaxPool),
    op<max_pool2d>("aten::max_pool2d", kMaxPool),
    op<max_pool2d_with_indices>("aten::max_pool2d_with_indices", kMaxPool),
    op<max_pool3d>("aten::max_pool3d", kMaxPool),
    op<max_pool3d_with_indices>("aten::max_pool3d_with_indices", kMaxPool),
    op<avg_pool1d>(
        "aten::avg_pool1d",
        "self, kernel_size, stride=[], padding=[0], ceil_mode=False, count_include_pad=True"),
    op<avg_pool2d>("aten::avg_pool2d", kAveragePool),
    op<avg_pool3d>("aten::avg_pool3d", kAveragePool),
    op<adaptive_avg_pool1d>("aten::adaptive_avg_pool1d", "self, output_size"),
    op<adaptive_avg_pool2d>("aten::adaptive_avg_pool2d", "self, output_size"),
    op<adaptive_avg_pool2d>("aten::_adaptive_avg_pool2d", "self, output_size"),
    op<adaptive_avg_pool3d>("aten::adaptive_avg_pool3d", "self, output_size"),
    op<adaptive_avg_pool3d>("aten::_adaptive_avg_pool3d", "self, output_size"),
    op<adaptive_max_pool1d>("aten::adaptive_max_pool1d", "self, output_size"),
    op<adaptive_max_pool2d>("aten::adaptive_max_pool2d", "self, output_size"),
    op<adaptive_max_pool3d>("aten::adaptive_max_pool3d", "self, output_size"),
    op<max_unpool2d>("aten::max_unpool2d", "self, indices, output_size"),
    op<max_unpool3d>("aten::max_unpool3d", "self, indices, output_size, stride, padding"),
    op<max_pool2d_with_indices_backward>(
        "aten::max_pool2d_with_indices_backward",
        "grad_output, self, kernel_size, stride, padding, dilation, ceil_mode, indices"),
    op<avg_pool2d_backward>("aten::avg_pool2d_backward",
                            "grad_output, self, kernel_size, stride, padding, ceil_mode, "
                            "count_include_pad, divisor_override"),
    op<_adaptive_avg_pool2d_backward>("aten::_adaptive_avg_pool2d_backward", "grad_output, self"),
};

}  // namespace

OpList pooling_ops() { return selected<kRows>(); }

}  // namespace taper
