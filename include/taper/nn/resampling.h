// Moving pixels: resizing, sampling at a grid, shuffling with channels, and folding windows.
#pragma once

#include <optional>
#include <vector>

#include "taper/nn/layer.h"

namespace taper::nn {

// It needs a size or scale factors, one for each axis after the channels, and not both.
struct UpsampleOptions {
  using mode_t = std::variant<enumtype::kNearest, enumtype::kLinear, enumtype::kBilinear,
                              enumtype::kBicubic, enumtype::kTrilinear>;

  TORCH_ARG(std::optional<std::vector<int64_t>>, size);
  TORCH_ARG(std::optional<std::vector<double>>, scale_factor);
  TORCH_ARG(mode_t, mode);
  TORCH_ARG(std::optional<bool>, align_corners);
};

struct PixelShuffleOptions {
  PixelShuffleOptions(int64_t upscale_factor) : upscale_factor_(upscale_factor) {}
  TORCH_ARG(int64_t, upscale_factor);
};

struct PixelUnshuffleOptions {
  PixelUnshuffleOptions(int64_t downscale_factor) : downscale_factor_(downscale_factor) {}
  TORCH_ARG(int64_t, downscale_factor);
};

struct UnfoldOptions {
  UnfoldOptions(ExpandingArray<2> kernel_size) : kernel_size_(kernel_size) {}
  TORCH_ARG(ExpandingArray<2>, kernel_size);
  TORCH_ARG(ExpandingArray<2>, dilation) = 1;
  TORCH_ARG(ExpandingArray<2>, padding) = 0;
  TORCH_ARG(ExpandingArray<2>, stride) = 1;
};

struct FoldOptions {
  FoldOptions(ExpandingArray<2> output_size, ExpandingArray<2> kernel_size)
      : output_size_(output_size), kernel_size_(kernel_size) {}
  TORCH_ARG(ExpandingArray<2>, output_size);
  TORCH_ARG(ExpandingArray<2>, kernel_size);
  TORCH_ARG(ExpandingArray<2>, dilation) = 1;
  TORCH_ARG(ExpandingArray<2>, padding) = 0;
  TORCH_ARG(ExpandingArray<2>, stride) = 1;
};

namespace functional {

using PixelShuffleFuncOptions = PixelShuffleOptions;
using PixelUnshuffleFuncOptions = PixelUnshuffleOptions;
using UnfoldFuncOptions = UnfoldOptions;
using FoldFuncOptions = FoldOptions;

struct InterpolateFuncOptions {
  using mode_t =
      std::variant<enumtype::kNearest, enumtype::kLinear, enumtype::kBilinear, enumtype::kBicubic,
                   enumtype::kTrilinear, enumtype::kArea, enumtype::kNearestExact>;

  TORCH_ARG(std::optional<std::vector<int64_t>>, size);
  TORCH_ARG(std::optional<std::vector<double>>, scale_factor);
  TORCH_ARG(mode_t, mode);
  TORCH_ARG(std::optional<bool>, align_corners);
  TORCH_ARG(std::optional<bool>, recompute_scale_factor);
  TORCH_ARG(bool, antialias) = false;
};

struct GridSampleFuncOptions {
  using mode_t = std::variant<enumtype::kBilinear, enumtype::kNearest, enumtype::kBicubic>;
  using padding_mode_t = std::variant<enumtype::kZeros, enumtype::kBorder, enumtype::kReflection>;

  TORCH_ARG(mode_t, mode);
  TORCH_ARG(padding_mode_t, padding_mode);
  TORCH_ARG(std::optional<bool>, align_corners);
};

TAPER_API Tensor interpolate(const Tensor& input, const InterpolateFuncOptions& options = {});
TAPER_API Tensor grid_sample(const Tensor& input, const Tensor& grid,
                             const GridSampleFuncOptions& options = {});
TAPER_API Tensor affine_grid(const Tensor& theta, IntArrayRef size, bool align_corners = false);
TAPER_API Tensor pixel_shuffle(const Tensor& input, const PixelShuffleFuncOptions& options);
TAPER_API Tensor pixel_unshuffle(const Tensor& input, const PixelUnshuffleFuncOptions& options);
TAPER_API Tensor unfold(const Tensor& input, const UnfoldFuncOptions& options);
TAPER_API Tensor fold(const Tensor& input, const FoldFuncOptions& options);

}  // namespace functional

TAPER_NN_LAYER(Upsample, UpsampleOptions, const Tensor& input);
TAPER_NN_LAYER(PixelShuffle, PixelShuffleOptions, const Tensor& input);
TAPER_NN_LAYER(PixelUnshuffle, PixelUnshuffleOptions, const Tensor& input);
TAPER_NN_LAYER(Unfold, UnfoldOptions, const Tensor& input);
TAPER_NN_LAYER(Fold, FoldOptions, const Tensor& input);

}  // namespace taper::nn
