// Grid sampling, and the grids of affine maps.
#include "taper/ops/grids.h"

#include <vector>

#include "backends/cpu/grid_sample.h"
#include "backends/cpu/taps.h"
#include "core/check.h"
#include "core/dispatch.h"
#include "core/primitive.h"
#include "ops/own_derivative.h"
#include "ops/reductions.h"
#include "ops/row.h"
#include "taper/ops/joins.h"
#include "taper/ops/literals.h"

namespace taper {
namespace {

using cpu::GridSampling;

// The pixels that points read along one axis. Each tensor is [batch, taps, points].
class AxisTaps {
 public:
  AxisTaps(const GridSampling& sampling, const Tensor& coordinates, int64_t size)
      : sampling_(sampling), size_(double(size)) {
    const double scale = (sampling.align_corners ? size_ - 1 : size_) / 2;
    Tensor place = (coordinates.unsqueeze(1) + 1) * scale - (sampling.align_corners ? 0 : 0.5);
    Tensor rate = full_like(place, scale);
    const bool is_cubic = sampling.filter == GridSampling::kCubic;
    if (!is_cubic) place = bring_inside(place, &rate);
    const bool is_nearest = sampling.filter == GridSampling::kNearest;
    const Tensor offsets =
        arange(is_cubic ? -1 : 0, is_cubic ? 3 : 2 - is_nearest, place.options());
    Tensor at = as_constant(is_nearest ? place.round() : place.floor()) + offsets.unsqueeze(1);
    // A tap's weight falls with its distance, which grows with the place for those on the left.
    const Tensor side = 1 - 2 * (offsets.unsqueeze(1) > 0);
    weigh((place - at) * side);
    if (is_cubic) at = bring_inside(at, nullptr);
    const Tensor is_inside = (at >= 0) & (at < size_);
    pixels = where(is_inside, at, 0).to(kLong);
    weights = where(is_inside, weights, 0);
    slopes = where(is_inside, slopes * side * rate, 0);
  }

  Tensor pixels;
  Tensor weights;
  Tensor slopes;  // of the weights, by the coordinate

 private:
  void weigh(const Tensor& distance) {
    if (sampling_.filter != GridSampling::kCubic) {
      const int fall = sampling_.filter == GridSampling::kLinear ? 1 : 0;
      weights = 1 - distance * fall;
      slopes = full_like(distance, -fall);
      return;
    }
    const cpu::CubicPieces<double> pieces(-0.75);
    const auto coefficient = [&](size_t i) {
      const std::vector of_taps{pieces.outer[i], pieces.inner[i], pieces.inner[i], pieces.outer[i]};
      return tensor(of_taps, distance.options()).unsqueeze(1);
    };
    weights = coefficient(0);
    slopes = distance.new_zeros({});
    for (size_t i = 1; i < 4; ++i) {
      slopes = slopes * distance + weights;
      weights = weights * distance + coefficient(i);
    }
  }

  // `rate` is how fast the place moves with the coordinate. On an edge, it counts as 0.
  Tensor bring_inside(Tensor place, Tensor* rate) const {
    if (sampling_.outside == GridSampling::kZeros) return place;
    const double period = 2 * (sampling_.align_corners ? size_ - 1 : size_);
    if (sampling_.outside == GridSampling::kReflection && period > 0) {
      const double mirror = sampling_.align_corners ? 0 : -0.5;
      const Tensor phase = (place - mirror).remainder(period);
      const Tensor is_forward = phase <= period / 2;
      place = where(is_forward, phase, period - phase) + mirror;
      if (rate != nullptr) *rate = where(is_forward, *rate, -*rate);
    }
    const Tensor moves = (place > 0) & (place < size_ - 1);
    if (rate != nullptr) *rate = where(moves, *rate, 0);
    return where(moves, place, as_constant(place.clamp(0, size_ - 1)));
  }

  GridSampling sampling_;
  double size_;
};

// From a tensor [batch, taps, points] for each axis, one for every combination of their taps.
template <class Term, class Join>
Tensor crossed(int64_t axes, const Term& term, const Join& join) {
  Tensor all = term(0);
  for (int64_t axis = 1; axis < axes; ++axis) {
    all = join(all.unsqueeze(2), term(axis).unsqueeze(1), axis).flatten(1, 2);
  }
  return all;
}

struct SampleGrid {
  static constexpr PrimitiveTraits kTraits{.name = "grid_sample",
                                           .layout = LayoutPreference::kChannelsLast};
  GridSampling sampling;

  void run(Operands inputs, Operands outputs) const {
    cpu::sample_grid(sampling, inputs[0], inputs[1], outputs[0]);
  }

  static Kept kept(Places /*wanted*/) { return {.inputs = {0, 1}}; }

  void derive(Backward& pass) const {
    const Tensor input = pass.input(0);
    const ScalarType dtype = compute_type(input.scalar_type());
    const Tensor points = pass.input(1).to(dtype).flatten(1, -2);
    const int64_t axes = points.size(-1);
    std::vector<AxisTaps> taps;
    taps.reserve(axes);
    for (int64_t axis = 0; axis < axes; ++axis) {
      taps.emplace_back(sampling, points.select(-1, axes - 1 - axis), input.size(2 + axis));
    }
    const Tensor pixels = crossed(
        axes, [&](int64_t axis) { return taps[axis].pixels; },
        [&](const Tensor& outer, const Tensor& own, int64_t axis) {
          return outer * input.size(2 + axis) + own;
        });
    // Derived along one axis, or none.
    const auto weights = [&](int64_t along) {
      return crossed(
          axes,
          [&](int64_t axis) { return axis == along ? taps[axis].slopes : taps[axis].weights; },
          [](const Tensor& outer, const Tensor& own, int64_t /*axis*/) { return outer * own; });
    };
    const Tensor planes = input.to(dtype).flatten(2);
    const Tensor index = pixels.flatten(1).unsqueeze(1).expand({-1, input.size(1), -1});
    const Tensor gradient = pass.gradient().to(dtype).flatten(2).unsqueeze(2);
    pass.give_if_wanted(0, [&] {
      const Tensor shares = (gradient * weights(-1).unsqueeze(1)).flatten(2);
      return planes.new_zeros(planes.sizes()).scatter_add_(2, index, shares).view(input.sizes());
    });
    if (!pass.wants(1)) return;
    const Tensor of_weights =
        (planes.gather(2, index).unflatten(2, pixels.sizes().slice(1)) * gradient).sum(1);
    std::vector<Tensor> parts;
    parts.reserve(axes);
    for (int64_t axis = axes; axis-- > 0;) parts.push_back((of_weights * weights(axis)).sum(1));
    pass.give(1, stack(parts, -1).view(pass.input_shape(1).sizes));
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

OpList grids_ops() { return selected<kRows>(); }

}  // namespace taper
