// Rounding floating-point numbers to a grid of integers, as models trained for quantization do.
#include "taper/ops/fake_quantization.h"
#include "core/check.h"
#include "ops/own_derivative.h"
#include "ops/reductions.h"
#include "ops/row.h"

namespace taper {
namespace {

// The rounded values, and which of them lay within the grid.
using Pair = std::tuple<Tensor, Tensor>;

Pair snap(const Tensor& self, const Tensor& scale, const Tensor& zero_point, int64_t quant_min,
          int64_t quant_max, bool rounds_last = false) {
  expect_floating(self);
  TAPER_CHECK(quant_min <= quant_max, "expected a quant_min of at most ", quant_max, ", got ",
              quant_min);
  const Tensor wide = as_constant(self).to(promoteTypes(self.dtype(), kFloat));
  const Tensor steps = wide * scale.reciprocal();
  const Tensor level = rounds_last ? (steps + zero_point).round() : steps.round() + zero_point;
  // PyTorch takes the lowest level for NaN.
  const Tensor held = where(level >= quant_min, level.clamp_max(quant_max), quant_min);
  const Tensor is_within = held == level;
  const auto compute = [&] { return ((held - zero_point) * scale).to(self.dtype()); };
  // Training treats the rounding as if it were not there.
  const auto rule = [](Backward& pass) { pass.give(0, pass.gradient() * pass.input(1)); };
  return {with_derivative({self, is_within}, {.inputs = {1}}, compute, rule), is_within};
}

Pair by_numbers(const Tensor& self, double scale, int64_t zero_point, int64_t quant_min,
                int64_t quant_max) {
  return snap(self, self.new_full({}, scale, kFloat), self.new_full({}, zero_point, kFloat),
              quant_min, quant_max);
}

Pair by_tensors(const Tensor& self, const Tensor& scale, const Tensor& zero_point,
                int64_t quant_min, int64_t quant_max) {
  return snap(self, scale.reshape({}), zero_point.reshape({}), quant_min, quant_max);
}

Pair by_channel(const Tensor& self, const Tensor& scale, const Tensor& zero_point, int64_t axis,
                int64_t quant_min, int64_t quant_max) {
  TAPER_CHECK(axis >= 0 && axis < self.dim(), "expected an axis of ", self, ", got ", axis);
  Dims sizes(self.dim(), 1);
  sizes[axis] = self.size(axis);
  return snap(self, scale.reshape(sizes), zero_point.reshape(sizes), quant_min, quant_max,
              /*rounds_last=*/zero_point.is_floating_point());
}

template <auto Function>
struct WithoutMask;

template <class... Arguments, Pair (*Function)(Arguments...)>
struct WithoutMask<Function> {
  static Tensor call(Arguments... arguments) { return std::get<0>(Function(arguments...)); }
};

#define TENSOR_NAMES "self, scale, zero_point, quant_min, quant_max"
#define CHANNEL_NAMES "self, scale, zero_point, axis, quant_min, quant_max"

constexpr std::array kRows{
    op<WithoutMask<by_numbers>::call>("aten::fake_quantize_per_tensor_affine", TENSOR_NAMES),
    op<WithoutMask<by_tensors>::call>("aten::fake_quantize_per_tensor_affine.tensor_qparams",
                                      TENSOR_NAMES),
    op<WithoutMask<by_channel>::call>("aten::fake_quantize_per_channel_affine", CHANNEL_NAMES),
    op<by_numbers>("aten::fake_quantize_per_tensor_affine_cachemask", TENSOR_NAMES),
    op<by_channel>("aten::fake_quantize_per_channel_affine_cachemask", CHANNEL_NAMES),
};

}  // namespace

Tensor fake_quantize_per_tensor_affine(const Tensor& self, double scale, int64_t zero_point,
                                       int64_t quant_min, int64_t quant_max) {
  return std::get<0>(by_numbers(self, scale, zero_point, quant_min, quant_max));
}

Tensor fake_quantize_per_tensor_affine(const Tensor& self, const Tensor& scale,
                                       const Tensor& zero_point, int64_t quant_min,
                                       int64_t quant_max) {
  return std::get<0>(by_tensors(self, scale, zero_point, quant_min, quant_max));
}

Tensor fake_quantize_per_channel_affine(const Tensor& self, const Tensor& scale,
                                        const Tensor& zero_point, int64_t axis, int64_t quant_min,
                                        int64_t quant_max) {
  return std::get<0>(by_channel(self, scale, zero_point, axis, quant_min, quant_max));
}

OpList fake_quantization_ops() { return selected<kRows>(); }

}  // namespace taper
