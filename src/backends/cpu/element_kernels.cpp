// Each kernel's definition on single numbers, and its vectorized float32 form if it has one.
#include "backends/cpu/element_kernels.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <type_traits>

#include "backends/cpu/simd/elementwise.h"
#include "backends/cpu/special_functions.h"
#include "core/check.h"

namespace taper::cpu::kernels {
namespace {

// A function takes one to three numbers, or one number and these.
using Parameters = decltype(Tile::parameters);

template <class Function, class T>
consteval size_t arity_of() {
  if constexpr (std::is_invocable_v<Function, T, T, T>) return 3;
  return std::is_invocable_v<Function, T, T> ? 2 : 1;
}

template <class T, class Function>
void map_tile(const Tile& shared) {
  constexpr size_t kArity = arity_of<Function, T>();
  const Tile tile = shared;  // so that the compiler knows that no store changes it
  for (int64_t row = 0; row < tile.rows; ++row) {
    std::array<const T*, kArity> from;
    for (size_t i = 0; i < kArity; ++i) {
      from[i] = static_cast<const T*>(tile.inputs[i].data) + row * tile.inputs[i].row_stride;
    }
    T* to = static_cast<T*>(tile.output) + row * tile.output_row_stride;
    for (int64_t i = 0; i < tile.columns; ++i) {
      if constexpr (kArity == 3) {
        to[i] = Function()(from[0][i], from[1][i], from[2][i]);
      } else if constexpr (kArity == 2) {
        to[i] = Function()(from[0][i], from[1][i]);
      } else if constexpr (std::is_invocable_v<Function, T>) {
        to[i] = Function()(from[0][i]);
      } else {
        to[i] = Function()(from[0][i], tile.parameters);
      }
    }
  }
}

// A kernel in the making: `Kernel("name").reals(f).integers(g)`.
struct Kernel : ElementKernel {
  consteval explicit Kernel(std::string_view kernel_name, Algebra kernel_algebra = Algebra::kOther)
      : ElementKernel{.name = kernel_name, .algebra = kernel_algebra} {}

  // `function` serves float64, and the vectorized versions serve float32.
  template <class Function>
  consteval Kernel reals(const decltype(float32)& versions, Function /*function*/) const {
    Kernel kernel = *this;
    kernel.arity = arity_of<Function, double>();
    kernel.float32 = versions;
    kernel.float64 = map_tile<double, Function>;
    return kernel;
  }

  template <class Function>
  consteval Kernel reals(Function function) const {
    decltype(float32) versions{};
    versions.fill(map_tile<float, Function>);
    return reals(versions, function);
  }

  template <class Function>
  consteval Kernel integers(Function /*function*/) const {
    Kernel kernel = *this;
    kernel.arity = arity_of<Function, int64_t>();
    kernel.int64 = map_tile<int64_t, Function>;
    return kernel;
  }

  template <class Function>
  consteval Kernel numbers(const decltype(float32)& versions, Function function) const {
    return reals(versions, function).integers(function);
  }

