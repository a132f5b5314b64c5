// Dropout of elements and of whole channels.
#include <cmath>

#include "core/check.h"
#include "ops/expression.h"
#include "ops/reductions.h"
#include "ops/row.h"
#include "taper/ops/random.h"

namespace taper {
namespace {

enum class Unit : uint8_t { kElement, kChannel };

Tensor draw_kept(const Tensor& self, Unit unit, double p) {
  expect_floating(self);
  Dims sizes = self.sizes();
  if (unit == Unit::kChannel) {
    TAPER_CHECK(self.dim() >= 2, "expected an input [batch, channels, ...], got ", self);
    std::fill(sizes.begin() + 2, sizes.end(), 1);
  }
  Tensor kept = unit == Unit::kChannel ? self.new_empty(sizes, kBool) : empty_like(self, kBool);
  return bernoulli_(kept, 1 - p);
}

// Keeps the mean.
Tensor rescale(const Tensor& self, const Tensor& kept, double p) {
  const double scale = p == 1 ? 0 : 1 / (1 - p);
  return fused([&](Value x, Value is_kept) { return x * is_kept * scale; }, self, kept);
}

// Drops to the lower limit of SELU, and keeps a mean of 0 and a variance of 1.
Tensor saturate(const Tensor& self, const Tensor& kept, double p) {
  if (p == 1) return self * 0;
  constexpr double kLimit = -1.7580993408473766;
  const double scale = 1 / std::sqrt((1 - p) * (1 + p * kLimit * kLimit));
  // A NaN that is dropped stays, as in `rescale`.
  return (where(kept, self, self * 0 + kLimit) - p * kLimit) * scale;
}

void check_probability(double p) {
  TAPER_CHECK(p >= 0 && p <= 1, "expected a probability from 0 to 1, got ", p);
}

bool drops(double p, bool train) {
  check_probability(p);
  return train && p > 0;
}

#define DROPOUT_ROWS(name) \
  op<name>("aten::" #name, "input, p, train"), op<name##_>("aten::" #name "_", "self!, p, train"),

constexpr std::array kRows{op<native_dropout>("aten::native_dropout", "input, p, train"),
                           TAPER_DROPOUT_OPS(DROPOUT_ROWS)};

}  // namespace

#define DEFINE_DROPOUT(name, unit, apply)                                     \
  Tensor name(const Tensor& self, double p, bool train) {                     \
    return drops(p, train) ? apply(self, draw_kept(self, unit, p), p) : self; \
  }                                                                           \
  Tensor& name##_(Tensor& self, double p, bool train) {                       \
    return drops(p, train) ? self.copy_(name(self, p, train)) : self;         \
  }
DEFINE_DROPOUT(dropout, Unit::kElement, rescale)
DEFINE_DROPOUT(feature_dropout, Unit::kChannel, rescale)
DEFINE_DROPOUT(alpha_dropout, Unit::kElement, saturate)
DEFINE_DROPOUT(feature_alpha_dropout, Unit::kChannel, saturate)

std::tuple<Tensor, Tensor> native_dropout(const Tensor& input, double p,
                                          std::optional<bool> train) {
  // PyTorch's empty mask has the input's dtype.
  if (input.numel() == 0) return {input, empty_like(input)};
  if (!train.value_or(true)) return {input.clone(), ones_like(input, kBool)};
  check_probability(p);
  const Tensor kept = draw_kept(input, Unit::kElement, p);
  return {rescale(input, kept, p), kept};
}

OpList dropout_ops() { return selected<kRows>(); }

}  // namespace taper
