// Interpolation: nearest, linear, cubic and Lanczos resizing, one dimension at a time.
#include "taper/ops/resampling.h"

#include <algorithm>
#include <array>

#include "backends/compute/encoders.h"
#include "backends/cpu/resample.h"
#include "core/check.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "ops/geometry.h"
#include "ops/row.h"

namespace taper {
namespace {

using cpu::Filter;
using Scale = std::optional<double>;
using Scales = std::array<Scale, 3>;
using ScaleFactors = std::optional<ArrayRef<double>>;

constexpr double kLargestSize = 0x1p56;

struct Resample {
  static constexpr PrimitiveTraits kTraits{.name = "resample",
                                           .layout = LayoutPreference::kLikeInput};
  cpu::Resampling resampling;

  void run(Operands inputs, Operands outputs) const {
    cpu::resample(resampling, inputs[0], outputs[0]);
  }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    if (resampling.is_transposed) throw compute::NoKernel();
    compute::resample(commands, resampling, inputs[0], outputs[0]);
  }

  void derive(Backward& pass) const {
    const Tensor& gradient = pass.gradient();
    const Shape& shape = pass.input_shape(0);
    Resample adjoint = *this;
    adjoint.resampling.is_transposed = !resampling.is_transposed;
    const Tensor result = empty(shape.sizes, shape.options, suggested_format(gradient));
    launch(adjoint, gradient.to(shape.options), result);
    pass.give(0, result);
  }
};

struct Method {
  Filter filter;
  int64_t axes;
  bool align_corners = false;
};

void check_input(const Method& method, const Tensor& self) {
  TAPER_CHECK(self.dim() == method.axes + 2 && element_count(self.sizes().slice(1)) > 0,
              "expected ", method.axes + 2,
              " dimensions, of which only the batch may be empty, got ", self);
  const bool takes_bytes = is_nearest(method.filter) || method.axes == 2;
  TAPER_CHECK(self.is_floating_point() || (takes_bytes && self.scalar_type() == kByte),
              "expected a floating-point", takes_bytes ? " or uint8" : "", " input, got ", self);
}

double step_of(const Method& method, int64_t from, int64_t to, Scale scale) {
  if (method.align_corners) return to > 1 ? double(from - 1) / double(to - 1) : 0;
  const double step = scale > 0.0 ? 1 / *scale : double(from) / double(to);
  TAPER_CHECK(step <= kLargestSize, "expected a scale of at least 2^-56, got ", 1 / step);
  return step;
}

// PyTorch has a second kernel for the nearest element in small or channels-last pictures.
bool is_planar(const Method& method, const Tensor& self, IntArrayRef sizes) {
  if (method.axes == 1) return true;
  if (method.axes == 2 && sizes[2] + sizes[3] <= 128) return false;
  return self.size(1) <= 3 ||
         !same_layout(self.sizes(), self.strides(), channels_last_strides(self.sizes()));
}

// Where a size stays or doubles, some of PyTorch's kernels disregard the given scale.
bool disregards_scale(const Method& method, const Tensor& self, IntArrayRef sizes, int64_t dim) {
  const bool stays = sizes[dim] == self.size(dim);
  if (method.filter == Filter::kNearestExact) return false;
  if (method.filter == Filter::kCubic && self.is_floating_point()) return false;
  if (method.filter != Filter::kNearest) return stays;
  return (stays || sizes[dim] == 2 * self.size(dim)) && !is_planar(method, self, sizes);
}

// The pass along the width vectorizes worse, so it runs while the others are smaller. Bytes are
// rounded after each pass, so they keep PyTorch's order.
Dims order_of_passes(IntArrayRef from, IntArrayRef to, bool rounds) {
  Dims passes{std::ssize(from) - 1};
  for (int64_t dim = passes[0] - 1; dim >= 2; --dim) {
    passes.insert_at(!rounds && to[dim] < from[dim] ? 0 : passes.size(), dim);
  }
  return passes;
}

Tensor resize(const Method& method, const Tensor& self, IntArrayRef output_size,
              const Scales& scales) {
  check_input(method, self);
  TAPER_CHECK(std::ssize(output_size) == method.axes && element_count(output_size) > 0, "expected ",
              method.axes, " positive output sizes, got ", output_size);
  Dims sizes = self.sizes();
  std::ranges::copy(output_size, sizes.begin() + 2);

  const bool rounds = self.scalar_type() == kByte && !is_nearest(method.filter);
  const Dims passes = order_of_passes(self.sizes(), sizes, rounds);
  const ScalarType between = rounds || self.scalar_type() == kDouble ? self.scalar_type() : kFloat;
  const MemoryFormat format = suggested_format(self);
  Tensor result = self;
  for (const int64_t dim : passes) {
    const Scale scale = disregards_scale(method, self, sizes, dim) ? Scale() : scales[dim - 2];
    const double step = step_of(method, self.size(dim), sizes[dim], scale);
    Dims next_sizes = result.sizes();
    next_sizes[dim] = sizes[dim];
    const Tensor next =
        new_tensor(next_sizes, format_strides(next_sizes, format),
                   self.options().dtype(dim == passes.back() ? self.scalar_type() : between));
    // PyTorch leaves such a pass out, so its weights of 0 spread no NaN.
    const bool copies = is_antialiased(method.filter) && sizes[dim] == self.size(dim);
    launch(Resample{{copies ? Filter::kNearest : method.filter, dim, step, method.align_corners,
                     is_planar(method, self, sizes)}},
           result, next);
    result = next;
  }
  return result;
}

Tensor resize_by_either(const Method& method, const Tensor& self, OptionalIntArrayRef output_size,
                        ScaleFactors factors) {
  TAPER_CHECK(output_size.has_value() != factors.has_value(),
              "expected an output size or scale factors, got ", factors ? "both" : "neither");
  if (output_size) return resize(method, self, *output_size, {});
  check_input(method, self);
  TAPER_CHECK(std::ssize(*factors) == method.axes, "expected ", method.axes, " scale factors, got ",
              factors->size());
  Dims sizes;
  Scales scales;
  for (int64_t axis = 0; axis < method.axes; ++axis) {
    const double factor = (*factors)[axis];
    const double size = double(self.size(axis + 2)) * factor;
    TAPER_CHECK(size >= 1 && size <= kLargestSize,
                "expected a scale factor that gives a size from 1 to 2^56, got ", factor, " for ",
                self);
    sizes.push_back(static_cast<int64_t>(size));
    scales[axis] = factor;
  }
  return resize(method, self, sizes, scales);
}

}  // namespace

