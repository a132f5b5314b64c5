// Python's arithmetic on bools, integers and floats. Integers have 64 bits, and wrap.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "program/builtins/builtins.h"

namespace taper::program {
namespace {

using A = Arguments;

bool are_numbers(A a) { return std::ranges::all_of(a, &IValue::isScalar); }
bool any_is_real(A a) { return std::ranges::any_of(a, &IValue::isDouble); }
double real(const IValue& value) { return value.toScalar().toDouble(); }
int64_t integer(const IValue& value) { return value.toScalar().toLong(); }

template <class Operation>
Outcome wrapping(A a) {
  if (!are_numbers(a)) return std::nullopt;
  if (any_is_real(a)) return Operation()(real(a[0]), real(a[1]));
  return static_cast<int64_t>(Operation()(uint64_t(integer(a[0])), uint64_t(integer(a[1]))));
}

template <class Comparison>
Outcome compare(A a) {
  if (a[0].isString() && a[1].isString())
    return Comparison()(a[0].toStringRef(), a[1].toStringRef());
  if (!are_numbers(a)) return std::nullopt;
  return any_is_real(a) ? Comparison()(real(a[0]), real(a[1]))
                        : Comparison()(integer(a[0]), integer(a[1]));
}

template <class Operation>
Outcome bitwise(A a) {
  if (!are_numbers(a) || any_is_real(a)) return std::nullopt;
  const int64_t bits = Operation()(integer(a[0]), integer(a[1]));
  return a[0].isBool() && a[1].isBool() ? IValue(bits != 0) : IValue(bits);
}

Outcome shift(A a, bool left) {
  if (!are_numbers(a)) return std::nullopt;
  const int64_t by = a[1].toInt();
  TAPER_CHECK(by >= 0 && by < 64, "expected a shift from 0 to 63, got ", by);
  return left ? a[0].toInt() << by : a[0].toInt() >> by;
}

int64_t floor_quotient(int64_t a, int64_t b) {
  TAPER_CHECK(b != 0, "division by zero");
  if (b == -1) return static_cast<int64_t>(-static_cast<uint64_t>(a));
  return a / b - int64_t{a % b != 0 && (a < 0) != (b < 0)};
}

Outcome floor_divide(A a) {
  if (!are_numbers(a)) return std::nullopt;
  if (any_is_real(a)) return std::floor(real(a[0]) / real(a[1]));
  return floor_quotient(integer(a[0]), integer(a[1]));
}

// It has the sign of the divisor.
Outcome remainder(A a) {
  if (!are_numbers(a)) return std::nullopt;
  if (any_is_real(a)) {
    const double rest = std::fmod(real(a[0]), real(a[1]));
    return rest != 0 && (rest < 0) != (real(a[1]) < 0) ? rest + real(a[1]) : rest;
  }
  const uint64_t quotient = floor_quotient(integer(a[0]), integer(a[1]));
  return static_cast<int64_t>(uint64_t(integer(a[0])) - quotient * uint64_t(integer(a[1])));
}

Outcome quotient_and_remainder(A a) {
  if (!are_numbers(a)) return std::nullopt;
  TAPER_CHECK(real(a[1]) != 0, "division by zero");
  return ivalue::Tuple::create(*floor_divide(a), *remainder(a));
}

// Python's own `**`. TorchScript's gives a float for integers too.
Outcome power(A a) {
  if (!are_numbers(a)) return std::nullopt;
  const double result = std::pow(real(a[0]), real(a[1]));
  return any_is_real(a) || integer(a[1]) < 0 ? IValue(result) : IValue(Scalar(result).toLong());
}

// Of several numbers, or of one list of them.
Outcome extreme(A a, bool largest) {
  const A values = a.size() == 1 && a[0].isList() ? a[0].toListRef() : a;
  if (!are_numbers(values)) return std::nullopt;
  TAPER_CHECK(!values.empty(), "expected numbers, got an empty list");
  const auto less = [](const IValue& x, const IValue& y) {
    return compare<std::less<>>({x, y})->toBool();
  };
  const IValue& best =
      largest ? *std::ranges::max_element(values, less) : *std::ranges::min_element(values, less);
  return any_is_real(values) ? IValue(real(best)) : best;
}

template <double (*Function)(double)>
Outcome of_real(A a) {
  return are_numbers(a) ? Outcome(Function(real(a[0]))) : std::nullopt;
}

template <double (*Function)(double, double)>
Outcome of_reals(A a) {
  return are_numbers(a) ? Outcome(Function(real(a[0]), real(a[1]))) : std::nullopt;
}

template <double (*Function)(double)>
Outcome to_integer(A a) {
  if (!are_numbers(a)) return std::nullopt;
  return a[0].isDouble() ? Scalar(Function(real(a[0]))).toLong() : integer(a[0]);
}

double quotient(double a, double b) { return a / b; }
double log_to_base(double a, double base) { return std::log(a) / std::log(base); }

Outcome negate(A a) {
  if (!are_numbers(a)) return std::nullopt;
  return a[0].isDouble() ? Outcome(-real(a[0])) : wrapping<std::minus<>>({0, a[0]});
}

Outcome absolute(A a) {
  if (!are_numbers(a)) return std::nullopt;
  return std::signbit(real(a[0])) ? negate(a) : Outcome(a[0]);
}

Outcome greatest_divisor(A a) {
  if (!are_numbers(a)) return std::nullopt;
  const auto size = [](const IValue& number) {
    return static_cast<uint64_t>(absolute(number)->toInt());
  };
  return std::gcd(size(a[0]), size(a[1]));
}

Outcome factorial(A a) {
  constexpr int64_t kLargest = 20;
  const int64_t count = a[0].toInt();
  TAPER_CHECK(count >= 0 && count <= kLargest, "expected a number from 0 to ", kLargest, ", got ",
              count);
  int64_t product = 1;
  for (int64_t i = 2; i <= count; ++i) product *= i;
  return product;
}

// For `modf` and `frexp`, which give a second result through a pointer.
template <class Second, double (*Function)(double, Second*)>
Outcome two_parts(A a) {
  if (!are_numbers(a)) return std::nullopt;
  Second second{};
  const double first = Function(real(a[0]), &second);
  return std::tuple(first, second);
}

double times_power_of_two(double a, double exponent) {
  return std::ldexp(a, static_cast<int>(std::clamp<double>(exponent, INT16_MIN, INT16_MAX)));
}

Outcome range_length(A a) {
  const int64_t step = a[2].toInt();
  TAPER_CHECK(step != 0, "expected a step other than 0");
  const int64_t span = wrapping<std::minus<>>({a[0], a[1]})->toInt();
  return std::max<int64_t>(negate({floor_quotient(span, step)})->toInt(), 0);
}

Outcome derive_index(A a) {
  return wrapping<std::plus<>>({a[1], *wrapping<std::multiplies<>>({a[0].toInt(), a[2].toInt()})});
}

constexpr BuiltinRow kRows[]{
    {"aten::add", 2, 2, wrapping<std::plus<>>},
    {"aten::sub", 2, 2, wrapping<std::minus<>>},
    {"aten::mul", 2, 2, wrapping<std::multiplies<>>},
    {"aten::div", 2, 2, of_reals<quotient>},
    {"aten::floordiv", 2, 2, floor_divide},
    {"aten::remainder", 2, 2, remainder},
    {"aten::divmod", 2, 2, quotient_and_remainder},
    {"aten::fmod", 2, 2, of_reals<std::fmod>},
    {"aten::pow", 2, 2, of_reals<std::pow>},
    {"python::pow", 2, 2, power},
    {"aten::neg", 1, 1, negate},
    {"prim::abs", 1, 1,
     [](A a) { return a[0].isTensor() ? Outcome(a[0].toTensor().abs()) : absolute(a); }},
    {"aten::lt", 2, 2, compare<std::less<>>},
    {"aten::le", 2, 2, compare<std::less_equal<>>},
    {"aten::gt", 2, 2, compare<std::greater<>>},
    {"aten::ge", 2, 2, compare<std::greater_equal<>>},
    {"aten::__and__", 2, 2, bitwise<std::bit_and<>>},
    {"aten::__or__", 2, 2, bitwise<std::bit_or<>>},
    {"aten::__xor__", 2, 2, bitwise<std::bit_xor<>>},
    {"aten::__lshift__", 2, 2, [](A a) { return shift(a, true); }},
    {"aten::__rshift__", 2, 2, [](A a) { return shift(a, false); }},
    {"aten::__not__", 1, 1, [](A a) -> Outcome { return !a[0].toScalar().toBool(); }},
    {"prim::max", 1, kAnyCount, [](A a) { return extreme(a, true); }},
    {"prim::min", 1, kAnyCount, [](A a) { return extreme(a, false); }},
    {"aten::floor", 1, 1, to_integer<std::floor>},
    {"aten::ceil", 1, 1, to_integer<std::ceil>},
    {"python::round", 1, 1, to_integer<std::nearbyint>},
    {"aten::round", 1, 1, of_real<std::nearbyint>},
    {"aten::fabs", 1, 1, of_real<std::fabs>},
    {"aten::sqrt", 1, 1, of_real<std::sqrt>},
    {"aten::exp", 1, 1, of_real<std::exp>},
    {"aten::expm1", 1, 1, of_real<std::expm1>},
    {"aten::log", 1, 1, of_real<std::log>},
    {"aten::log", 2, 2, of_reals<log_to_base>},
    {"aten::log1p", 1, 1, of_real<std::log1p>},
    {"aten::log2", 1, 1, of_real<std::log2>},
    {"aten::log10", 1, 1, of_real<std::log10>},
    {"aten::sin", 1, 1, of_real<std::sin>},
    {"aten::cos", 1, 1, of_real<std::cos>},
    {"aten::tan", 1, 1, of_real<std::tan>},
    {"aten::asin", 1, 1, of_real<std::asin>},
    {"aten::acos", 1, 1, of_real<std::acos>},
    {"aten::atan", 1, 1, of_real<std::atan>},
    {"aten::atan2", 2, 2, of_reals<std::atan2>},
    {"aten::sinh", 1, 1, of_real<std::sinh>},
    {"aten::cosh", 1, 1, of_real<std::cosh>},
    {"aten::tanh", 1, 1, of_real<std::tanh>},
    {"aten::asinh", 1, 1, of_real<std::asinh>},
    {"aten::acosh", 1, 1, of_real<std::acosh>},
    {"aten::atanh", 1, 1, of_real<std::atanh>},
    {"aten::erf", 1, 1, of_real<std::erf>},
    {"aten::erfc", 1, 1, of_real<std::erfc>},
    {"aten::gamma", 1, 1, of_real<std::tgamma>},
    {"aten::lgamma", 1, 1, of_real<std::lgamma>},
    {"aten::mathremainder", 2, 2, of_reals<std::remainder>},
    {"aten::ldexp", 2, 2, of_reals<times_power_of_two>},
    {"aten::frexp", 1, 1, two_parts<int, std::frexp>},
    {"aten::modf", 1, 1, two_parts<double, std::modf>},
    {"aten::gcd", 2, 2, greatest_divisor},
    {"aten::factorial", 1, 1, factorial},
    {"aten::copysign", 2, 2, of_reals<std::copysign>},
    {"aten::radians", 1, 1, [](A a) -> Outcome { return real(a[0]) * std::numbers::pi / 180; }},
    {"aten::degrees", 1, 1, [](A a) -> Outcome { return real(a[0]) * 180 / std::numbers::pi; }},
    {"aten::isnan", 1, 1,
     [](A a) { return are_numbers(a) ? Outcome(std::isnan(real(a[0]))) : std::nullopt; }},
    {"aten::isinf", 1, 1,
     [](A a) { return are_numbers(a) ? Outcome(std::isinf(real(a[0]))) : std::nullopt; }},
    {"aten::isfinite", 1, 1,
     [](A a) { return are_numbers(a) ? Outcome(std::isfinite(real(a[0]))) : std::nullopt; }},
    {"aten::__range_length", 3, 3, range_length},
    {"aten::__derive_index", 3, 3, derive_index},
};

}  // namespace

std::span<const BuiltinRow> number_builtins() { return built<kRows>(); }

}  // namespace taper::program
