// Discrete Fourier transforms.
#include "taper/ops/fourier.h"

#include <algorithm>
#include <cmath>

#include "backends/cpu/fourier.h"
#include "core/check.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "ops/factories.h"
#include "ops/geometry.h"
#include "ops/row.h"
#include "taper/ops/complex.h"
#include "taper/ops/padding.h"

namespace taper {
namespace {

using cpu::FourierKind;
using Norm = std::optional<std::string_view>;

// What a result is divided by. The numbers are those in programs.
enum Divisor : uint8_t { kOne, kRootOfLength, kLength };

struct Pass {
  FourierKind kind;
  int64_t dim;
  int64_t length;       // of the signal
  int64_t result_size;  // along `dim`
  int64_t normalization;
};

Tensor transform(const Tensor& self, const Pass& pass, IntArrayRef order);

// The adjoint of a transform is the opposite one, with the same scale.
Tensor adjoint_transform(const Tensor& gradient, const Pass& pass) {
  const auto as = [&](FourierKind kind, const Tensor& input, int64_t size) {
    return transform(input, {kind, pass.dim, pass.length, size, pass.normalization},
                     all_dims(input));
  };
  if (pass.kind == FourierKind::kToReal) {
    // The numbers inside also stood for their mirror images.
    const Tensor half = as(FourierKind::kFromReal, gradient.squeeze(-1), pass.length / 2 + 1);
    Tensor parts = view_as_real(half);
    parts.slice(pass.dim, 1, (pass.length + 1) / 2).mul_(2);
    return parts;
  }
  Dims padding(2 * gradient.dim());
  padding[2 * (gradient.dim() - pass.dim) - 1] = pass.length - pass.result_size;
  const Tensor parts = constant_pad_nd(gradient, padding);
  const Tensor result = view_as_real(
      as(pass.kind == FourierKind::kInverse ? FourierKind::kForward : FourierKind::kInverse,
         complex(parts.select(-1, 0), parts.select(-1, 1)), pass.length));
  return pass.kind == FourierKind::kFromReal ? result.narrow(-1, 0, 1) : result;
}

// The operands are real, with a last dimension for the parts of a number.
struct Fourier {
  static constexpr PrimitiveTraits kTraits{.name = "fft"};
  std::shared_ptr<const cpu::FourierTables> tables;
  Pass pass;
  double scale;

  void run(Operands inputs, Operands outputs) const {
    cpu::fourier_transform(*tables, pass.dim, scale, inputs[0], outputs[0]);
  }

  double flops(Operands /*inputs*/, Operands outputs) const {
    return 2.5 * double(outputs[0].numel()) * std::log2(double(outputs[0].size(pass.dim)));
  }

