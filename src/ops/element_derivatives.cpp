// The derivative of each elementwise kernel, and so of any chain of them. That is a chain too, and
// the operands that it reads are the ones to keep.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/check.h"
#include "ops/expression.h"
#include "ops/primitives.h"

namespace taper {
namespace {

using namespace cpu::kernels;
using std::numbers::inv_sqrtpi, std::numbers::ln10, std::numbers::ln2, std::numbers::sqrt2;
using Source = cpu::Chain::Source;

// A step y = f(a, b, c) with the parameters p, and the gradient g of y.
struct At {
  Value g, a, b, c, y;
  std::array<double, 2> p;
};

// The gradient of one argument. A number stands for zero.
using Partial = Value (*)(const At&);

struct Rule {
  const cpu::ElementKernel* kernel;
  std::array<Partial, cpu::kMostArguments> partials;  // null where taper has none
};

Value of(const cpu::ElementKernel& kernel, Value x) { return apply(kernel, {x}); }
Value flat(const At& /*at*/) { return 0; }

Value gelu_slope(Value x) {
  return 0.5 * (1 + of(kErf, x * (1 / sqrt2))) + x * of(kExp, x * x * -0.5) * (inv_sqrtpi / sqrt2);
}

Value gelu_tanh_slope(Value x) {
  constexpr double kScale = sqrt2 * inv_sqrtpi;
  constexpr double kCubic = 0.044715;
  const Value square = x * x;
  const Value t = of(kTanh, x * (kScale + kScale * kCubic * square));
  return 0.5 * (1 + t + x * (1 - t * t) * (kScale + 3 * kScale * kCubic * square));
}

Value silu_slope(Value x) {
  const Value gate = of(kSigmoid, x);
  return gate * (1 + x * (1 - gate));
}

Value mish_slope(Value x) {
  const Value t = of(kTanh, of(kLog1p, of(kExp, x)));
  return t + x * of(kSigmoid, x) * (1 - t * t);
}

Value over_square_distance(const At& s, Value numerator) {
  const Value square = s.a * s.a + s.b * s.b;
  return choose(square == 0, 0, s.g * numerator / square);
}

// From the shares at a and a + 1, on the side where they are small and so do not cancel.
Value gamma_density(Value a, Value x) {
  const Value step = choose(x < a, apply(kLowerGamma, {a, x}) - apply(kLowerGamma, {a + 1, x}),
                            apply(kUpperGamma, {a + 1, x}) - apply(kUpperGamma, {a, x}));
  return choose(x == 0, apply(kPower, {x, a - 1}), step * a / x);
}

Value scaled_bessel_slope(const At& s) {
  const Value other = apply(kScaledBesselI, {s.a}, {1 - s.p[0]});
  const Value slope = other - of(kSign, s.a) * s.y;
  return s.p[0] == 0 ? slope : slope - choose(s.a, s.y / choose(s.a, s.a, 1), 0.5);
}

// Equal arguments share the gradient.
Value unless_beaten(const At& s, Value is_beaten) {
  return choose(is_beaten, 0, choose(s.a == s.b, s.g * 0.5, s.g));
}

// Relu reads its result, so that its input need not be kept.
Value inside_open_clamp(const At& s) {
  if (s.p[0] == 0 && s.p[1] == HUGE_VAL) return choose(s.y <= 0, 0, s.g);
  return choose((s.a <= s.p[0]) | (s.a >= s.p[1]), 0, s.g);
}

#define D(...) [](const At& s) -> Value { return __VA_ARGS__; }

// clang-format off
constexpr Rule kRules[]{
    {&kAdd, {D(s.g), D(s.g)}},
    {&kMultiply, {D(s.g * s.b), D(s.g * s.a)}},
    {&kSubtract, {D(s.g), D(-s.g)}},
    {&kDivide, {D(s.g / s.b), D(-s.g * (s.a / s.b / s.b))}},
    {&kOpenClamp, {inside_open_clamp}},
    {&kSigmoid, {D(s.g * (1 - s.y) * s.y)}},
    {&kTanh, {D(s.g * (1 - s.y * s.y))}},
    {&kWhere, {flat, D(choose(s.a, s.g, 0)), D(choose(s.a, 0, s.g))}},
    {&kPower, {D(choose(s.b == 0, 0, s.g * (s.b * apply(kPower, {s.a, s.b - 1})))),
               D(s.g * choose((s.a == 0) & (s.b >= 0), 0, s.y * of(kLog, s.a)))}},
    {&kMaximum, {D(unless_beaten(s, s.a < s.b)), D(unless_beaten(s, s.a > s.b))}},
    {&kMinimum, {D(unless_beaten(s, s.a > s.b)), D(unless_beaten(s, s.a < s.b))}},
    {&kRaise, {D(choose(s.a >= s.b, s.g, 0)), D(choose(s.a < s.b, s.g, 0))}},
    {&kLower, {D(choose(s.a <= s.b, s.g, 0)), D(choose(s.a > s.b, s.g, 0))}},
    {&kClamp, {D(choose((s.a >= s.p[0]) & (s.a <= s.p[1]), s.g, 0))}},
    {&kRemainder, {D(s.g), D(-s.g * apply(kDivideFloor, {s.a, s.b}))}},
    {&kFmod, {D(s.g), D(-s.g * apply(kDivideTrunc, {s.a, s.b}))}},
    {&kAtan2, {D(over_square_distance(s, s.b)), D(over_square_distance(s, -s.a))}},
    {&kHypot, {D(s.g * (s.a / s.y)), D(s.g * (s.b / s.y))}},
    {&kCopysign, {D(s.g * choose(s.a == 0, 0, s.y / s.a)), flat}},
    {&kLogAddExp, {D(s.g * of(kSigmoid, s.a - s.b)), D(s.g * of(kSigmoid, s.b - s.a))}},
    {&kLerp, {D(s.g * (1 - s.c)), D(s.g * s.c), D(s.g * (s.b - s.a))}},
    {&kZeta, {nullptr, D(s.g * -s.a * apply(kZeta, {s.a + 1, s.b}))}},
    {&kLowerGamma, {nullptr, D(s.g * gamma_density(s.a, s.b))}},
    {&kUpperGamma, {nullptr, D(-s.g * gamma_density(s.a, s.b))}},
    {&kScaledBesselI, {D(s.g * scaled_bessel_slope(s))}},

    {&kNegate, {D(-s.g)}},
    {&kAbs, {D(s.g * of(kSign, s.a))}},
    {&kReciprocal, {D(-s.g * (s.y * s.y))}},
    {&kSqrt, {D(s.g / (2 * s.y))}},
    {&kRsqrt, {D(-0.5 * s.g * (s.y * s.y * s.y))}},
    {&kPowerHalf, {D(s.g * (0.5 * of(kRsqrt, s.a)))}},
    {&kPowerMinusHalf, {D(s.g * (-0.5 * of(kRsqrt, s.a) / s.a))}},
    {&kPowerMinusOne, {D(-s.g / (s.a * s.a))}},
    {&kErf, {D(s.g * of(kExp, -(s.a * s.a)) * (2 * inv_sqrtpi))}},
    {&kErfc, {D(s.g * of(kExp, -(s.a * s.a)) * (-2 * inv_sqrtpi))}},
    {&kErfinv, {D(s.g * of(kExp, s.y * s.y) * (0.5 / inv_sqrtpi))}},
    {&kExp, {D(s.g * s.y)}},
    {&kExp2, {D(s.g * s.y * ln2)}},
    {&kExpm1, {D(s.g * (s.y + 1))}},
    {&kLog, {D(s.g / s.a)}},
    {&kLog2, {D(s.g / (s.a * ln2))}},
    {&kLog10, {D(s.g / (s.a * ln10))}},
    {&kLog1p, {D(s.g / (s.a + 1))}},
    {&kSin, {D(s.g * of(kCos, s.a))}},
    {&kCos, {D(s.g * -of(kSin, s.a))}},
    {&kTan, {D(s.g * (1 + s.y * s.y))}},
    {&kAsin, {D(s.g * of(kRsqrt, 1 - s.a * s.a))}},
    {&kAcos, {D(s.g * -of(kRsqrt, 1 - s.a * s.a))}},
    {&kAtan, {D(s.g / (s.a * s.a + 1))}},
    {&kSinh, {D(s.g * of(kCosh, s.a))}},
    {&kCosh, {D(s.g * of(kSinh, s.a))}},
    {&kAsinh, {D(s.g * of(kRsqrt, s.a * s.a + 1))}},
    {&kAcosh, {D(s.g * of(kRsqrt, s.a * s.a - 1))}},
    {&kAtanh, {D(s.g / (1 - s.a * s.a))}},

    {&kLogSigmoid, {D(s.g * of(kSigmoid, -s.a))}},
    {&kSilu, {D(s.g * silu_slope(s.a))}},
    {&kGelu, {D(s.g * gelu_slope(s.a))}},
    {&kGeluTanh, {D(s.g * gelu_tanh_slope(s.a))}},
    {&kMish, {D(s.g * mish_slope(s.a))}},
    {&kHardsigmoid, {D(choose((s.a > -3) & (s.a < 3), s.g / 6, 0))}},
    {&kHardswish, {D(choose(s.a <= -3, 0, choose(s.a < 3, s.g * (s.a / 3 + 0.5), s.g)))}},
    {&kPrelu, {D(choose(s.a > 0, s.g, s.g * s.b)), D(choose(s.a > 0, 0, s.g * s.a))}},
    {&kLeakyRelu, {D(choose(s.a > 0, s.g, s.g * s.p[0]))}},
    {&kElu, {D(choose(s.a <= 0, s.g * (s.p[0] * s.p[1]) * of(kExp, s.a * s.p[1]), s.g))}},
    {&kSoftplus, {D(choose(s.a * s.p[0] > s.p[1], s.g, s.g * of(kSigmoid, s.a * s.p[0])))}},

    {&kSign, {flat}}, {&kFloor, {flat}}, {&kCeil, {flat}}, {&kRound, {flat}}, {&kTrunc, {flat}},
    {&kDivideTrunc, {flat, flat}}, {&kDivideFloor, {flat, flat}},
    {&kEqual, {flat, flat}}, {&kNotEqual, {flat, flat}},
    {&kLess, {flat, flat}}, {&kLessEqual, {flat, flat}},
    {&kLogicalAnd, {flat, flat}}, {&kLogicalOr, {flat, flat}}, {&kLogicalXor, {flat, flat}},
};
// clang-format on

#undef D

// The gradient of one input of a chain. Its own inputs are the chain's, then these two.
class ChainGradient {
 public:
  static constexpr size_t kGradient = SIZE_MAX;
  static constexpr size_t kOutput = SIZE_MAX - 1;

