// The other names that libtorch has for taper's functions.
#pragma once

#include "taper/containers.h"
#include "taper/ops/calculus.h"
#include "taper/ops/fourier.h"
#include "taper/ops/joins.h"
#include "taper/ops/pooling.h"
#include "taper/ops/special.h"
#include "taper/tensor.h"

// A function that takes what `name` takes. No argument may be in braces.
#define TAPER_ALIAS(alias, name)                                                \
  template <class... Arguments>                                                 \
  auto alias(Arguments&&... arguments) -> decltype(taper::name(arguments...)) { \
    return taper::name(arguments...);                                           \
  }

namespace taper {

#define TAPER_ALIAS_FORMS(alias, name) TAPER_ALIAS(alias, name) TAPER_ALIAS(alias##_, name##_)
TAPER_ALIASES(TAPER_ALIAS_FORMS)
#undef TAPER_ALIAS_FORMS
TAPER_ALIAS(__and__, bitwise_and)
TAPER_ALIAS(__or__, bitwise_or)
TAPER_ALIAS(__xor__, bitwise_xor)
TAPER_ALIAS(__lshift__, bitwise_left_shift)
TAPER_ALIAS(__rshift__, bitwise_right_shift)
TAPER_ALIAS(argwhere, nonzero)
TAPER_ALIAS(ger, outer)
TAPER_ALIAS(linalg_matmul, matmul)
TAPER_ALIAS(native_channel_shuffle, channel_shuffle)
TAPER_ALIAS(swapdims, transpose)
TAPER_ALIAS(trapz, trapezoid)
TAPER_ALIAS(unsafe_chunk, chunk)
TAPER_ALIAS(unsafe_split, split)

inline Tensor row_stack(TensorList tensors) { return vstack(tensors); }
inline Tensor chain_matmul(TensorList matrices) { return linalg_multi_dot(matrices); }
inline Tensor linalg_diagonal(const Tensor& self, int64_t offset = 0, int64_t dim1 = -2,
                              int64_t dim2 = -1) {
  return diagonal(self, offset, dim1, dim2);
}
inline Tensor _softmax(const Tensor& self, int64_t dim, bool half_to_float) {
  return softmax(self, dim, half_to_float ? kFloat : self.dtype());
}
inline Tensor _log_softmax(const Tensor& self, int64_t dim, bool half_to_float) {
  return log_softmax(self, dim, half_to_float ? kFloat : self.dtype());
}
inline Tensor _adaptive_avg_pool2d(const Tensor& self, IntArrayRef output_size) {
  return adaptive_avg_pool2d(self, output_size);
}

template <class T>
Tensor cat(const List<T>& tensors, int64_t dim = 0) {
  return cat(tensors.vec(), dim);
}
template <class T>
Tensor stack(const List<T>& tensors, int64_t dim = 0) {
  return stack(tensors.vec(), dim);
}
template <class T>
Tensor index(const Tensor& self, const List<T>& indices) {
  return self.index(indices);
}

// A tensor's properties, as functions.
inline int64_t numel(const Tensor& self) { return self.numel(); }
inline int64_t size(const Tensor& self, int64_t dim) { return self.size(dim); }
inline int64_t stride(const Tensor& self, int64_t dim) { return self.stride(dim); }
inline bool is_floating_point(const Tensor& self) { return self.is_floating_point(); }
inline bool is_complex(const Tensor& self) { return self.is_complex(); }
inline bool is_signed(const Tensor& self) { return self.is_signed(); }
inline bool is_same_size(const Tensor& self, const Tensor& other) {
  return self.is_same_size(other);
}

inline ScalarType promote_types(ScalarType a, ScalarType b) { return promoteTypes(a, b); }
constexpr bool can_cast(ScalarType from, ScalarType to) { return canCast(from, to); }
constexpr ScalarType typeMetaToScalarType(TypeMeta dtype) { return dtype; }
constexpr TypeMeta scalarTypeToTypeMeta(ScalarType dtype) { return TypeMeta(dtype); }
inline ScalarType get_default_dtype_as_scalartype() { return get_default_dtype(); }

constexpr bool isReducedFloatingType(ScalarType dtype) {
  return dtype == kHalf || dtype == kBFloat16;
}
constexpr bool isSignedType(ScalarType dtype) { return dtype != kByte && dtype != kBool; }

inline bool equal_if_defined(const Tensor& a, const Tensor& b) {
  return a.defined() && b.defined() ? equal(a, b) : a.defined() == b.defined();
}

// Resolves a negative dimension, or throws.
TAPER_API int64_t maybe_wrap_dim(int64_t dim, int64_t rank);

template <class T, class... Arguments>
std::shared_ptr<T> make_intrusive(Arguments&&... arguments) {
  return std::make_shared<T>(std::forward<Arguments>(arguments)...);
}

namespace ivalue {
template <class T>
IValue from(T&& value) {
  return IValue(std::forward<T>(value));
}
}  // namespace ivalue

// These describe a generic container's elements, as in `GenericList(ListType::ofTensors())`.
struct ContainerType {
  template <class... Elements>
  static ElementType create(const Elements&... /*elements*/) {
    return {};
  }
  static ElementType ofTensors() { return {}; }
  static ElementType ofInts() { return {}; }
  static ElementType ofFloats() { return {}; }
  static ElementType ofStrings() { return {}; }
};

// Copies of views.
#define TAPER_COPY_FORM(name)                                               \
  template <class... Arguments>                                             \
  Tensor name##_copy(const Tensor& self, const Arguments&... arguments) {   \
    return taper::name(self, arguments...).clone(MemoryFormat::Contiguous); \
  }