  void derive(Backward& step) const { step.give(0, adjoint_transform(step.gradient(), pass)); }
};

void check_length(int64_t length) {
  TAPER_CHECK(length >= 1 && length <= INT32_MAX, "expected a signal of 1 to ", INT32_MAX,
              " points, got ", length);
}

double scale_of(const Pass& pass) {
  TAPER_CHECK(pass.normalization >= kOne && pass.normalization <= kLength,
              "expected the normalization 0, 1 or 2, got ", pass.normalization);
  const auto length = double(pass.length);
  if (pass.normalization == kOne) return 1;
  return 1 / (pass.normalization == kLength ? length : std::sqrt(length));
}

// Transforms one dimension. `order` is that of the result's dimensions in memory.
Tensor transform(const Tensor& self, const Pass& pass, IntArrayRef order) {
  const ScalarType dtype = toRealValueType(self.dtype());
  const bool takes_real = pass.kind == FourierKind::kFromReal;
  TAPER_CHECK((dtype == kFloat || dtype == kDouble) && self.is_complex() != takes_real, "expected ",
              takes_real ? "float32 or float64" : "a complex tensor", ", got ", self);
  check_length(pass.length);
  Dims sizes = self.sizes();
  sizes[pass.dim] = pass.result_size;
  const bool gives_real = pass.kind == FourierKind::kToReal;
  Tensor result = new_tensor(sizes, ordered_strides(sizes, order),
                             self.options().dtype(gives_real ? dtype : toComplexType(dtype)));
  const int64_t lines = result.numel() / pass.result_size;
  launch(
      Fourier{cpu::make_fourier_tables(pass.kind, pass.length, dtype, lines), pass, scale_of(pass)},
      takes_real ? self.unsqueeze(-1) : view_as_real(self),
      gives_real ? result.unsqueeze(-1) : view_as_real(result));
  return result;
}

Dims signal_dims(const Tensor& self, IntArrayRef dims) {
  TAPER_CHECK(self.dim() > 0 || dims.empty(), "expected at least one dimension, got ", self);
  return distinct_dims(dims, self.dim());
}

// As in PyTorch, whose strides a saved program's views rely on: the signal's dimensions are
// innermost, and `last`, if it is given, innermost of all. Otherwise the input's order stays.
Dims result_order(const Tensor& self, IntArrayRef dims, std::optional<int64_t> last) {
  Dims order = dimension_order(self.sizes(), self.strides());
  std::ranges::stable_sort(order, {}, [&](int64_t dim) {
    return std::ranges::count(dims, dim) + (dim == last ? 1 : 0);
  });
  return order;
}

Tensor transform_each(Tensor tensor, IntArrayRef dims, FourierKind kind, int64_t normalization,
                      IntArrayRef order) {
  for (const int64_t dim : dims) {
    const int64_t length = tensor.size(dim);
    tensor = transform(tensor, {kind, dim, length, length, normalization}, order);
  }
  return tensor;
}

Tensor complex_to_complex(const Tensor& self, IntArrayRef dim, int64_t normalization,
                          bool forward) {
  TAPER_CHECK(self.is_complex(), "expected a complex tensor, got ", self);
  const Dims dims = signal_dims(self, dim);
  if (dims.empty()) return self.clone();
  return transform_each(self, dims, forward ? FourierKind::kForward : FourierKind::kInverse,
                        normalization, result_order(self, dims, std::nullopt));
}

// Takes the dimension along which one side of the transform is real.
int64_t take_last(Dims& dims) {
  TAPER_CHECK(!dims.empty(), "expected at least one dimension to transform, got none");
  const int64_t last = dims.back();
  dims.pop_back();
  return last;
}

Tensor real_to_complex(const Tensor& self, IntArrayRef dim, int64_t normalization, bool onesided) {
  Dims dims = signal_dims(self, dim);
  const Dims all = dims;
  const int64_t last = take_last(dims);
  const Dims order = result_order(self, all, last);
  const int64_t length = self.size(last);
  const Pass first{FourierKind::kFromReal, last, length, onesided ? length / 2 + 1 : length,
                   normalization};
  return transform_each(transform(self, first, order), dims, FourierKind::kForward, normalization,
                        order);
}

Tensor complex_to_real(const Tensor& self, IntArrayRef dim, int64_t normalization, int64_t length) {
  Dims dims = signal_dims(self, dim);
  const int64_t last = take_last(dims);
  check_length(length);
  const Tensor half = self.narrow(last, 0, length / 2 + 1);
  const Tensor rest = dims.empty() ? half : complex_to_complex(half, dims, normalization, false);
  return transform(rest, {FourierKind::kToReal, last, length, length, normalization},
                   result_order(rest, last, last));
}

// What the caller of one of the fft_ functions asks for.
struct Request {
  Tensor input;
  Dims dims;
  Dims sizes;  // -1 where the input decides
  Norm norm;

  int64_t normalization(bool forward) const {
    const std::string_view name = norm.value_or("backward");
    if (name == "ortho") return kRootOfLength;
    TAPER_CHECK(name == "backward" || name == "forward",
                R"(expected the norm "backward", "forward" or "ortho", got ")", name, "\"");
    return (name == "forward") == forward ? kLength : kOne;
  }

  // The input, cut or padded with zeros.
  Tensor resized() const {
    Tensor tensor = input;
    Dims padding(2 * input.dim());
    for (size_t i = 0; i < dims.size(); ++i) {
      const int64_t present = input.size(dims[i]);
      const int64_t wanted = sizes[i] == -1 ? present : sizes[i];
      check_length(wanted);
      tensor = tensor.slice(dims[i], 0, wanted);
      padding[2 * (input.dim() - dims[i]) - 1] = std::max<int64_t>(wanted - present, 0);
    }
    return padding == Dims(padding.size()) ? tensor : constant_pad_nd(tensor, padding);
  }
};

Request request(const Tensor& self, OptionalIntArrayRef sizes, OptionalIntArrayRef dim, Norm norm) {
  Dims dims = dim ? signal_dims(self, *dim) : all_dims(self);
  if (sizes && !dim && sizes->size() < dims.size()) {
    dims = Dims(IntArrayRef(dims).slice(dims.size() - sizes->size()));
  }
  TAPER_CHECK(!sizes || sizes->size() == dims.size(), "expected a size for each of the dimensions ",
              dims, ", got ", *sizes);
  const bool is_integral = isIntegralType(self.dtype(), /*include_bool=*/true);
  return {is_integral ? self.to(kFloat) : self, dims, sizes ? Dims(*sizes) : Dims(dims.size(), -1),
          norm};
}

Request request_along(const Tensor& self, std::optional<int64_t> length, int64_t dim, Norm norm) {
  if (length) check_length(*length);
  const int64_t size = length.value_or(-1);
  return request(self, IntArrayRef(size), IntArrayRef(dim), norm);
}

// A real signal's inverse transform is the conjugate of its forward one.
Tensor from_real(const Request& request, bool forward, bool onesided) {
  const Tensor result =
      real_to_complex(request.resized(), request.dims, request.normalization(forward), onesided);
  return forward ? result : conj(result);
}

Tensor as_complex(const Tensor& tensor) {
  TAPER_CHECK(tensor.element_size() >= 4, "expected at least 32 bits in a number, got ", tensor);
  return tensor.to(toComplexType(tensor.dtype()));
}

Tensor two_sided(const Request& request, bool forward) {
  if (!request.input.is_complex() && !request.dims.empty()) {
    return from_real(request, forward, /*onesided=*/false);
  }
  return complex_to_complex(as_complex(request.resized()), request.dims,
                            request.normalization(forward), forward);
}

Tensor to_real(Request request, bool forward) {
  TAPER_CHECK(!request.dims.empty(), "expected at least one dimension to transform, got none");
  int64_t length = request.sizes.back();
  if (length == -1) length = 2 * (request.input.size(request.dims.back()) - 1);
  check_length(length);
  request.sizes.back() = length / 2 + 1;
  const Tensor half = as_complex(request.resized());
  return complex_to_real(forward ? conj(half) : half, request.dims, request.normalization(forward),
                         length);
}

Tensor one_sided(const Request& request, bool forward) {
  return from_real(request, forward, /*onesided=*/true);
}

// Moves the zero frequency to the middle, or back.
Tensor shift(const Tensor& self, OptionalIntArrayRef dim, bool to_middle) {
  const Dims dims = dim ? Dims(*dim) : all_dims(self);
  Dims shifts = dims;
  for (int64_t& amount : shifts) amount = (self.size(amount) + (to_middle ? 0 : 1)) / 2;
  return self.roll(shifts, dims);
}

Tensor frequencies(const Tensor& cycles, int64_t n, double spacing, TensorOptions options) {
  TAPER_CHECK(n >= 0, "expected a number of points that is not negative, got ", n);
  TAPER_CHECK(!isIntegralType(options.dtype(), /*include_bool=*/true),
              "expected a floating-point dtype, got ", options.dtype());
  return finished(
      (cycles.to(kDouble) / (double(n) * spacing)).to(plain(options).dtype(options.dtype())),
      options);
}

}  // namespace