  template <class Function>
  consteval Kernel numbers(Function function) const {
    return reals(function).integers(function);
  }
};

#define VECTORIZED(name) TAPER_SIMD_VERSIONS(tiles::name)
#define LIBM(name) [](auto x) { return std::name(x); }

// Unsigned arithmetic wraps where signed arithmetic would be undefined.
template <class Operation>
constexpr auto kWrapping = [](uint64_t a, uint64_t b) { return int64_t(Operation()(a, b)); };

constexpr auto kUnchanged = [](int64_t x) { return x; };

int64_t negated(int64_t x) { return kWrapping<std::minus<>>(0, x); }

struct Division {
  int64_t quotient;
  int64_t remainder;
};

Division divide_toward_zero(int64_t a, int64_t b) {
  TAPER_CHECK(b != 0, "integer division by zero");
  if (b == -1) return {negated(a), 0};  // the least int64 would trap
  return {a / b, a % b};
}

// Whether rounding the quotient toward zero rounded it up.
template <class T>
bool rounded_up(T remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0);
}

Division divide_downward(int64_t a, int64_t b) {
  const Division result = divide_toward_zero(a, b);
  return rounded_up(result.remainder, b) ? Division{result.quotient - 1, result.remainder + b}
                                         : result;
}

// Python's `//`. It differs from floor(a / b) where that division rounds up to a whole number.
template <class T>
T floor_quotient(T a, T b) {
  if (b == 0) return a / b;
  const T remainder = std::fmod(a, b);
  const T quotient = (a - remainder) / b - (rounded_up(remainder, b) ? 1 : 0);
  if (quotient == 0) return std::copysign(T{0}, a / b);
  const T whole = std::floor(quotient);
  return quotient - whole > T{0.5} ? whole + 1 : whole;
}

template <class T>
T floor_remainder(T a, T b) {
  const T remainder = std::fmod(a, b);
  return rounded_up(remainder, b) ? remainder + b : remainder;
}

int64_t integer_power(int64_t base, int64_t exponent) {
  // Only 1 and -1 have whole reciprocals, and each is its own.
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t result = 1;
  auto square = static_cast<uint64_t>(base);
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1, square *= square) {
    if ((bits & 1) != 0) result *= square;
  }
  return static_cast<int64_t>(result);
}

uint64_t magnitude(int64_t x) { return x < 0 ? negated(x) : x; }

int64_t common_divisor(int64_t a, int64_t b) {
  return int64_t(std::gcd(magnitude(a), magnitude(b)));
}

int64_t common_multiple(int64_t a, int64_t b) {
  return a == 0 ? 0 : int64_t(magnitude(a) / uint64_t(common_divisor(a, b)) * magnitude(b));
}

double interpolate(double start, double end, double weight) {
  const double distance = end - start;
  return std::abs(weight) < 0.5 ? start + weight * distance : end - (1 - weight) * distance;
}

double clamped(double x, double low, double high) { return std::min(std::max(x, low), high); }
double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double hard_logistic(double x) { return clamped(x + 3, 0, 6) / 6; }
double leaky(double x, double slope) { return x > 0 ? x : x * slope; }

double gelu_by_tanh(double x) {
  constexpr double kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * logistic(2 * kScale * (x + 0.044715 * x * x * x));
}

double log_add_exp(double a, double b) {
  // The difference of equal infinities would be NaN.
  if (a == b) return a + std::numbers::ln2;
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// Winitzki's approximation, refined by Halley's method.
double inverse_erf(double x) {
  const double size = std::abs(x);
  if (size == 1) return x * HUGE_VAL;
  constexpr double kShape = 0.147;
  const double logarithm = std::log1p(-size * size);
  const double middle = 2 * std::numbers::inv_pi / kShape + logarithm / 2;
  double root = std::sqrt(std::abs(std::sqrt(middle * middle - logarithm / kShape) - middle));
  for (int step = 0; step < 3; ++step) {
    const double error = size < 0.5 ? std::erf(root) - size : (1 - size) - std::erfc(root);
    root -= error / (2 * std::numbers::inv_sqrtpi * std::exp(-root * root) + root * error);
  }
  return std::copysign(root, x);
}

// As in PyTorch, a function that oscillates has no value at infinity.
double oscillating(double (*function)(int, double), double order, double x) {
  return std::isinf(x) ? NAN : function(int(order), x);
}

}  // namespace

// clang-format off
constexpr ElementKernel kAdd = Kernel("add", Algebra::kAdd)
    .reals(VECTORIZED(add), std::plus()).integers(kWrapping<std::plus<>>);
constexpr ElementKernel kSubtract = Kernel("subtract", Algebra::kSubtract)
    .reals(VECTORIZED(subtract), std::minus()).integers(kWrapping<std::minus<>>);
constexpr ElementKernel kMultiply = Kernel("multiply", Algebra::kMultiply)
    .reals(VECTORIZED(multiply), std::multiplies()).integers(kWrapping<std::multiplies<>>);