Tensor upsample_nearest1d(const Tensor& self, IntArrayRef output_size, Scale scales) {
  return resize({Filter::kNearest, 1}, self, output_size, {scales});
}

Tensor upsample_nearest2d(const Tensor& self, IntArrayRef output_size, Scale scales_h,
                          Scale scales_w) {
  return resize({Filter::kNearest, 2}, self, output_size, {scales_h, scales_w});
}

Tensor _upsample_nearest_exact1d(const Tensor& self, IntArrayRef output_size, Scale scales) {
  return resize({Filter::kNearestExact, 1}, self, output_size, {scales});
}

Tensor _upsample_nearest_exact2d(const Tensor& self, IntArrayRef output_size, Scale scales_h,
                                 Scale scales_w) {
  return resize({Filter::kNearestExact, 2}, self, output_size, {scales_h, scales_w});
}

Tensor upsample_linear1d(const Tensor& self, IntArrayRef output_size, bool align_corners,
                         Scale scales) {
  return resize({Filter::kLinear, 1, align_corners}, self, output_size, {scales});
}

Tensor upsample_bilinear2d(const Tensor& self, IntArrayRef output_size, bool align_corners,
                           Scale scales_h, Scale scales_w) {
  return resize({Filter::kLinear, 2, align_corners}, self, output_size, {scales_h, scales_w});
}

Tensor upsample_bicubic2d(const Tensor& self, IntArrayRef output_size, bool align_corners,
                          Scale scales_h, Scale scales_w) {
  return resize({Filter::kCubic, 2, align_corners}, self, output_size, {scales_h, scales_w});
}

Tensor _upsample_bilinear2d_aa(const Tensor& self, IntArrayRef output_size, bool align_corners,
                               Scale scales_h, Scale scales_w) {
  return resize({Filter::kLinearAntialiased, 2, align_corners}, self, output_size,
                {scales_h, scales_w});
}

Tensor _upsample_bicubic2d_aa(const Tensor& self, IntArrayRef output_size, bool align_corners,
                              Scale scales_h, Scale scales_w) {
  return resize({Filter::kCubicAntialiased, 2, align_corners}, self, output_size,
                {scales_h, scales_w});
}

Tensor _upsample_lanczos2d_aa(const Tensor& self, IntArrayRef output_size, bool align_corners,
                              Scale scales_h, Scale scales_w) {
  return resize({Filter::kLanczos, 2, align_corners}, self, output_size, {scales_h, scales_w});
}