#define DEFINE_FORMS(name, function, forward)                                                     \
  Tensor name(const Tensor& self, std::optional<int64_t> n, int64_t dim, Norm norm) {             \
    return function(request_along(self, n, dim, norm), forward);                                  \
  }                                                                                               \
  Tensor name##2(const Tensor& self, OptionalIntArrayRef s, IntArrayRef dim, Norm norm) {         \
    return function(request(self, s, dim, norm), forward);                                        \
  }                                                                                               \
  Tensor name##n(const Tensor& self, OptionalIntArrayRef s, OptionalIntArrayRef dim, Norm norm) { \
    return function(request(self, s, dim, norm), forward);                                        \
  }

DEFINE_FORMS(fft_fft, two_sided, true)
DEFINE_FORMS(fft_ifft, two_sided, false)
DEFINE_FORMS(fft_rfft, one_sided, true)
DEFINE_FORMS(fft_ihfft, one_sided, false)
DEFINE_FORMS(fft_hfft, to_real, true)
DEFINE_FORMS(fft_irfft, to_real, false)

Tensor fft_fftshift(const Tensor& self, OptionalIntArrayRef dim) { return shift(self, dim, true); }

Tensor fft_ifftshift(const Tensor& self, OptionalIntArrayRef dim) {
  return shift(self, dim, false);
}

Tensor fft_fftfreq(int64_t n, double d, TensorOptions options) {
  const Tensor cycles = arange(n);
  return frequencies(where(gt(cycles, (n - 1) / 2), cycles - n, cycles), n, d, options);
}

Tensor fft_rfftfreq(int64_t n, double d, TensorOptions options) {
  return frequencies(arange(n / 2 + 1), n, d, options);
}

namespace {

// clang-format off
#define FORM_ROWS(name)                                                \
  op<name>("aten::" #name, "self, n=None, dim=-1, norm=None"),         \
  op<name##2>("aten::" #name "2", "self, s=None, dim=[-2, -1], norm=None"), \
  op<name##n>("aten::" #name "n", "self, s=None, dim=None, norm=None"),

constexpr std::array kRows{
    op<complex_to_complex>("aten::_fft_c2c", "self, dim, normalization, forward"),
    op<real_to_complex>("aten::_fft_r2c", "self, dim, normalization, onesided"),
    op<complex_to_real>("aten::_fft_c2r", "self, dim, normalization, last_dim_size"),
    FORM_ROWS(fft_fft)
    FORM_ROWS(fft_ifft)
    FORM_ROWS(fft_rfft)
    FORM_ROWS(fft_irfft)
    FORM_ROWS(fft_hfft)
    FORM_ROWS(fft_ihfft)
    op<fft_fftshift>("aten::fft_fftshift", "self, dim=None"),
    op<fft_ifftshift>("aten::fft_ifftshift", "self, dim=None"),
    op<fft_fftfreq>("aten::fft_fftfreq", "n, d=1.0, *, options"),
    op<fft_rfftfreq>("aten::fft_rfftfreq", "n, d=1.0, *, options"),
};
// clang-format on

}  // namespace

OpList fourier_ops() { return selected<kRows>(); }

}  // namespace taper