constexpr ElementKernel kDivide = Kernel("divide").reals(VECTORIZED(divide), std::divides());
constexpr ElementKernel kDivideTrunc = Kernel("divide_trunc")
    .reals([](auto a, auto b) { return std::trunc(a / b); })
    .integers([](int64_t a, int64_t b) { return divide_toward_zero(a, b).quotient; });
constexpr ElementKernel kDivideFloor = Kernel("divide_floor")
    .reals([](auto a, auto b) { return floor_quotient(a, b); })
    .integers([](int64_t a, int64_t b) { return divide_downward(a, b).quotient; });
constexpr ElementKernel kFmod = Kernel("fmod")
    .reals([](auto a, auto b) { return std::fmod(a, b); })
    .integers([](int64_t a, int64_t b) { return divide_toward_zero(a, b).remainder; });
constexpr ElementKernel kRemainder = Kernel("remainder")
    .reals([](auto a, auto b) { return floor_remainder(a, b); })
    .integers([](int64_t a, int64_t b) { return divide_downward(a, b).remainder; });
constexpr ElementKernel kPower = Kernel("power")
    .reals([](auto a, auto b) { return std::pow(a, b); })
    .integers([](int64_t a, int64_t b) { return integer_power(a, b); });
constexpr ElementKernel kMaximum = Kernel("maximum")
    .numbers(VECTORIZED(maximum), [](auto a, auto b) { return a > b || std::isnan(a) ? a : b; });
constexpr ElementKernel kMinimum = Kernel("minimum")
    .numbers(VECTORIZED(minimum), [](auto a, auto b) { return a < b || std::isnan(a) ? a : b; });
constexpr ElementKernel kAtan2 = Kernel("atan2")
    .reals([](auto a, auto b) { return std::atan2(a, b); });
constexpr ElementKernel kHypot = Kernel("hypot")
    .reals(VECTORIZED(hypot), [](auto a, auto b) { return std::hypot(a, b); });
constexpr ElementKernel kCopysign = Kernel("copysign")
    .reals(VECTORIZED(copysign), [](auto a, auto b) { return std::copysign(a, b); });
constexpr ElementKernel kLogAddExp = Kernel("logaddexp")
    .reals([](double a, double b) { return log_add_exp(a, b); });
constexpr ElementKernel kLerp = Kernel("lerp")
    .reals(VECTORIZED(lerp), [](double a, double b, double c) { return interpolate(a, b, c); });

constexpr ElementKernel kEqual = Kernel("equal").numbers(VECTORIZED(equal), std::equal_to());
constexpr ElementKernel kNotEqual = Kernel("not_equal")
    .numbers(VECTORIZED(not_equal), std::not_equal_to());
constexpr ElementKernel kLess = Kernel("less").numbers(VECTORIZED(less), std::less());
constexpr ElementKernel kLessEqual = Kernel("less_equal")
    .numbers(VECTORIZED(less_equal), std::less_equal());
constexpr ElementKernel kWhere = Kernel("where")
    .numbers(VECTORIZED(where), [](bool truth, auto a, auto b) { return truth ? a : b; });
constexpr ElementKernel kLogicalAnd = Kernel("logical_and")
    .numbers(VECTORIZED(logical_and), std::logical_and());
constexpr ElementKernel kLogicalOr = Kernel("logical_or")
    .numbers(VECTORIZED(logical_or), std::logical_or());
constexpr ElementKernel kLogicalXor = Kernel("logical_xor")
    .numbers(VECTORIZED(logical_xor), [](bool a, bool b) { return a != b; });
constexpr ElementKernel kBitwiseAnd = Kernel("bitwise_and").integers(std::bit_and());
constexpr ElementKernel kBitwiseOr = Kernel("bitwise_or").integers(std::bit_or());
constexpr ElementKernel kBitwiseXor = Kernel("bitwise_xor").integers(std::bit_xor());
constexpr ElementKernel kGcd = Kernel("gcd")
    .integers([](int64_t a, int64_t b) { return common_divisor(a, b); });
constexpr ElementKernel kLcm = Kernel("lcm")
    .integers([](int64_t a, int64_t b) { return common_multiple(a, b); });
