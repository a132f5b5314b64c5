// Max and average pooling, with fixed or adaptive windows. One dimension pools as a single row.
#include "taper/ops/pooling.h"

#include <limits>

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
using PerAxis = std::array<int64_t, 2>;

// With this limit on every number, no product of two overflows.
constexpr int64_t kLargest = std::numeric_limits<int32_t>::max();

// Its outputs are the values and, optionally, the indices.
struct Pool {
  static constexpr PrimitiveTraits kTraits{.name = "pool",
                                           .layout = LayoutPreference::kChannelsLast};
  Pooling pooling;

  void run(Operands inputs, Operands outputs) const {
    cpu::pool(pooling, inputs[0], outputs[0], outputs.size() > 1 ? outputs[1] : Operand{});
  }

  std::string label(Operands /*inputs*/) const {
    return pooling.kind == Pooling::kMax ? "max_pool" : "average_pool";
  }
};

// A checked call, for an input with `axes` pooled dimensions.
struct Request {
  int64_t axes = 2;
  Pooling pooling;
  PerAxis output_size{};
};

struct WindowArguments {
  IntArrayRef size;
  IntArrayRef stride;
  IntArrayRef padding;
  IntArrayRef dilation;
  bool ceil_mode = false;
};

// The numbers for height and width. With one axis, the height gets `neutral`.
PerAxis per_axis(IntArrayRef list, int64_t axes, const char* name, int64_t least, int64_t neutral) {
  TAPER_CHECK(list.size() == 1 || std::ssize(list) == axes, "expected a ", name, " of ",
              axes == 1 ? "1 number" : "1 or 2 numbers", ", got ", list);
  for (const int64_t number : list) {
    TAPER_CHECK(number >= least && number <= kLargest, "expected a ", name, " from ", least, " to ",
                kLargest, ", got ", list);
  }
  return {axes == 1 ? neutral : list.front(), list.back()};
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
  for (size_t i = 0; i < 2; ++i) {
    TAPER_CHECK(padding[i] <= size[i] / 2, "expected a padding of at most half the kernel size ",
                given.size, ", got ", given.padding);
    request.pooling.axes[i] = {false, size[i], stride[i], padding[i], dilation[i]};
    request.output_size[i] = window_count(request.pooling.axes[i], plane[i], given.ceil_mode);
    TAPER_CHECK(request.output_size[i] > 0, "expected an input that holds a window of ", given.size,
                " with dilation ", given.dilation, ", got ", self);
  }
  return request;
}

Request adaptive(Pooling::Kind kind, const Tensor& self, int64_t axes, IntArrayRef output_size) {
  plane_of(self, axes);
  expect_floating(self);
  const PoolAxis axis{.adaptive = true};
  return {axes, {kind, {axis, axis}}, per_axis(output_size, axes, "target size", 0, 1)};
}

// The kernel takes four dimensions.
Tensor as_images(const Tensor& self, int64_t axes) {
  const Tensor planes = axes == 1 ? self.unsqueeze(-2) : self;
  return planes.dim() == 3 ? planes.unsqueeze(0) : planes;
}

bool is_batched(const Tensor& self, int64_t axes) { return self.dim() == axes + 2; }

Tensor with_rank_of(const Tensor& self, int64_t axes, const Tensor& images) {
  const Tensor planes = is_batched(self, axes) ? images : images.squeeze(0);
  return axes == 1 ? planes.squeeze(-2) : planes;
}

Tensor new_images(const Tensor& self, const Request& request, ScalarType dtype) {
  const Tensor images = as_images(self, request.axes);
  const Dims sizes{images.size(0), images.size(1), request.output_size[0], request.output_size[1]};
  const MemoryFormat format =
      is_batched(self, request.axes) ? suggested_format(images) : MemoryFormat::Contiguous;
  return new_tensor(sizes, format_strides(sizes, format), dtype);
}

Tensor pool(const Tensor& self, const Request& request) {
  const Tensor values = new_images(self, request, self.scalar_type());
  launch(Pool{request.pooling}, as_images(self, request.axes), values);
  return with_rank_of(self, request.axes, values);
}