Tensor upsample_nearest3d(const Tensor& self, IntArrayRef output_size, Scale scales_d,
                          Scale scales_h, Scale scales_w) {
  return resize({Filter::kNearest, 3}, self, output_size, {scales_d, scales_h, scales_w});
}

Tensor _upsample_nearest_exact3d(const Tensor& self, IntArrayRef output_size, Scale scales_d,
                                 Scale scales_h, Scale scales_w) {
  return resize({Filter::kNearestExact, 3}, self, output_size, {scales_d, scales_h, scales_w});
}

Tensor upsample_trilinear3d(const Tensor& self, IntArrayRef output_size, bool align_corners,
                            Scale scales_d, Scale scales_h, Scale scales_w) {
  return resize({Filter::kLinear, 3, align_corners}, self, output_size,
                {scales_d, scales_h, scales_w});
}

Tensor upsample_nearest1d(const Tensor& input, OptionalIntArrayRef output_size,
                          ScaleFactors scale_factors) {
  return resize_by_either({Filter::kNearest, 1}, input, output_size, scale_factors);
}

Tensor upsample_nearest2d(const Tensor& input, OptionalIntArrayRef output_size,
                          ScaleFactors scale_factors) {
  return resize_by_either({Filter::kNearest, 2}, input, output_size, scale_factors);
}

Tensor _upsample_nearest_exact1d(const Tensor& input, OptionalIntArrayRef output_size,
                                 ScaleFactors scale_factors) {
  return resize_by_either({Filter::kNearestExact, 1}, input, output_size, scale_factors);
}

Tensor _upsample_nearest_exact2d(const Tensor& input, OptionalIntArrayRef output_size,
                                 ScaleFactors scale_factors) {
  return resize_by_either({Filter::kNearestExact, 2}, input, output_size, scale_factors);
}

Tensor upsample_linear1d(const Tensor& input, OptionalIntArrayRef output_size, bool align_corners,
                         ScaleFactors scale_factors) {
  return resize_by_either({Filter::kLinear, 1, align_corners}, input, output_size, scale_factors);
}

Tensor upsample_bilinear2d(const Tensor& input, OptionalIntArrayRef output_size, bool align_corners,
                           ScaleFactors scale_factors) {
  return resize_by_either({Filter::kLinear, 2, align_corners}, input, output_size, scale_factors);
}

Tensor upsample_bicubic2d(const Tensor& input, OptionalIntArrayRef output_size, bool align_corners,
                          ScaleFactors scale_factors) {
  return resize_by_either({Filter::kCubic, 2, align_corners}, input, output_size, scale_factors);
}

Tensor _upsample_bilinear2d_aa(const Tensor& input, OptionalIntArrayRef output_size,
                               bool align_corners, ScaleFactors scale_factors) {
  return resize_by_either({Filter::kLinearAntialiased, 2, align_corners}, input, output_size,
                          scale_factors);
}

Tensor _upsample_bicubic2d_aa(const Tensor& input, OptionalIntArrayRef output_size,
                              bool align_corners, ScaleFactors scale_factors) {
  return resize_by_either({Filter::kCubicAntialiased, 2, align_corners}, input, output_size,
                          scale_factors);
}

Tensor _upsample_lanczos2d_aa(const Tensor& input, OptionalIntArrayRef output_size,
                              bool align_corners, ScaleFactors scale_factors) {
  return resize_by_either({Filter::kLanczos, 2, align_corners}, input, output_size, scale_factors);
}

Tensor upsample_nearest3d(const Tensor& input, OptionalIntArrayRef output_size,
                          ScaleFactors scale_factors) {
  return resize_by_either({Filter::kNearest, 3}, input, output_size, scale_factors);
}

Tensor _upsample_nearest_exact3d(const Tensor& input, OptionalIntArrayRef output_size,
                                 ScaleFactors scale_factors) {
  return resize_by_either({Filter::kNearestExact, 3}, input, output_size, scale_factors);
}

Tensor upsample_trilinear3d(const Tensor& input, OptionalIntArrayRef output_size,
                            bool align_corners, ScaleFactors scale_factors) {
  return resize_by_either({Filter::kLinear, 3, align_corners}, input, output_size, scale_factors);
}