constexpr ElementKernel kShiftLeft = Kernel("shift_left")
    .integers([](uint64_t a, uint64_t count) { return count < 64 ? int64_t(a << count) : 0; });
constexpr ElementKernel kShiftRight = Kernel("shift_right")
    .integers([](int64_t a, uint64_t count) { return a >> std::min<uint64_t>(count, 63); });

constexpr ElementKernel kNegate = Kernel("negate")
    .reals(VECTORIZED(negate), std::negate()).integers([](int64_t x) { return negated(x); });
constexpr ElementKernel kAbs = Kernel("abs")
    .reals(VECTORIZED(abs), LIBM(abs)).integers([](int64_t x) { return int64_t(magnitude(x)); });
constexpr ElementKernel kSign = Kernel("sign")
    .numbers(VECTORIZED(sign), [](auto x) { return int{x > 0} - int{x < 0}; });
constexpr ElementKernel kFloor = Kernel("floor")
    .reals(VECTORIZED(floor), LIBM(floor)).integers(kUnchanged);
constexpr ElementKernel kCeil = Kernel("ceil")
    .reals(VECTORIZED(ceil), LIBM(ceil)).integers(kUnchanged);
constexpr ElementKernel kRound = Kernel("round")
    .reals(VECTORIZED(round), LIBM(nearbyint)).integers(kUnchanged);
constexpr ElementKernel kTrunc = Kernel("trunc")
    .reals(VECTORIZED(trunc), LIBM(trunc)).integers(kUnchanged);

constexpr ElementKernel kReciprocal = Kernel("reciprocal")
    .reals(VECTORIZED(reciprocal), [](double x) { return 1 / x; });
constexpr ElementKernel kRsqrt = Kernel("rsqrt")
    .reals(VECTORIZED(rsqrt), [](double x) { return 1 / std::sqrt(x); });
constexpr ElementKernel kSqrt = Kernel("sqrt").reals(VECTORIZED(sqrt), LIBM(sqrt));
constexpr ElementKernel kErf = Kernel("erf").reals(VECTORIZED(erf), LIBM(erf));
constexpr ElementKernel kErfc = Kernel("erfc").reals(LIBM(erfc));
constexpr ElementKernel kErfinv = Kernel("erfinv").reals([](double x) { return inverse_erf(x); });
constexpr ElementKernel kExp = Kernel("exp").reals(VECTORIZED(exp), LIBM(exp));
constexpr ElementKernel kExp2 = Kernel("exp2").reals(LIBM(exp2));
constexpr ElementKernel kExpm1 = Kernel("expm1").reals(VECTORIZED(expm1), LIBM(expm1));
constexpr ElementKernel kLog = Kernel("log").reals(VECTORIZED(log), LIBM(log));
constexpr ElementKernel kLog2 = Kernel("log2").reals(LIBM(log2));
constexpr ElementKernel kLog10 = Kernel("log10").reals(LIBM(log10));
constexpr ElementKernel kLog1p = Kernel("log1p").reals(VECTORIZED(log1p), LIBM(log1p));
constexpr ElementKernel kSin = Kernel("sin").reals(VECTORIZED(sin), LIBM(sin));
constexpr ElementKernel kCos = Kernel("cos").reals(VECTORIZED(cos), LIBM(cos));
constexpr ElementKernel kTan = Kernel("tan").reals(LIBM(tan));
constexpr ElementKernel kAsin = Kernel("asin").reals(LIBM(asin));
constexpr ElementKernel kAcos = Kernel("acos").reals(LIBM(acos));
constexpr ElementKernel kAtan = Kernel("atan").reals(LIBM(atan));
constexpr ElementKernel kSinh = Kernel("sinh").reals(LIBM(sinh));
constexpr ElementKernel kCosh = Kernel("cosh").reals(LIBM(cosh));
constexpr ElementKernel kTanh = Kernel("tanh").reals(VECTORIZED(tanh), LIBM(tanh));
constexpr ElementKernel kAsinh = Kernel("asinh").reals(LIBM(asinh));
constexpr ElementKernel kAcosh = Kernel("acosh").reals(LIBM(acosh));
constexpr ElementKernel kAtanh = Kernel("atanh").reals(LIBM(atanh));