#define TAPER_COPY_FORM_WITH_LIST(copy, name)                \
  inline Tensor copy(const Tensor& self, IntArrayRef list) { \
    return name(self, list).clone(MemoryFormat::Contiguous); \
  }
TAPER_COPY_FORM(alias)
TAPER_COPY_FORM(detach)
TAPER_COPY_FORM(diagonal)
TAPER_COPY_FORM(narrow)
TAPER_COPY_FORM(select)
TAPER_COPY_FORM(slice)
TAPER_COPY_FORM(squeeze)
TAPER_COPY_FORM(t)
TAPER_COPY_FORM(transpose)
TAPER_COPY_FORM(unfold)
TAPER_COPY_FORM(unsqueeze)
TAPER_COPY_FORM_WITH_LIST(expand_copy, expand)
TAPER_COPY_FORM_WITH_LIST(permute_copy, permute)
TAPER_COPY_FORM_WITH_LIST(view_copy, reshape)
#undef TAPER_COPY_FORM
#undef TAPER_COPY_FORM_WITH_LIST

// Each pair is a name in `special`, and the op that it also has with the prefix "special_".
// clang-format off
#define TAPER_SPECIAL_ALIASES(X)                                                                 \
  X(digamma, digamma) X(psi, digamma) X(erf, erf) X(erfc, erfc) X(erfinv, erfinv) X(exp2, exp2)  \
  X(expit, sigmoid) X(expm1, expm1) X(gammainc, igamma) X(gammaincc, igammac) X(gammaln, lgamma) \
  X(i0, i0) X(modified_bessel_i0, i0) X(modified_bessel_i1, special_i1) X(log1p, log1p)          \
  X(log_softmax, log_softmax) X(logit, logit) X(multigammaln, mvlgamma) X(polygamma, polygamma)  \
  X(round, round) X(sinc, sinc) X(softmax, softmax) X(xlogy, xlogy)
// clang-format on

#define TAPER_PREFIXED(alias, name) TAPER_ALIAS(special_##alias, name)
TAPER_SPECIAL_ALIASES(TAPER_PREFIXED)
#undef TAPER_PREFIXED
inline Tensor special_logsumexp(const Tensor& self, IntArrayRef dim, bool keepdim = false) {
  return logsumexp(self, dim, keepdim);
}

namespace special {

#define TAPER_UNPREFIXED(name) TAPER_ALIAS(name, special_##name)
TAPER_SPECIAL_ALIASES(TAPER_ALIAS)
TAPER_BESSEL_FUNCTIONS(TAPER_UNPREFIXED)
TAPER_UNPREFIXED(entr)
TAPER_UNPREFIXED(log_ndtr)
TAPER_UNPREFIXED(ndtr)
TAPER_UNPREFIXED(ndtri)
TAPER_UNPREFIXED(xlog1py)
TAPER_UNPREFIXED(zeta)
#undef TAPER_UNPREFIXED
using taper::logsumexp;

}  // namespace special

namespace fft {

#define TAPER_FOURIER_FORMS(name)                                                                  \
  inline Tensor name(const Tensor& self, std::optional<int64_t> n = {}, int64_t dim = -1,          \
                     std::optional<std::string_view> norm = {}) {                                  \
    return fft_##name(self, n, dim, norm);                                                         \
  }                                                                                                \
  inline Tensor name##2(const Tensor& self, OptionalIntArrayRef s = {},                            \
                        IntArrayRef dim = {-2, -1}, std::optional<std::string_view> norm = {}) {   \
    return fft_##name##2(self, s, dim, norm);                                                      \
  }                                                                                                \
  inline Tensor name##n(const Tensor& self, OptionalIntArrayRef s = {},                            \
                        OptionalIntArrayRef dim = {}, std::optional<std::string_view> norm = {}) { \
    return fft_##name##n(self, s, dim, norm);                                                      \
  }
TAPER_FOURIER_FORMS(fft)
TAPER_FOURIER_FORMS(ifft)
TAPER_FOURIER_FORMS(rfft)
TAPER_FOURIER_FORMS(irfft)
TAPER_FOURIER_FORMS(hfft)
TAPER_FOURIER_FORMS(ihfft)
#undef TAPER_FOURIER_FORMS

#define TAPER_FREQUENCY_FORMS(frequencies, shift)                              \
  inline Tensor frequencies(int64_t n, double d, TensorOptions options = {}) { \
    return fft_##frequencies(n, d, options);                                   \
  }                                                                            \
  inline Tensor frequencies(int64_t n, TensorOptions options = {}) {           \
    return fft_##frequencies(n, 1, options);                                   \
  }                                                                            \
  inline Tensor shift(const Tensor& self, OptionalIntArrayRef dim = {}) {      \
    return fft_##shift(self, dim);                                             \
  }
TAPER_FREQUENCY_FORMS(fftfreq, fftshift)
TAPER_FREQUENCY_FORMS(rfftfreq, ifftshift)
#undef TAPER_FREQUENCY_FORMS

}  // namespace fft
}  // namespace taper

#undef TAPER_ALIAS
#undef TAPER_SPECIAL_ALIASES