Pair pool_with_indices(const Tensor& self, const Request& request) {
  const Tensor values = new_images(self, request, self.scalar_type());
  const Tensor indices = new_images(self, request, kLong);
  launch(Pool{request.pooling}, as_images(self, request.axes), {values, indices});
  return {with_rank_of(self, request.axes, values), with_rank_of(self, request.axes, indices)};
}

Tensor average(const Tensor& self, Request request, bool count_include_pad,
               std::optional<int64_t> divisor) {
  TAPER_CHECK(self.is_floating_point() || self.scalar_type() == kLong,
              "expected a floating-point or int64 tensor, got ", self);
  TAPER_CHECK(divisor != 0, "expected a divisor other than 0, got 0");
  request.pooling.counts_padding = count_include_pad;
  request.pooling.divisor = divisor.value_or(0);
  return pool(self, request);
}

Tensor adaptive_average(const Tensor& self, int64_t axes, IntArrayRef output_size) {
  const Request request = adaptive(Pooling::kAverage, self, axes, output_size);
  if (request.output_size != PerAxis{1, 1}) return pool(self, request);
  Tensor means = self.mean(axes == 1 ? Dims{-1} : Dims{-2, -1}, true);
  if (self.dim() < 4 || suggested_format(self) == MemoryFormat::Contiguous) return means;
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

Tensor avg_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, bool ceil_mode, bool count_include_pad) {
  const Request request =
      windowed(Pooling::kAverage, self, 1, {kernel_size, stride, padding, 1, ceil_mode});
  return average(self, request, count_include_pad, std::nullopt);
}

Tensor avg_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
                  IntArrayRef padding, bool ceil_mode, bool count_include_pad,
                  std::optional<int64_t> divisor_override) {
  const Request request =
      windowed(Pooling::kAverage, self, 2, {kernel_size, stride, padding, 1, ceil_mode});
  return average(self, request, count_include_pad, divisor_override);
}

Tensor adaptive_avg_pool1d(const Tensor& self, IntArrayRef output_size) {
  return adaptive_average(self, 1, output_size);
}

Tensor adaptive_avg_pool2d(const Tensor& self, IntArrayRef output_size) {
  return adaptive_average(self, 2, output_size);
}

Pair adaptive_max_pool1d(const Tensor& self, IntArrayRef output_size) {
  return pool_with_indices(self, adaptive(Pooling::kMax, self, 1, output_size));
}

Pair adaptive_max_pool2d(const Tensor& self, IntArrayRef output_size) {
  return pool_with_indices(self, adaptive(Pooling::kMax, self, 2, output_size));
}

namespace {

constexpr auto kMaxPool =
    "self, kernel_size, stride=[], padding=[0], dilation=[1], ceil_mode=False";

constexpr std::array kRows{
    op<max_pool1d>("aten::max_pool1d", kMaxPool),
    op<max_pool1d_with_indices>("aten::max_pool1d_with_indices", kMaxPool),
    op<max_pool2d>("aten::max_pool2d", kMaxPool),
    op<max_pool2d_with_indices>("aten::max_pool2d_with_indices", kMaxPool),
    op<avg_pool1d>(
        "aten::avg_pool1d",
        "self, kernel_size, stride=[], padding=[0], ceil_mode=False, count_include_pad=True"),
    op<avg_pool2d>("aten::avg_pool2d",
                   "self, kernel_size, stride=[], padding=[0], ceil_mode=False, "
                   "count_include_pad=True, divisor_override=None"),
    op<adaptive_avg_pool1d>("aten::adaptive_avg_pool1d", "self, output_size"),
    op<adaptive_avg_pool2d>("aten::adaptive_avg_pool2d", "self, output_size"),
    op<adaptive_avg_pool2d>("aten::_adaptive_avg_pool2d", "self, output_size"),
    op<adaptive_max_pool1d>("aten::adaptive_max_pool1d", "self, output_size"),
    op<adaptive_max_pool2d>("aten::adaptive_max_pool2d", "self, output_size"),
};

}  // namespace

OpList pooling_ops() { return kRows; }

}  // namespace taper
