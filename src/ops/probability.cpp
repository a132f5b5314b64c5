// The functions behind probability distributions. Those that lose digits on the way work in
// float64.
#include <cmath>
#include <numbers>

#include "core/check.h"
#include "core/dispatch.h"
#include "ops/formula.h"
#include "ops/own_derivative.h"
#include "ops/row.h"
#include "taper/ops/special.h"

namespace taper {
namespace {

using std::numbers::pi;
using std::numbers::sqrt2;

Tensor floating(const Tensor& self) { return self.is_floating_point() ? self : self * 1.0; }

using Unary = Tensor(const Tensor&);

// The slope is given, since the branches that a function does not take may not be finite.
Tensor widely(const Tensor& self, Unary* function, Unary* slope) {
  const Tensor x = floating(self);
  const Tensor wide = x.to(promoteTypes(x.dtype(), kDouble));
  return with_slope(wide, [&] { return function(wide); }, slope).to(x.dtype());
}

// The coefficients begin with the highest power's.
Tensor polynomial(const Tensor& x, ArrayRef<double> coefficients) {
  Tensor sum = x * coefficients[0] + coefficients[1];
  for (const double coefficient : coefficients.slice(2)) sum = sum * x + coefficient;
  return sum;
}

// Stirling's series needs large arguments, so the gamma function's recurrence first adds this much.
constexpr int kShift = 10;

// Subtracting keeps the sign of a zero, which picks the side of a pole.
Tensor steps_up_from(const Tensor& x) {
  return x.unsqueeze(-1) - arange(0, -kShift, -1, x.options());
}

// The sine and tangent of this are exact near the poles, which are the whole numbers up to 0.
Tensor angle_from_pole(const Tensor& x) { return (x - x.round()) * pi; }

Tensor log_gamma(const Tensor& x) {
  const Tensor positive = where(x < 0, 1 - x, x);
  const Tensor z = positive + kShift;
  const Tensor series =
      polynomial(z.pow(-2), {-691. / 360360, 1. / 1188, -1. / 1680, 1. / 1260, -1. / 360, 1. / 12});
  const Tensor direct = (z - 0.5) * z.log() - z + std::log(2 * pi) / 2 + series / z -
                        steps_up_from(positive).abs().log().sum(-1);
  const Tensor reflected = (pi / angle_from_pole(x).sin().abs()).log() - direct;
  return where(x.isinf(), INFINITY, where(x < 0, reflected, direct));
}

Tensor psi(const Tensor& x) {
  const Tensor positive = where(x < 0, 1 - x, x);
  const Tensor z = positive + kShift;
  const Tensor series =
      polynomial(z.pow(-2), {-691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12, 0});
  const Tensor direct = z.log() - 0.5 / z - series - steps_up_from(positive).reciprocal().sum(-1);
  const Tensor slope = angle_from_pole(x).tan();
  return where(x < 0, where(slope == 0, NAN, direct - pi / slope), direct);
}

Tensor zeta(double s, const Tensor& q) {
  return Formula(cpu::kernels::kZeta, Typing::kFloating, {s, q}).evaluate();
}

// As in PyTorch, the angle is rounded to the dtype, so that the poles below 0 are merely huge.
Tensor trigamma(const Tensor& x) {
  const Tensor wide = x.to(kDouble);
  const Tensor sine = (x.to(compute_type(x.dtype())) * pi).to(kDouble).sin();
  const Tensor reflected = (pi / sine).square() - zeta(2, 1 - wide);
  return where(x < 0.5, reflected, where(x == INFINITY, 0, zeta(2, wide)));
}

Tensor log_normal_density(const Tensor& x) { return (x.square() + std::log(2 * pi)) / -2; }

Tensor normal_cdf(const Tensor& x) { return (x / -sqrt2).erfc() / 2; }

Tensor log_normal_cdf(const Tensor& x) {
  // From here down erfc soon underflows, and its asymptotic series is exact.
  constexpr int kFarTail = -35;
  const Tensor series = polynomial(x.pow(-2), {-945, 105, -15, 3, -1, 1});
  const Tensor far = x.square() / -2 - (x * -std::sqrt(2 * pi)).log() + series.log();
  const Tensor tail = normal_cdf(-x.abs());
  return where(x < kFarTail, far, where(x < 0, tail.log(), tail.neg().log1p()));
}

Tensor normal_quantile(const Tensor& p) {
  const Tensor tail = minimum(p, 1 - p);
  // 2p - 1 loses a small p, so Newton's method goes on from there, in logarithms.
  Tensor x = where(tail < 1e-10, -(tail.log() * -2).sqrt(), erfinv(tail * 2 - 1) * sqrt2);
  for (int step = 0; step < 4; ++step) {
    const Tensor reached = log_normal_cdf(x);
    x = x - (reached - tail.log()) * (reached + x.square() / 2).exp() * std::sqrt(2 * pi);
  }
  return copysign(where(tail == 0, INFINITY, x), p - 0.5);
}

Tensor entropy_term(const Tensor& x) { return where(x < 0, -INFINITY, -xlogy(x, x)); }

constexpr std::array kRows{
    op<lgamma>("aten::lgamma", "self"),
    op<lgamma>("aten::special_gammaln", "self"),
    op<digamma>("aten::digamma", "self"),
    op<digamma>("aten::special_digamma", "self"),
    op<digamma>("aten::special_psi", "self"),
    op<special_ndtr>("aten::special_ndtr", "self"),
    op<special_log_ndtr>("aten::special_log_ndtr", "self"),
    op<special_ndtri>("aten::special_ndtri", "self"),
    op<special_entr>("aten::special_entr", "self"),
    op<polygamma>("aten::polygamma", "n, self"),
    op<polygamma>("aten::special_polygamma", "n, self"),
    op<mvlgamma>("aten::mvlgamma", "self, p"),
    op<mvlgamma>("aten::special_multigammaln", "self, p"),
};

}  // namespace

Tensor lgamma(const Tensor& self) { return widely(self, log_gamma, digamma); }

Tensor digamma(const Tensor& self) {
  return widely(self, psi, [](const Tensor& x) { return polygamma(1, x); });
}

Tensor polygamma(int64_t n, const Tensor& self) {
  TAPER_CHECK(n >= 0 && !self.is_complex(), "expected an n of at least 0 and real numbers, got ", n,
              " and ", self);
  if (n == 0) return digamma(self);
  const Tensor x = floating(self);
  const double factor = std::tgamma(double(n) + 1) * (n % 2 == 0 ? -1 : 1);
  const auto compute = [&] {
    return (n == 1 ? trigamma(x) : zeta(double(n) + 1, x.to(kDouble)) * factor).to(x.dtype());
  };
  return with_slope(x, compute, [n](const Tensor& at) { return polygamma(n + 1, at); });
}

Tensor mvlgamma(const Tensor& self, int64_t p) {
  TAPER_CHECK(p >= 1 && self.dtype() != kBool, "expected numbers and a p of at least 1, got ", self,
              " and ", p);
  const Tensor x = floating(self);
  const Tensor terms = lgamma(x.unsqueeze(-1) - arange(p, x.options()) / 2);
  return terms.sum(-1) + double(p) * double(p - 1) * std::log(pi) / 4;
}

Tensor special_ndtr(const Tensor& self) {
  return widely(self, normal_cdf, [](const Tensor& x) { return log_normal_density(x).exp(); });
}

Tensor special_log_ndtr(const Tensor& self) {
  return widely(self, log_normal_cdf, [](const Tensor& x) {
    return (log_normal_density(x) - special_log_ndtr(x)).exp();
  });
}

Tensor special_ndtri(const Tensor& self) {
  return widely(self, normal_quantile,
                [](const Tensor& p) { return (-log_normal_density(special_ndtri(p))).exp(); });
}

Tensor special_entr(const Tensor& self) {
  return widely(self, entropy_term, [](const Tensor& x) { return -1 - x.log(); });
}

OpList probability_ops() { return selected<kRows>(); }

}  // namespace taper