  ChainGradient(const cpu::Chain& chain, size_t input) : expression_(chain), chain_(chain) {
    const Source last =
        chain.steps.empty() ? Source() : Source{Source::kStep, chain.steps.size() - 1};
    if (!depends(last, input)) return;
    const Value value = flow(last, expression_.input(kGradient), input);
    if (value.expression != nullptr) derivative = expression_.chain_for(value, used);
  }

  cpu::Chain derivative;
  Expression::Inputs used;  // empty if the gradient is zero
  const cpu::ElementKernel* missing = nullptr;

 private:
  bool depends(Source source, size_t input) const {
    if (source.kind != Source::kStep) return source.kind == Source::kInput && source.index == input;
    const cpu::Chain::Step& step = chain_.steps[source.index];
    return std::any_of(step.arguments.begin(), step.arguments.begin() + step.kernel->arity,
                       [&](Source argument) { return depends(argument, input); });
  }

  // What reaches the input, of the gradient of `source`. Chains that ops launch are short, so this
  // follows each path by itself.
  Value flow(Source source, Value gradient, size_t input) {
    if (source.kind == Source::kInput) return gradient;
    const cpu::Chain::Step& step = chain_.steps[source.index];
    const auto argument = [&](size_t i) { return Value(expression_, step.arguments[i]); };
    // PyTorch keeps the inputs of what is several steps here, and not their result.
    const Value result =
        chain_.steps.size() == 1 ? expression_.input(kOutput) : Value(expression_, source);
    const At at{gradient, argument(0), argument(1), argument(2), result, step.parameters};
    const Rule* rule = std::ranges::find(kRules, step.kernel, &Rule::kernel);
    Value total;
    for (size_t i = 0; i < step.kernel->arity; ++i) {
      if (!depends(step.arguments[i], input)) continue;
      if (rule == std::end(kRules) || rule->partials[i] == nullptr) {
        missing = step.kernel;
        continue;
      }
      Value part = rule->partials[i](at);
      if (part.expression != nullptr) part = flow(step.arguments[i], part, input);
      if (part.expression != nullptr) total = total.expression != nullptr ? total + part : part;
    }
    return total;
  }

