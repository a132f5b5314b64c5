// Grid sampling, and the grids of affine maps.
#include "taper/ops/grids.h"

#include <vector>

#include "backends/cpu/grid_sample.h"
#include "core/check.h"
#include "core/primitive.h"
#include "ops/reductions.h"
#include "ops/row.h"
#include "taper/ops/joins.h"

namespace taper {
namespace {

using cpu::GridSampling;

struct SampleGrid {
  static constexpr PrimitiveTraits kTraits{.name = "grid_sample",
                                           .layout = LayoutPreference::kChannelsLast};
  GridSampling sampling;

  void run(Operands inputs, Operands outputs) const {
    cpu::sample_grid(sampling, inputs[0], inputs[1], outputs[0]);
  }
};

// The centers of `count` pixels.
Tensor centers(int64_t count, bool align_corners, const TensorOptions& options) {
  if (count == 1) return zeros({1}, options);
  const Tensor aligned = linspace(-1, 1, count, options);
  return align_corners ? aligned : aligned * (count - 1) / count;
}

}  // namespace

Tensor grid_sampler(const Tensor& input, const Tensor& grid, int64_t interpolation_mode,
                    int64_t padding_mode, bool align_corners) {
  const int64_t axes = input.dim() - 2;
  TAPER_CHECK((axes == 2 || axes == 3) && element_count(input.sizes().slice(2)) > 0,
              "expected a batch of images or volumes that have pixels, got ", input);
  expect_floating(input);
  TAPER_CHECK(grid.dim() == input.dim() && grid.size(0) == input.size(0) && grid.size(-1) == axes &&
                  grid.dtype() == input.dtype(),
              "expected a grid with the rank, batch size and dtype of ", input, " and ", axes,
              " coordinates last, got ", grid);
  const int64_t last_mode = axes == 2 ? GridSampling::kCubic : GridSampling::kNearest;
  TAPER_CHECK(interpolation_mode >= 0 && interpolation_mode <= last_mode,
              "expected an interpolation mode from 0 to ", last_mode, " for ", input, ", got ",
              interpolation_mode);
  TAPER_CHECK(padding_mode >= 0 && padding_mode <= GridSampling::kReflection,
              "expected a padding mode from 0 to 2, got ", padding_mode);
  Dims sizes = grid.sizes().slice(0, axes + 1);
  sizes.insert_at(1, input.size(1));
  Tensor result = input.new_empty(sizes);
  const GridSampling sampling{static_cast<GridSampling::Filter>(interpolation_mode),
                              static_cast<GridSampling::Outside>(padding_mode), align_corners};
  launch(SampleGrid{sampling}, {input, grid}, result);
  return result;
}

Tensor grid_sampler_2d(const Tensor& input, const Tensor& grid, int64_t interpolation_mode,
                       int64_t padding_mode, bool align_corners) {
  TAPER_CHECK(input.dim() == 4, "expected a batch of images, got ", input);
  return grid_sampler(input, grid, interpolation_mode, padding_mode, align_corners);
}

Tensor grid_sampler_3d(const Tensor& input, const Tensor& grid, int64_t interpolation_mode,
                       int64_t padding_mode, bool align_corners) {
  TAPER_CHECK(input.dim() == 5, "expected a batch of volumes, got ", input);
  return grid_sampler(input, grid, interpolation_mode, padding_mode, align_corners);
}

Tensor affine_grid_generator(const Tensor& theta, IntArrayRef size, bool align_corners) {
  const int64_t axes = std::ssize(size) - 2;
  TAPER_CHECK(axes == 2 || axes == 3, "expected the shape of a batch of images or volumes, got ",
              size);
  const Dims maps{size[0], axes, axes + 1};
  TAPER_CHECK(maps == theta.sizes(), "expected maps of shape ", maps, ", got ", theta);
  expect_floating(theta);
  const IntArrayRef space = size.slice(2);
  std::vector<Tensor> coordinates;
  coordinates.reserve(axes + 1);
  for (int64_t axis = axes - 1; axis >= 0; --axis) {
    Dims line(axes, 1);
    line[axis] = space[axis];
    coordinates.push_back(
        centers(space[axis], align_corners, theta.options()).view(line).expand(space));
  }
  coordinates.push_back(theta.new_ones(space));
  const Tensor points = stack(coordinates, -1).flatten(0, -2);
  return bmm(points.expand({size[0], -1, -1}), theta.mT()).unflatten(1, space);
}

namespace {

constexpr auto kSampler = "input, grid, interpolation_mode, padding_mode, align_corners";

constexpr std::array kRows{
    op<grid_sampler>("aten::grid_sampler", kSampler),
    op<grid_sampler_2d>("aten::grid_sampler_2d", kSampler),
    op<grid_sampler_3d>("aten::grid_sampler_3d", kSampler),
    op<affine_grid_generator>("aten::affine_grid_generator", "theta, size, align_corners"),
};

}  // namespace

OpList grids_ops() { return kRows; }

}  // namespace taper