constexpr ElementKernel kLowerGamma = Kernel("igamma")
    .reals([](double a, double x) { return incomplete_gamma(a, x).lower; });
constexpr ElementKernel kUpperGamma = Kernel("igammac")
    .reals([](double a, double x) { return incomplete_gamma(a, x).upper; });
constexpr ElementKernel kZeta = Kernel("zeta")
    .reals([](double s, double q) { return hurwitz_zeta(s, q); });
constexpr ElementKernel kBesselJ = Kernel("bessel_j")
    .reals([](double x, Parameters p) { return oscillating(jn, p[0], x); });
constexpr ElementKernel kBesselY = Kernel("bessel_y")
    .reals([](double x, Parameters p) { return oscillating(yn, p[0], x); });
constexpr ElementKernel kScaledBesselI = Kernel("scaled_bessel_i")
    .reals([](double x, Parameters p) { return scaled_bessel_i(int(p[0]), x); });
constexpr ElementKernel kScaledBesselK = Kernel("scaled_bessel_k")
    .reals([](double x, Parameters p) { return scaled_bessel_k(int(p[0]), x); });

constexpr ElementKernel kClamp = Kernel("clamp", Algebra::kClamp)
    .reals(VECTORIZED(clamp), [](double x, Parameters p) { return clamped(x, p[0], p[1]); });
constexpr ElementKernel kLeakyRelu = Kernel("leaky_relu")
    .reals(VECTORIZED(leaky_relu), [](double x, Parameters p) { return leaky(x, p[0]); });
constexpr ElementKernel kPrelu = Kernel("prelu")
    .reals(VECTORIZED(prelu), [](double x, double slope) { return leaky(x, slope); });
constexpr ElementKernel kHardsigmoid = Kernel("hardsigmoid")
    .reals(VECTORIZED(hardsigmoid), [](double x) { return hard_logistic(x); });
constexpr ElementKernel kHardswish = Kernel("hardswish")
    .reals(VECTORIZED(hardswish), [](double x) { return x * hard_logistic(x); });
constexpr ElementKernel kSigmoid = Kernel("sigmoid")
    .reals(VECTORIZED(sigmoid), [](double x) { return logistic(x); });
constexpr ElementKernel kSilu = Kernel("silu")
    .reals(VECTORIZED(silu), [](double x) { return x * logistic(x); });
constexpr ElementKernel kGelu = Kernel("gelu")
    .reals(VECTORIZED(gelu), [](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); });
constexpr ElementKernel kGeluTanh = Kernel("gelu_tanh")
    .reals(VECTORIZED(gelu_tanh), [](double x) { return gelu_by_tanh(x); });
constexpr ElementKernel kMish = Kernel("mish")
    .reals(VECTORIZED(mish), [](double x) { return x * std::tanh(std::log1p(std::exp(x))); });
constexpr ElementKernel kLogSigmoid = Kernel("log_sigmoid")
    .reals(VECTORIZED(log_sigmoid), [](double x) {
      return std::min(x, 0.0) - std::log1p(std::exp(-std::abs(x)));
    });
constexpr ElementKernel kElu = Kernel("elu")
    .reals(VECTORIZED(elu), [](double x, Parameters p) {
      return x > 0 ? x : p[0] * std::expm1(x * p[1]);
    });
constexpr ElementKernel kSoftplus = Kernel("softplus")
    .reals(VECTORIZED(softplus), [](double x, Parameters p) {
      return x * p[0] > p[1] ? x : std::log1p(std::exp(x * p[0])) / p[0];
    });
// clang-format on

constexpr ElementKernel kRaise = kMaximum;
constexpr ElementKernel kLower = kMinimum;
constexpr ElementKernel kOpenClamp = kClamp;
constexpr ElementKernel kPowerHalf = kSqrt;
constexpr ElementKernel kPowerMinusHalf = kRsqrt;
constexpr ElementKernel kPowerMinusOne = kReciprocal;

}  // namespace taper::cpu::kernels
