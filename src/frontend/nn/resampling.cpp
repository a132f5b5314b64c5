// Moving pixels: padding, resizing, sampling at a grid, shuffling and folding.
#include "taper/nn/resampling.h"

#include <cmath>

#include "frontend/nn/layers.h"
#include "taper/nn/padding.h"
#include "taper/ops/grids.h"
#include "taper/ops/padding.h"
#include "taper/ops/pooling.h"
#include "taper/ops/resampling.h"

namespace taper::nn {
namespace functional {
namespace {

// The ops take exactly one of these.
struct Resize {
  OptionalIntArrayRef size;
  std::optional<ArrayRef<double>> scales;
};

template <class Mode>
bool has_mode(const InterpolateFuncOptions& options) {
  return std::holds_alternative<Mode>(options.mode());
}

void check_interpolation(const Tensor& input, const InterpolateFuncOptions& options) {
  const auto& size = options.size();
  const auto& scales = options.scale_factor();
  TAPER_CHECK(input.dim() >= 3 && input.dim() <= 5,
              "expected an input of 3, 4 or 5 dimensions, got ", input);
  TAPER_CHECK(size.has_value() != scales.has_value(), "expected either a size or a scale_factor");
  const size_t count = size ? size->size() : scales->size();
  TAPER_CHECK(int64_t(count) == input.dim() - 2, "expected ", input.dim() - 2,
              " sizes or scale factors for ", input, ", got ", count);
  TAPER_CHECK(!options.align_corners() ||
                  !(has_mode<enumtype::kNearest>(options) || has_mode<enumtype::kArea>(options)),
              "expected no align_corners with the mode ", enumtype::get_enum_name(options.mode()));
  TAPER_CHECK(!options.antialias() || has_mode<enumtype::kBilinear>(options) ||
                  has_mode<enumtype::kBicubic>(options),
              "expected the mode kBilinear or kBicubic with antialias, got ",
              enumtype::get_enum_name(options.mode()));
}

std::vector<int64_t> scaled_size(const Tensor& input, ArrayRef<double> scales) {
  std::vector<int64_t> sizes = input.sizes().slice(2).vec();
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    sizes[axis] = Scalar(std::floor(double(sizes[axis]) * scales[axis])).toLong();
  return sizes;
}

Tensor resize_by_area(const Tensor& input, IntArrayRef size) {
  if (size.size() == 1) return taper::adaptive_avg_pool1d(input, size);
  return size.size() == 2 ? taper::adaptive_avg_pool2d(input, size)
                          : taper::adaptive_avg_pool3d(input, size);
}

Tensor resize_by_nearest(const Tensor& input, const Resize& to, bool is_exact) {
  using Op = Tensor (*)(const Tensor&, OptionalIntArrayRef, std::optional<ArrayRef<double>>);
  constexpr std::array<Op, 3> kPlain{upsample_nearest1d, upsample_nearest2d, upsample_nearest3d};
  constexpr std::array<Op, 3> kExact{_upsample_nearest_exact1d, _upsample_nearest_exact2d,
                                     _upsample_nearest_exact3d};
  return (is_exact ? kExact : kPlain)[input.dim() - 3](input, to.size, to.scales);
}

Tensor resize_smoothly(const Tensor& input, const Resize& to,
                       const InterpolateFuncOptions& options) {
  Tensor (*op)(const Tensor&, OptionalIntArrayRef, bool, std::optional<ArrayRef<double>>) =
      upsample_linear1d;
  if (has_mode<enumtype::kBilinear>(options)) op = upsample_bilinear2d;
  if (has_mode<enumtype::kBicubic>(options)) op = upsample_bicubic2d;
  if (has_mode<enumtype::kTrilinear>(options)) op = upsample_trilinear3d;
  if (has_mode<enumtype::kBilinear>(options) && options.antialias()) op = _upsample_bilinear2d_aa;
  if (has_mode<enumtype::kBicubic>(options) && options.antialias()) op = _upsample_bicubic2d_aa;
  return op(input, to.size, options.align_corners().value_or(false), to.scales);
}

}  // namespace

Tensor interpolate(const Tensor& input, const InterpolateFuncOptions& options) {
  check_interpolation(input, options);
  const auto& scales = options.scale_factor();
  const std::vector<int64_t> size = scales ? scaled_size(input, *scales) : *options.size();
  if (has_mode<enumtype::kArea>(options)) return resize_by_area(input, size);
  const Resize to = scales && !options.recompute_scale_factor().value_or(false)
                        ? Resize{.scales = *scales}
                        : Resize{.size = size};
  const bool is_exact = has_mode<enumtype::kNearestExact>(options);
  return is_exact || has_mode<enumtype::kNearest>(options) ? resize_by_nearest(input, to, is_exact)
                                                           : resize_smoothly(input, to, options);
}

Tensor grid_sample(const Tensor& input, const Tensor& grid, const GridSampleFuncOptions& options) {
  return grid_sampler(input, grid, number_of(options.mode()), number_of(options.padding_mode()),
                      options.align_corners().value_or(false));
}

Tensor affine_grid(const Tensor& theta, IntArrayRef size, bool align_corners) {
  return affine_grid_generator(theta, size, align_corners);
}

Tensor pixel_shuffle(const Tensor& input, const PixelShuffleFuncOptions& options) {
  return taper::pixel_shuffle(input, options.upscale_factor());
}

Tensor pixel_unshuffle(const Tensor& input, const PixelUnshuffleFuncOptions& options) {
  return taper::pixel_unshuffle(input, options.downscale_factor());
}

Tensor unfold(const Tensor& input, const UnfoldFuncOptions& options) {
  return im2col(input, options.kernel_size(), options.dilation(), options.padding(),
                options.stride());
}

Tensor fold(const Tensor& input, const FoldFuncOptions& options) {
  return col2im(input, options.output_size(), options.kernel_size(), options.dilation(),
                options.padding(), options.stride());
}

Tensor pad(const Tensor& input, const PadFuncOptions& options) {
  return taper::pad(input, options.pad(), kPadModes[options.mode().index()],
                    options.value() != 0 ? std::optional(options.value()) : std::nullopt);
}

}  // namespace functional

namespace {

namespace F = functional;

F::InterpolateFuncOptions as_interpolation(const UpsampleOptions& options) {
  F::InterpolateFuncOptions result;
  std::visit([&](auto mode) { result.mode(mode); }, options.mode());
  return result.size(options.size())
      .scale_factor(options.scale_factor())
      .align_corners(options.align_corners());
}

}  // namespace

DEFINE_LAYER(Upsample, F::interpolate(input, as_interpolation(options)),
             OPTION_IF_SET(scale_factor), OPTION_IF_SET(size), OPTION(mode))
DEFINE_LAYER(PixelShuffle, F::pixel_shuffle(input, options), OPTION(upscale_factor))
DEFINE_LAYER(PixelUnshuffle, F::pixel_unshuffle(input, options), OPTION(downscale_factor))
DEFINE_LAYER(Unfold, F::unfold(input, options), OPTION(kernel_size), OPTION(dilation),
             OPTION(padding), OPTION(stride))
DEFINE_LAYER(Fold, F::fold(input, options), OPTION(output_size), OPTION(kernel_size),
             OPTION(dilation), OPTION(padding), OPTION(stride))

DEFINE_FAMILY(ZeroPad, constant_pad_nd(input, options.padding()), OPTION(padding))
DEFINE_FAMILY(ConstantPad, constant_pad_nd(input, options.padding(), options.value()),
              OPTION(padding), OPTION(value))
DEFINE_FAMILY(ReflectionPad, pad(input, options.padding(), "reflect"), OPTION(padding))
DEFINE_FAMILY(ReplicationPad, pad(input, options.padding(), "replicate"), OPTION(padding))

INSTANTIATE_RANKS(ZeroPadImpl, ZeroPad);
INSTANTIATE_RANKS(ConstantPadImpl, ConstantPad);
INSTANTIATE_RANKS(ReflectionPadImpl, ReflectionPad);
INSTANTIATE_RANKS(ReplicationPadImpl, ReplicationPad);

}  // namespace taper::nn
