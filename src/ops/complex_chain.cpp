#include "ops/complex_chain.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "backends/cpu/element_kernels.h"
#include "core/check.h"
#include "core/tensor_impl.h"
#include "ops/geometry.h"
#include "ops/op_list.h"
#include "ops/own_derivative.h"
#include "taper/ops/complex.h"
#include "taper/ops/special.h"

namespace taper {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The result of a step that gives a real number or a bool has no `y`.
struct Parts {
  Tensor x;
  Tensor y;
};

using Arguments = const std::array<Parts, cpu::kMostArguments>&;

Parts as_complex(const Tensor& x, ScalarType part_dtype) {
  return {x.to(part_dtype), scalar_tensor(0, part_dtype)};
}

Parts choose(const Tensor& condition, const Parts& a, const Parts& b) {
  return {where(condition, a.x, b.x), where(condition, a.y, b.y)};
}

Parts product(const Parts& a, const Parts& b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

// Smith's method: dividing through by the divisor's larger part avoids squares, which overflow.
Parts quotient(const Parts& a, const Parts& b) {
  const Tensor is_wide = ge(abs(b.x), abs(b.y));
  // Turning both numbers by a right angle makes the real part the larger.
  const Parts top = choose(is_wide, a, {a.y, -a.x});
  const Parts bottom = choose(is_wide, b, {b.y, -b.x});
  const Tensor ratio = bottom.y / bottom.x;
  const Tensor scale = bottom.x + bottom.y * ratio;
  return choose(logical_and(eq(b.x, 0), eq(b.y, 0)), {a.x / 0, a.y / 0},
                {(top.x + top.y * ratio) / scale, (top.y - top.x * ratio) / scale});
}

Parts inverse(const Parts& z) {
  return quotient(as_complex(scalar_tensor(1, z.x.dtype()), z.x.dtype()), z);
}

Tensor magnitude(const Parts& z) { return hypot(z.x, z.y); }

Parts exponential(const Parts& z) {
  const Tensor length = exp(z.x);
  const Tensor vanishes = eq(z.x, -kInfinity);
  return {where(vanishes, 0, length * cos(z.y)),
          where(logical_or(vanishes, eq(z.y, 0)), 0, length * sin(z.y))};
}

Parts logarithm(const Parts& z) { return {log(magnitude(z)), atan2(z.y, z.x)}; }

Parts root(const Parts& z) {
  const Tensor height = abs(z.y);
  const Tensor is_tall = eq(height, kInfinity);
  const Tensor larger = where(is_tall, kInfinity, sqrt(abs(z.x) * 0.5 + magnitude(z) * 0.5));
  const Tensor smaller = where(logical_or(is_tall, eq(larger, 0)), height, height / (larger * 2));
  const Parts upper = choose(ge(z.x, 0), {larger, smaller}, {smaller, larger});
  // The sign of a zero picks the side of the cut along the negative axis.
  const Tensor is_lower = logical_or(lt(z.y, 0), lt(reciprocal(z.y), 0));
  return {upper.x, where(is_lower, -upper.y, upper.y)};
}

// From functions that the other forms use, since they are linked together. It does not overflow.
Parts hyperbolic_tangent(const Parts& z) {
  const Tensor exponent = abs(z.x) * -2;
  const Tensor decay = exp(exponent);
  // Near 0, dividing by the logarithm cancels the rounding of the exponential.
  const Tensor near = where(eq(decay, 1), -exponent, (1 - decay) * (exponent / log(decay)));
  const Tensor rise = where(lt(exponent, -1), 1 - decay, near);
  const Tensor angle = where(eq(exponent, -kInfinity), 0, z.y);
  const Tensor divisor = rise * rise + decay * 4 * cos(angle) * cos(angle);
  return {where(lt(z.x, 0), -rise, rise) * (decay + 1) / divisor,
          where(eq(z.y, 0), z.y, decay * 4 * sin(angle) * cos(angle) / divisor)};
}

Parts converted(const Parts& z, ScalarType dtype) { return {z.x.to(dtype), z.y.to(dtype)}; }

// In float64, because the exponential magnifies the rounding of its argument.
Parts power(const Parts& base, const Parts& exponent) {
  const Parts scaled = product(converted(exponent, kDouble), logarithm(converted(base, kDouble)));
  const Parts general = converted(exponential(scaled), base.x.dtype());
  const Tensor is_zeroth = logical_and(eq(exponent.x, 0), eq(exponent.y, 0));
  return {where(is_zeroth, 1, general.x), where(is_zeroth, 0, general.y)};
}

Tensor differ(const Parts& a, const Parts& b) { return logical_or(ne(a.x, b.x), ne(a.y, b.y)); }

Parts times(const Parts& z, double factor) { return {z.x * factor, z.y * factor}; }
Parts unless(const Tensor& vanishes, const Parts& z) {
  return {where(vanishes, 0, z.x), where(vanishes, 0, z.y)};
}
Tensor is_zero(const Parts& z) { return logical_and(eq(z.x, 0), eq(z.y, 0)); }

// Slopes call other functions through this, so that they have slopes in turn.
Parts form_named(std::string_view kernel, const Parts& first, const Parts& second = {});

Parts power_slope(Arguments z, const Parts& result, size_t argument) {
  if (argument == 0)
    return unless(is_zero(z[1]), product(z[1], form_named("power", z[0], {z[1].x - 1, z[1].y})));
  const Tensor is_flat = is_zero(z[0]) & (z[1].x >= 0) & (z[1].y == 0);
  return unless(is_flat, product(result, form_named("log", z[0])));
}

// Its gradient at 0 is 0, unlike that of hypot.
Tensor absolute(const Parts& z) {
  const auto rule = [](Backward& pass) {
    const Tensor length = pass.output(0);
    const Tensor divisor = length.masked_fill(length == 0, 1);
    for (const size_t part : {0, 1}) {
      pass.give_if_wanted(part, [&] { return pass.gradient() * (pass.input(part) / divisor); });
    }
  };
  return with_derivative(
      {z.x, z.y}, {.inputs = {0, 1}, .outputs = {0}}, [&] { return magnitude(z); }, rule);
}

#define SLOPE(...)                                                                               \
  []([[maybe_unused]] Arguments z, [[maybe_unused]] const Parts& y, [[maybe_unused]] size_t i) { \
    return __VA_ARGS__;                                                                          \
  }

struct Form {
  std::string_view kernel;  // its address would link it into every build
  Parts (*apply)(Arguments);
  // The derivative by an argument, where that of the real ops would suffer from a branch not taken.
  Parts (*slope)(Arguments, const Parts& result, size_t argument) = nullptr;
};

constexpr std::array<Form, 10> kArithmetic{{
    {"add", [](Arguments z) { return Parts{z[0].x + z[1].x, z[0].y + z[1].y}; }},
    {"subtract", [](Arguments z) { return Parts{z[0].x - z[1].x, z[0].y - z[1].y}; }},
    {"negate", [](Arguments z) { return Parts{-z[0].x, -z[0].y}; }},
    {"multiply", [](Arguments z) { return product(z[0], z[1]); }},
    {"divide", [](Arguments z) { return quotient(z[0], z[1]); },
     SLOPE(i == 0 ? form_named("reciprocal", z[1]) : times(form_named("divide", y, z[1]), -1))},
    {"reciprocal", [](Arguments z) { return inverse(z[0]); }, SLOPE(times(product(y, y), -1))},
    {"abs", [](Arguments z) { return Parts{absolute(z[0])}; }},
    {"equal", [](Arguments z) { return Parts{logical_not(differ(z[0], z[1]))}; }},
    {"not_equal", [](Arguments z) { return Parts{differ(z[0], z[1])}; }},
    {"where", [](Arguments z) { return choose(ne(z[0].x, 0), z[1], z[2]); }},
}};

constexpr std::array<Form, 6> kFunctions{{
    {"exp", [](Arguments z) { return exponential(z[0]); }, SLOPE(y)},
    {"log", [](Arguments z) { return logarithm(z[0]); }, SLOPE(form_named("reciprocal", z[0]))},
    {"sqrt", [](Arguments z) { return root(z[0]); }, SLOPE(form_named("reciprocal", times(y, 2)))},
    {"rsqrt", [](Arguments z) { return inverse(root(z[0])); },
     SLOPE(times(product(y, product(y, y)), -0.5))},
    {"tanh", [](Arguments z) { return hyperbolic_tangent(z[0]); },
     SLOPE(Parts{1 - y.x * y.x + y.y * y.y, y.x* y.y * -2})},
    {"power", [](Arguments z) { return power(z[0], z[1]); }, power_slope},
}};

#undef SLOPE

// They bring a dozen real kernels with them, which a build from an op list may have no use for.
constexpr bool kHasFunctions = std::ranges::any_of(
    std::array{"aten::complex", "aten::view_as_complex", "aten::polar", "aten::exp", "aten::log",
               "aten::sqrt", "aten::rsqrt", "aten::tanh", "aten::pow", "aten::square"},
    is_selected);

const Form* find_form(std::string_view kernel) {
  for (const Form& form : kArithmetic) {
    if (form.kernel == kernel) return &form;
  }
  if constexpr (kHasFunctions) {
    for (const Form& form : kFunctions) {
      if (form.kernel == kernel) return &form;
    }
  }
  return nullptr;
}

// A form with a slope. The inputs are the parts of two arguments, and the outputs the result's.
struct Holomorphic {
  static constexpr PrimitiveTraits kTraits{.name = "complex function"};
  const Form* form;

  static Kept kept(Places /*wanted*/) { return {.inputs = Places::from(0), .outputs = {0, 1}}; }

  void derive(Backward& pass) const {
    const std::array<Parts, cpu::kMostArguments> arguments{
        {{pass.input(0), pass.input(1)}, {pass.input(2), pass.input(3)}}};
    for (const size_t i : {0, 1}) {
      if (!pass.wants(2 * i) && !pass.wants(2 * i + 1)) continue;
      const Parts slope = form->slope(arguments, {pass.output(0), pass.output(1)}, i);
      const Parts gradient =
          product({pass.gradient_or_zeros(0), pass.gradient_or_zeros(1)}, {slope.x, -slope.y});
      if (pass.wants(2 * i)) pass.give(2 * i, gradient.x);
      if (pass.wants(2 * i + 1)) pass.give(2 * i + 1, gradient.y);
    }
  }
};

Parts apply_form(const Form& form, Arguments z) {
  if (form.slope == nullptr) return form.apply(z);
  const auto [x, y] = as_one_step(Holomorphic{&form}, {z[0].x, z[0].y, z[1].x, z[1].y}, [&] {
    const Parts result = form.apply(z);
    return std::array{result.x, result.y};
  });
  return {x, y};
}

Parts form_named(std::string_view kernel, const Parts& first, const Parts& second) {
  return apply_form(*find_form(kernel), {first, second});
}

const Form& form_of(const cpu::ElementKernel& kernel, ScalarType dtype) {
  const Form* const form = find_form(kernel.name);
  TAPER_CHECK(form != nullptr, "expected real numbers, got ", dtype,
              "; apply the op to their parts",
              kHasFunctions ? "" : ", or add aten::complex to the op list");
  return *form;
}

class Evaluation {
 public:
  Evaluation(const cpu::Chain& chain, TensorList inputs, ScalarType dtype)
      : chain_(chain), inputs_(inputs), dtype_(dtype), part_dtype_(toRealValueType(dtype)) {}

  Parts run() {
    results_.reserve(chain_.steps.size());
    for (const cpu::Chain::Step& step : chain_.steps) {
      std::array<Parts, cpu::kMostArguments> arguments;
      for (size_t i = 0; i < step.kernel->arity; ++i) arguments[i] = read(step.arguments[i]);
      results_.push_back(apply_form(form_of(*step.kernel, dtype_), arguments));
    }
    return results_.back();
  }

 private:
  Parts read(cpu::Chain::Source source) const {
    if (source.kind == cpu::Chain::Source::kConstant) {
      return as_complex(scalar_tensor(chain_.constants[source.index], part_dtype_), part_dtype_);
    }
    if (source.kind == cpu::Chain::Source::kStep) {
      const Parts& result = results_[source.index];
      return result.y.defined() ? result : as_complex(result.x, part_dtype_);
    }
    // The result may be written into this input, whose parts a derivative keeps.
    const Tensor input =
        Tracker::of(inputs_) != nullptr ? inputs_[source.index].clone() : inputs_[source.index];
    if (!input.is_complex()) return as_complex(input, part_dtype_);
    return converted({real(input), imag(input)}, part_dtype_);
  }

  const cpu::Chain& chain_;
  TensorList inputs_;
  ScalarType dtype_;
  ScalarType part_dtype_;
  std::vector<Parts> results_;
};

}  // namespace

Tensor run_complex_chain(const cpu::Chain& chain, TensorList inputs, ScalarType dtype,
                         IntArrayRef sizes, IntArrayRef strides) {
  // A formula has no steps when it takes every number that is not floating-point for an integer.
  TAPER_CHECK(!chain.steps.empty(), "expected real numbers, got ", dtype);
  const Parts parts = Evaluation(chain, inputs, dtype).run();
  const TensorOptions options =
      TensorOptions(parts.y.defined() ? dtype : parts.x.dtype()).device(elementwise_device(inputs));
  Tensor result = new_tensor(sizes, strides, options);
  if (!parts.y.defined()) return result.copy_(parts.x);
  real(result).copy_(parts.x);
  imag(result).copy_(parts.y);
  return result;
}

}  // namespace taper