namespace {

using Nearest1d = Tensor(const Tensor&, IntArrayRef, Scale);
using Nearest2d = Tensor(const Tensor&, IntArrayRef, Scale, Scale);
using Nearest3d = Tensor(const Tensor&, IntArrayRef, Scale, Scale, Scale);
using NearestEither = Tensor(const Tensor&, OptionalIntArrayRef, ScaleFactors);
using Smooth1d = Tensor(const Tensor&, IntArrayRef, bool, Scale);
using Smooth2d = Tensor(const Tensor&, IntArrayRef, bool, Scale, Scale);
using Smooth3d = Tensor(const Tensor&, IntArrayRef, bool, Scale, Scale, Scale);
using SmoothEither = Tensor(const Tensor&, OptionalIntArrayRef, bool, ScaleFactors);

constexpr auto kNearest1d = "self, output_size, scales=None";
constexpr auto kNearest2d = "self, output_size, scales_h=None, scales_w=None";
constexpr auto kNearest3d = "self, output_size, scales_d=None, scales_h=None, scales_w=None";
constexpr auto kNearestEither = "input, output_size, scale_factors";
constexpr auto kSmooth1d = "self, output_size, align_corners, scales=None";
constexpr auto kSmooth2d = "self, output_size, align_corners, scales_h=None, scales_w=None";
constexpr auto kSmooth3d =
    "self, output_size, align_corners, scales_d=None, scales_h=None, scales_w=None";
constexpr auto kSmoothEither = "input, output_size, align_corners, scale_factors";

constexpr std::array kRows{
    op<Nearest1d, upsample_nearest1d>("aten::upsample_nearest1d", kNearest1d),
    op<NearestEither, upsample_nearest1d>("aten::upsample_nearest1d.vec", kNearestEither),
    op<Nearest2d, upsample_nearest2d>("aten::upsample_nearest2d", kNearest2d),
    op<NearestEither, upsample_nearest2d>("aten::upsample_nearest2d.vec", kNearestEither),
    op<Nearest1d, _upsample_nearest_exact1d>("aten::_upsample_nearest_exact1d", kNearest1d),
    op<NearestEither, _upsample_nearest_exact1d>("aten::_upsample_nearest_exact1d.vec",
                                                 kNearestEither),
    op<Nearest2d, _upsample_nearest_exact2d>("aten::_upsample_nearest_exact2d", kNearest2d),
    op<NearestEither, _upsample_nearest_exact2d>("aten::_upsample_nearest_exact2d.vec",
                                                 kNearestEither),
    op<Smooth1d, upsample_linear1d>("aten::upsample_linear1d", kSmooth1d),
    op<SmoothEither, upsample_linear1d>("aten::upsample_linear1d.vec", kSmoothEither),
    op<Smooth2d, upsample_bilinear2d>("aten::upsample_bilinear2d", kSmooth2d),
    op<SmoothEither, upsample_bilinear2d>("aten::upsample_bilinear2d.vec", kSmoothEither),
    op<Smooth2d, upsample_bicubic2d>("aten::upsample_bicubic2d", kSmooth2d),
    op<SmoothEither, upsample_bicubic2d>("aten::upsample_bicubic2d.vec", kSmoothEither),
    op<Smooth2d, _upsample_bilinear2d_aa>("aten::_upsample_bilinear2d_aa", kSmooth2d),
    op<SmoothEither, _upsample_bilinear2d_aa>("aten::_upsample_bilinear2d_aa.vec", kSmoothEither),
    op<Smooth2d, _upsample_bicubic2d_aa>("aten::_upsample_bicubic2d_aa", kSmooth2d),
    op<SmoothEither, _upsample_bicubic2d_aa>("aten::_upsample_bicubic2d_aa.vec", kSmoothEither),
    op<Smooth2d, _upsample_lanczos2d_aa>("aten::_upsample_lanczos2d_aa", kSmooth2d),
    op<SmoothEither, _upsample_lanczos2d_aa>("aten::_upsample_lanczos2d_aa.vec", kSmoothEither),
    op<Nearest3d, upsample_nearest3d>("aten::upsample_nearest3d", kNearest3d),
    op<NearestEither, upsample_nearest3d>("aten::upsample_nearest3d.vec", kNearestEither),
    op<Nearest3d, _upsample_nearest_exact3d>("aten::_upsample_nearest_exact3d", kNearest3d),
    op<NearestEither, _upsample_nearest_exact3d>("aten::_upsample_nearest_exact3d.vec",
                                                 kNearestEither),
    op<Smooth3d, upsample_trilinear3d>("aten::upsample_trilinear3d", kSmooth3d),
    op<SmoothEither, upsample_trilinear3d>("aten::upsample_trilinear3d.vec", kSmoothEither),
};

}  // namespace

OpList resampling_ops() { return selected<kRows>(); }

}  // namespace taper
