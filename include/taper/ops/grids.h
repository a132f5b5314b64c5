// Sampling images and volumes at places that a grid of coordinates from -1 to 1 gives.
#pragma once

#include "taper/tensor.h"

namespace taper {

// The interpolation modes are 0 (linear), 1 (nearest) and 2 (cubic, for images only). The padding
// modes are 0 (zeros), 1 (border) and 2 (reflection).
TAPER_API Tensor grid_sampler(const Tensor& input, const Tensor& grid, int64_t interpolation_mode,
                              int64_t padding_mode, bool align_corners);
TAPER_API Tensor grid_sampler_2d(const Tensor& input, const Tensor& grid,
                                 int64_t interpolation_mode, int64_t padding_mode,
                                 bool align_corners);
TAPER_API Tensor grid_sampler_3d(const Tensor& input, const Tensor& grid,
                                 int64_t interpolation_mode, int64_t padding_mode,
                                 bool align_corners);

// The grid of the affine maps `theta`, [batch, 2, 3] or [batch, 3, 4], for a result of shape
// `size`.
TAPER_API Tensor affine_grid_generator(const Tensor& theta, IntArrayRef size, bool align_corners);

}  // namespace taper
