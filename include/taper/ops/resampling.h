// Resizing lines, images and volumes, which come as [batch, channels, ...], up or down.
#pragma once

#include <optional>

#include "taper/tensor.h"

namespace taper {

// A scale, when given, places the samples in place of the ratio of the sizes.
TAPER_API Tensor upsample_nearest1d(const Tensor& self, IntArrayRef output_size,
                                    std::optional<double> scales = std::nullopt);
TAPER_API Tensor upsample_nearest2d(const Tensor& self, IntArrayRef output_size,
                                    std::optional<double> scales_h = std::nullopt,
                                    std::optional<double> scales_w = std::nullopt);
TAPER_API Tensor _upsample_nearest_exact1d(const Tensor& self, IntArrayRef output_size,
                                           std::optional<double> scales = std::nullopt);
TAPER_API Tensor _upsample_nearest_exact2d(const Tensor& self, IntArrayRef output_size,
                                           std::optional<double> scales_h = std::nullopt,
                                           std::optional<double> scales_w = std::nullopt);
TAPER_API Tensor upsample_linear1d(const Tensor& self, IntArrayRef output_size, bool align_corners,
                                   std::optional<double> scales = std::nullopt);
TAPER_API Tensor upsample_bilinear2d(const Tensor& self, IntArrayRef output_size,
                                     bool align_corners,
                                     std::optional<double> scales_h = std::nullopt,
                                     std::optional<double> scales_w = std::nullopt);
TAPER_API Tensor upsample_bicubic2d(const Tensor& self, IntArrayRef output_size, bool align_corners,
                                    std::optional<double> scales_h = std::nullopt,
                                    std::optional<double> scales_w = std::nullopt);
TAPER_API Tensor upsample_nearest3d(const Tensor& self, IntArrayRef output_size,
                                    std::optional<double> scales_d = std::nullopt,
                                    std::optional<double> scales_h = std::nullopt,
                                    std::optional<double> scales_w = std::nullopt);
TAPER_API Tensor _upsample_nearest_exact3d(const Tensor& self, IntArrayRef output_size,
                                           std::optional<double> scales_d = std::nullopt,
                                           std::optional<double> scales_h = std::nullopt,
                                           std::optional<double> scales_w = std::nullopt);
TAPER_API Tensor upsample_trilinear3d(const Tensor& self, IntArrayRef output_size,
                                      bool align_corners,
                                      std::optional<double> scales_d = std::nullopt,
                                      std::optional<double> scales_h = std::nullopt,
                                      std::optional<double> scales_w = std::nullopt);
// Antialiased, as Pillow resizes.
TAPER_API Tensor _upsample_bilinear2d_aa(const Tensor& self, IntArrayRef output_size,
                                         bool align_corners,
                                         std::optional<double> scales_h = std::nullopt,
                                         std::optional<double> scales_w = std::nullopt);
TAPER_API Tensor _upsample_bicubic2d_aa(const Tensor& self, IntArrayRef output_size,
                                        bool align_corners,
                                        std::optional<double> scales_h = std::nullopt,
                                        std::optional<double> scales_w = std::nullopt);
TAPER_API Tensor _upsample_lanczos2d_aa(const Tensor& self, IntArrayRef output_size,
                                        bool align_corners,
                                        std::optional<double> scales_h = std::nullopt,
                                        std::optional<double> scales_w = std::nullopt);

// These take either an output size or scale factors.
TAPER_API Tensor upsample_nearest1d(const Tensor& input, OptionalIntArrayRef output_size,
                                    std::optional<ArrayRef<double>> scale_factors);
TAPER_API Tensor upsample_nearest2d(const Tensor& input, OptionalIntArrayRef output_size,
                                    std::optional<ArrayRef<double>> scale_factors);
TAPER_API Tensor _upsample_nearest_exact1d(const Tensor& input, OptionalIntArrayRef output_size,
                                           std::optional<ArrayRef<double>> scale_factors);
TAPER_API Tensor _upsample_nearest_exact2d(const Tensor& input, OptionalIntArrayRef output_size,
                                           std::optional<ArrayRef<double>> scale_factors);
TAPER_API Tensor upsample_linear1d(const Tensor& input, OptionalIntArrayRef output_size,
                                   bool align_corners,
                                   std::optional<ArrayRef<double>> scale_factors);
TAPER_API Tensor upsample_bilinear2d(const Tensor& input, OptionalIntArrayRef output_size,
                                     bool align_corners,
                                     std::optional<ArrayRef<double>> scale_factors);
TAPER_API Tensor upsample_bicubic2d(const Tensor& input, OptionalIntArrayRef output_size,
                                    bool align_corners,
                                    std::optional<ArrayRef<double>> scale_factors);
TAPER_API Tensor _upsample_bilinear2d_aa(const Tensor& input, OptionalIntArrayRef output_size,
                                         bool align_corners,
                                         std::optional<ArrayRef<double>> scale_factors);
TAPER_API Tensor _upsample_bicubic2d_aa(const Tensor& input, OptionalIntArrayRef output_size,
                                        bool align_corners,
                                        std::optional<ArrayRef<double>> scale_factors);
TAPER_API Tensor _upsample_lanczos2d_aa(const Tensor& input, OptionalIntArrayRef output_size,
                                        bool align_corners,
                                        std::optional<ArrayRef<double>> scale_factors);
TAPER_API Tensor upsample_nearest3d(const Tensor& input, OptionalIntArrayRef output_size,
                                    std::optional<ArrayRef<double>> scale_factors);
TAPER_API Tensor _upsample_nearest_exact3d(const Tensor& input, OptionalIntArrayRef output_size,
                                           std::optional<ArrayRef<double>> scale_factors);
TAPER_API Tensor upsample_trilinear3d(const Tensor& input, OptionalIntArrayRef output_size,
                                      bool align_corners,
                                      std::optional<ArrayRef<double>> scale_factors);

}  // namespace taper