  Expression expression_;
  const cpu::Chain& chain_;
};

Kept read_by_gradients(const cpu::Chain& chain, Places wanted) {
  Kept result;
  for (size_t input = 0; input < wanted.end(); ++input) {
    if (!wanted.has(input)) continue;
    for (const size_t used : ChainGradient(chain, input).used) {
      if (used == ChainGradient::kOutput) result.outputs.add(0);
      if (used < ChainGradient::kOutput) result.inputs.add(used);
    }
  }
  return result;
}

// What the gradient of one argument reads, where input i is argument i and there are no parameters.
// Most chains are one such step, and deriving it each time would cost as much as a small op does.
const Kept& read_by_partial(const Rule& rule, size_t argument) {
  static const auto table = [] {
    std::array<std::array<Kept, cpu::kMostArguments>, std::size(kRules)> rows;
    const auto input = [](size_t index) { return Source{Source::kInput, index}; };
    for (size_t row = 0; row < rows.size(); ++row) {
      cpu::Chain chain;
      chain.add_step(*kRules[row].kernel, std::array<size_t, 3>{0, 1, 2}, input, {});
      for (size_t i = 0; i < cpu::kMostArguments; ++i) rows[row][i] = read_by_gradients(chain, {i});
    }
    return rows;
  }();
  return table[&rule - kRules][argument];
}

}  // namespace

Kept Elementwise::kept(Places wanted) const {
  if (chain.steps.size() != 1) return read_by_gradients(chain, wanted);
  const cpu::Chain::Step& step = chain.steps[0];
  const Rule* const rule = std::ranges::find(kRules, step.kernel, &Rule::kernel);
  if (rule == std::end(kRules) || step.parameters != std::array<double, 2>{}) {
    return read_by_gradients(chain, wanted);
  }
  Kept result;
  const auto arguments = ArrayRef<Source>(step.arguments).slice(0, step.kernel->arity);
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].kind != Source::kInput || !wanted.has(arguments[i].index)) continue;
    const Kept& read = read_by_partial(*rule, i);
    if (!read.outputs.empty()) result.outputs.add(0);
    for (size_t other = 0; other < arguments.size(); ++other) {
      if (read.inputs.has(other) && arguments[other].kind == Source::kInput) {
        result.inputs.add(arguments[other].index);
      }
    }
  }
  return result;
}

void Elementwise::derive(Backward& pass) const {
  for (size_t input = 0; input < pass.input_count(); ++input) {
    if (!pass.wants(input)) continue;
    ChainGradient gradient(chain, input);
    TAPER_CHECK(gradient.missing == nullptr, "taper has no derivative for ",
                gradient.missing->name);
    if (gradient.used.empty()) {
      pass.give_zeros(input);
    } else if (gradient.derivative.steps.empty()) {
      pass.give(input, pass.gradient());
    } else {
      std::vector<Tensor> operands;
      operands.reserve(gradient.used.size());
      for (const size_t used : gradient.used) {
        if (used == ChainGradient::kGradient) {
          operands.push_back(pass.gradient());
        } else {
          operands.push_back(used == ChainGradient::kOutput ? pass.output(0) : pass.input(used));
        }
      }
      pass.give(input, evaluate(std::move(gradient.derivative), std::move(operands),
                                pass.input_shape(input).options.dtype()));
    }
  }
}

}  // namespace taper
