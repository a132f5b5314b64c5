// The methods that are defined out of line. Each calls the function of its name.
#include "ops/derived_forms.h"
#include "ops/own_derivative.h"
#include "taper/ops/combinations.h"
#include "taper/ops/complex.h"
#include "taper/ops/diagonals.h"
#include "taper/ops/distances.h"
#include "taper/ops/embedding.h"
#include "taper/ops/fourier.h"
#include "taper/ops/joins.h"
#include "taper/ops/linear_algebra.h"
#include "taper/ops/metadata.h"
#include "taper/ops/order_statistics.h"
#include "taper/ops/random.h"
#include "taper/ops/scatters.h"
#include "taper/ops/searching.h"
#include "taper/ops/special.h"
#include "taper/ops/statistics.h"

namespace taper {

// As in libtorch, a constant handle does not make the elements constant.
Tensor& OtherMethods::self() const {
  return const_cast<Tensor&>(static_cast<const Tensor&>(*this));
}

#define UNARY(name) \
  Tensor OtherMethods::name() const { return taper::name(self()); }
#define BINARY(name) \
  Tensor OtherMethods::name(const Tensor& other) const { return taper::name(self(), other); }
#define UNARY_IN_PLACE(name)                                  \
  Tensor& OtherMethods::name##_() const {                     \
    return assign(self(), before_overwriting(self()).name()); \
  }
#define BINARY_IN_PLACE(name)                                      \
  Tensor& OtherMethods::name##_(const Tensor& other) const {       \
    return assign(self(), before_overwriting(self()).name(other)); \
  }
TAPER_OTHER_UNARY_OPS(UNARY)
TAPER_OTHER_BINARY_OPS(BINARY)
TAPER_OTHER_UNARY_IN_PLACE(UNARY_IN_PLACE)
TAPER_OTHER_BINARY_IN_PLACE(BINARY_IN_PLACE)

const Tensor& OtherMethods::resize_(IntArrayRef size,
                                    std::optional<MemoryFormat> memory_format) const {
  return taper::resize_(self(), size, memory_format);
}
const Tensor& OtherMethods::resize_as_(const Tensor& the_template,
                                       std::optional<MemoryFormat> memory_format) const {
  return taper::resize_as_(self(), the_template, memory_format);
}
Tensor& OtherMethods::unsqueeze_(int64_t dim) const { return taper::unsqueeze_(self(), dim); }
Tensor& OtherMethods::squeeze_() const { return taper::squeeze_(self()); }
Tensor& OtherMethods::squeeze_(int64_t dim) const { return taper::squeeze_(self(), dim); }
Tensor& OtherMethods::squeeze_(IntArrayRef dim) const { return taper::squeeze_(self(), dim); }
Tensor& OtherMethods::transpose_(int64_t dim0, int64_t dim1) const {
  return taper::transpose_(self(), dim0, dim1);
}
Tensor& OtherMethods::swapdims_(int64_t dim0, int64_t dim1) const {
  return taper::transpose_(self(), dim0, dim1);
}
Tensor& OtherMethods::swapaxes_(int64_t axis0, int64_t axis1) const {
  return taper::transpose_(self(), axis0, axis1);
}
Tensor& OtherMethods::t_() const { return taper::t_(self()); }
Tensor& OtherMethods::as_strided_(IntArrayRef size, IntArrayRef stride,
                                  std::optional<int64_t> storage_offset) const {
  return taper::as_strided_(self(), size, stride, storage_offset);
}
Tensor& OtherMethods::set_(const Tensor& source) const { return taper::set_(self(), source); }
Tensor& OtherMethods::set_() const { return taper::set_(self()); }

Tensor OtherMethods::swapdims(int64_t dim0, int64_t dim1) const {
  return taper::transpose(self(), dim0, dim1);
}
Tensor OtherMethods::narrow_copy(int64_t dim, int64_t start, int64_t length) const {
  return taper::narrow(self(), dim, start, length).clone(MemoryFormat::Contiguous);
}
std::vector<Tensor> OtherMethods::vsplit(int64_t sections) const {
  return taper::vsplit(self(), sections);
}
std::vector<Tensor> OtherMethods::vsplit(IntArrayRef indices) const {
  return taper::vsplit(self(), indices);
}
std::vector<Tensor> OtherMethods::hsplit(int64_t sections) const {
  return taper::hsplit(self(), sections);
}
std::vector<Tensor> OtherMethods::hsplit(IntArrayRef indices) const {
  return taper::hsplit(self(), indices);
}
std::vector<Tensor> OtherMethods::dsplit(int64_t sections) const {
  return taper::dsplit(self(), sections);
}
std::vector<Tensor> OtherMethods::dsplit(IntArrayRef indices) const {
  return taper::dsplit(self(), indices);
}
std::vector<Tensor> OtherMethods::unsafe_chunk(int64_t chunks, int64_t dim) const {
  return taper::chunk(self(), chunks, dim);
}
std::vector<Tensor> OtherMethods::unsafe_split(int64_t split_size, int64_t dim) const {
  return taper::split(self(), split_size, dim);
}
Tensor OtherMethods::rot90(int64_t k, IntArrayRef dims) const {
  return taper::rot90(self(), k, dims);
}
Tensor OtherMethods::as_strided_scatter(const Tensor& src, IntArrayRef size, IntArrayRef stride,
                                        std::optional<int64_t> storage_offset) const {
  return taper::as_strided_scatter(self(), src, size, stride, storage_offset);
}
Tensor& OtherMethods::tril_(int64_t diagonal) const {
  return assign(self(), taper::tril(self(), diagonal));
}
Tensor& OtherMethods::triu_(int64_t diagonal) const {
  return assign(self(), taper::triu(self(), diagonal));
}
Tensor OtherMethods::diag(int64_t diagonal) const { return taper::diag(self(), diagonal); }
Tensor OtherMethods::diag_embed(int64_t offset, int64_t dim1, int64_t dim2) const {
  return taper::diag_embed(self(), offset, dim1, dim2);
}
Tensor OtherMethods::diagflat(int64_t offset) const { return taper::diagflat(self(), offset); }
Tensor OtherMethods::diagonal_scatter(const Tensor& src, int64_t offset, int64_t dim1,
                                      int64_t dim2) const {
  return taper::diagonal_scatter(self(), src, offset, dim1, dim2);
}
Tensor& OtherMethods::fill_diagonal_(const Scalar& fill_value, bool wrap) const {
  return taper::fill_diagonal_(self(), fill_value, wrap);
}

Tensor OtherMethods::argwhere() const { return taper::nonzero(self()); }
std::vector<Tensor> OtherMethods::nonzero_numpy() const { return taper::nonzero_numpy(self()); }
Tensor OtherMethods::nonzero_static(int64_t size, int64_t fill_value) const {
  return taper::nonzero_static(self(), size, fill_value);
}
Tensor OtherMethods::index_fill(int64_t dim, const Tensor& index, const Scalar& value) const {
  return taper::index_fill(self(), dim, index, value);
}
Tensor OtherMethods::index_fill(int64_t dim, const Tensor& index, const Tensor& value) const {
  return taper::index_fill(self(), dim, index, value);
}
Tensor& OtherMethods::index_fill_(int64_t dim, const Tensor& index, const Scalar& value) const {
  return assign(self(), taper::index_fill(self(), dim, index, value));
}
Tensor& OtherMethods::index_fill_(int64_t dim, const Tensor& index, const Tensor& value) const {
  return assign(self(), taper::index_fill(self(), dim, index, value));
}
Tensor OtherMethods::index_reduce(int64_t dim, const Tensor& index, const Tensor& source,
                                  std::string_view reduce, bool include_self) const {
  return taper::index_reduce(self(), dim, index, source, reduce, include_self);
}
Tensor& OtherMethods::index_reduce_(int64_t dim, const Tensor& index, const Tensor& source,
                                    std::string_view reduce, bool include_self) const {
  return assign(self(), taper::index_reduce(self(), dim, index, source, reduce, include_self));
}
Tensor OtherMethods::scatter_reduce(int64_t dim, const Tensor& index, const Tensor& src,
                                    std::string_view reduce, bool include_self) const {
  return taper::scatter_reduce(self(), dim, index, src, reduce, include_self);
}
Tensor& OtherMethods::scatter_reduce_(int64_t dim, const Tensor& index, const Tensor& src,
                                      std::string_view reduce, bool include_self) const {
  return assign(self(), taper::scatter_reduce(self(), dim, index, src, reduce, include_self));
}
Tensor OtherMethods::masked_scatter(const Tensor& mask, const Tensor& source) const {
  return taper::masked_scatter(self(), mask, source);
}
Tensor& OtherMethods::masked_scatter_(const Tensor& mask, const Tensor& source) const {
  return assign(self(), taper::masked_scatter(self(), mask, source));
}
Tensor OtherMethods::put(const Tensor& index, const Tensor& source, bool accumulate) const {
  return taper::put(self(), index, source, accumulate);
}
Tensor& OtherMethods::put_(const Tensor& index, const Tensor& source, bool accumulate) const {
  return assign(self(), taper::put(self(), index, source, accumulate));
}

Tensor OtherMethods::logit(std::optional<double> eps) const { return taper::logit(self(), eps); }
Tensor& OtherMethods::logit_(std::optional<double> eps) const { return taper::logit_(self(), eps); }
Tensor OtherMethods::copysign(const Tensor& other) const { return taper::copysign(self(), other); }
Tensor OtherMethods::copysign(const Scalar& other) const { return taper::copysign(self(), other); }
Tensor& OtherMethods::copysign_(const Tensor& other) const {
  return taper::copysign_(self(), other);
}
Tensor& OtherMethods::copysign_(const Scalar& other) const {
  return taper::copysign_(self(), other);
}
Tensor OtherMethods::xlogy(const Tensor& other) const { return taper::xlogy(self(), other); }
Tensor OtherMethods::xlogy(const Scalar& other) const { return taper::xlogy(self(), other); }
Tensor& OtherMethods::xlogy_(const Tensor& other) const { return taper::xlogy_(self(), other); }
Tensor& OtherMethods::xlogy_(const Scalar& other) const { return taper::xlogy_(self(), other); }
Tensor OtherMethods::float_power(const Tensor& exponent) const {
  return taper::float_power(self(), exponent);
}
Tensor OtherMethods::float_power(const Scalar& exponent) const {
  return taper::float_power(self(), exponent);
}
Tensor OtherMethods::bitwise_left_shift(const Tensor& other) const {
  return taper::bitwise_left_shift(self(), other);
}
Tensor OtherMethods::bitwise_left_shift(const Scalar& other) const {
  return taper::bitwise_left_shift(self(), other);
}
Tensor& OtherMethods::bitwise_left_shift_(const Tensor& other) const {
  return taper::bitwise_left_shift_(self(), other);
}
Tensor& OtherMethods::bitwise_left_shift_(const Scalar& other) const {
  return taper::bitwise_left_shift_(self(), other);
}
Tensor OtherMethods::bitwise_right_shift(const Tensor& other) const {
  return taper::bitwise_right_shift(self(), other);
}
Tensor OtherMethods::bitwise_right_shift(const Scalar& other) const {
  return taper::bitwise_right_shift(self(), other);
}
Tensor& OtherMethods::bitwise_right_shift_(const Tensor& other) const {
  return taper::bitwise_right_shift_(self(), other);
}
Tensor& OtherMethods::bitwise_right_shift_(const Scalar& other) const {
  return taper::bitwise_right_shift_(self(), other);
}
Tensor OtherMethods::__lshift__(const Scalar& other) const {
  return taper::bitwise_left_shift(self(), other);
}
Tensor OtherMethods::__lshift__(const Tensor& other) const {
  return taper::bitwise_left_shift(self(), other);
}
Tensor OtherMethods::__rshift__(const Scalar& other) const {
  return taper::bitwise_right_shift(self(), other);
}
Tensor OtherMethods::__rshift__(const Tensor& other) const {
  return taper::bitwise_right_shift(self(), other);
}
std::tuple<Tensor, Tensor> OtherMethods::frexp() const { return taper::frexp(self()); }
Tensor OtherMethods::polygamma(int64_t n) const { return taper::polygamma(n, self()); }
Tensor OtherMethods::mvlgamma(int64_t p) const { return taper::mvlgamma(self(), p); }
Tensor OtherMethods::isclose(const Tensor& other, double rtol, double atol, bool equal_nan) const {
  return taper::isclose(self(), other, rtol, atol, equal_nan);
}
bool OtherMethods::allclose(const Tensor& other, double rtol, double atol, bool equal_nan) const {
  return taper::allclose(self(), other, rtol, atol, equal_nan);
}
bool OtherMethods::equal(const Tensor& other) const { return taper::equal(self(), other); }
bool OtherMethods::is_nonzero() const { return taper::is_nonzero(self()); }

Tensor OtherMethods::ger(const Tensor& vec2) const { return taper::outer(self(), vec2); }
Tensor OtherMethods::cross(const Tensor& other, std::optional<int64_t> dim) const {
  return taper::cross(self(), other, dim);
}
Tensor OtherMethods::addmv(const Tensor& mat, const Tensor& vec, const Scalar& beta,
                           const Scalar& alpha) const {
  return taper::addmv(self(), mat, vec, beta, alpha);
}
Tensor& OtherMethods::addmv_(const Tensor& mat, const Tensor& vec, const Scalar& beta,
                             const Scalar& alpha) const {
  return assign(self(), taper::addmv(self(), mat, vec, beta, alpha));
}
Tensor& OtherMethods::addmm_(const Tensor& mat1, const Tensor& mat2, const Scalar& beta,
                             const Scalar& alpha) const {
  return assign(self(), taper::addmm(self(), mat1, mat2, beta, alpha));
}
Tensor& OtherMethods::baddbmm_(const Tensor& batch1, const Tensor& batch2, const Scalar& beta,
                               const Scalar& alpha) const {
  return assign(self(), taper::baddbmm(self(), batch1, batch2, beta, alpha));
}
Tensor OtherMethods::addbmm(const Tensor& batch1, const Tensor& batch2, const Scalar& beta,
                            const Scalar& alpha) const {
  return taper::addbmm(self(), batch1, batch2, beta, alpha);
}
Tensor& OtherMethods::addbmm_(const Tensor& batch1, const Tensor& batch2, const Scalar& beta,
                              const Scalar& alpha) const {
  return assign(self(), taper::addbmm(self(), batch1, batch2, beta, alpha));
}
Tensor OtherMethods::addr(const Tensor& vec1, const Tensor& vec2, const Scalar& beta,
                          const Scalar& alpha) const {
  return taper::addr(self(), vec1, vec2, beta, alpha);
}
Tensor& OtherMethods::addr_(const Tensor& vec1, const Tensor& vec2, const Scalar& beta,
                            const Scalar& alpha) const {
  return assign(self(), taper::addr(self(), vec1, vec2, beta, alpha));
}
Tensor OtherMethods::dist(const Tensor& other, const Scalar& p) const {
  return taper::dist(self(), other, p);
}
Tensor OtherMethods::renorm(const Scalar& p, int64_t dim, const Scalar& maxnorm) const {
  return taper::renorm(self(), p, dim, maxnorm);
}
Tensor& OtherMethods::renorm_(const Scalar& p, int64_t dim, const Scalar& maxnorm) const {
  return assign(self(), taper::renorm(before_overwriting(self()), p, dim, maxnorm));
}

Tensor OtherMethods::sum_to_size(IntArrayRef size) const {
  return taper::sum_to_size(self(), size);
}
Tensor& OtherMethods::cumsum_(int64_t dim, std::optional<ScalarType> dtype) const {
  return assign(self(), taper::cumsum(self(), dim, dtype));
}
Tensor& OtherMethods::cumprod_(int64_t dim, std::optional<ScalarType> dtype) const {
  return assign(self(), taper::cumprod(before_overwriting(self()), dim, dtype));
}
std::tuple<Tensor, Tensor> OtherMethods::cummax(int64_t dim) const {
  return taper::cummax(self(), dim);
}
std::tuple<Tensor, Tensor> OtherMethods::cummin(int64_t dim) const {
  return taper::cummin(self(), dim);
}
Tensor OtherMethods::logcumsumexp(int64_t dim) const { return taper::logcumsumexp(self(), dim); }
std::tuple<Tensor, Tensor> OtherMethods::aminmax(std::optional<int64_t> dim, bool keepdim) const {
  return taper::aminmax(self(), dim, keepdim);
}
Tensor OtherMethods::median() const { return taper::median(self()); }
std::tuple<Tensor, Tensor> OtherMethods::median(int64_t dim, bool keepdim) const {
  return taper::median(self(), dim, keepdim);
}
Tensor OtherMethods::nanmedian() const { return taper::nanmedian(self()); }
std::tuple<Tensor, Tensor> OtherMethods::nanmedian(int64_t dim, bool keepdim) const {
  return taper::nanmedian(self(), dim, keepdim);
}
std::tuple<Tensor, Tensor> OtherMethods::mode(int64_t dim, bool keepdim) const {
  return taper::mode(self(), dim, keepdim);
}
std::tuple<Tensor, Tensor> OtherMethods::kthvalue(int64_t k, int64_t dim, bool keepdim) const {
  return taper::kthvalue(self(), k, dim, keepdim);
}
Tensor OtherMethods::count_nonzero(std::optional<int64_t> dim) const {
  return taper::count_nonzero(self(), dim);
}
Tensor OtherMethods::count_nonzero(IntArrayRef dim) const {
  return taper::count_nonzero(self(), dim);
}
Tensor OtherMethods::nansum(OptionalIntArrayRef dim, bool keepdim,
                            std::optional<ScalarType> dtype) const {
  return taper::nansum(self(), dim, keepdim, dtype);
}
Tensor OtherMethods::nanmean(OptionalIntArrayRef dim, bool keepdim,
                             std::optional<ScalarType> dtype) const {
  return taper::nanmean(self(), dim, keepdim, dtype);
}
Tensor OtherMethods::histc(int64_t bins, const Scalar& min, const Scalar& max) const {
  return taper::histc(self(), bins, min, max);
}
Tensor OtherMethods::quantile(const Tensor& q, std::optional<int64_t> dim, bool keepdim,
                              std::string_view interpolation) const {
  return taper::quantile(self(), q, dim, keepdim, interpolation);
}
Tensor OtherMethods::quantile(double q, std::optional<int64_t> dim, bool keepdim,
                              std::string_view interpolation) const {
  return taper::quantile(self(), q, dim, keepdim, interpolation);
}
Tensor OtherMethods::nanquantile(const Tensor& q, std::optional<int64_t> dim, bool keepdim,
                                 std::string_view interpolation) const {
  return taper::nanquantile(self(), q, dim, keepdim, interpolation);
}
Tensor OtherMethods::nanquantile(double q, std::optional<int64_t> dim, bool keepdim,
                                 std::string_view interpolation) const {
  return taper::nanquantile(self(), q, dim, keepdim, interpolation);
}

Tensor& OtherMethods::uniform_(double from, double to, const OptionalGenerator& generator) const {
  return taper::uniform_(self(), from, to, generator);
}
Tensor& OtherMethods::normal_(double mean, double deviation,
                              const OptionalGenerator& generator) const {
  return taper::normal_(self(), mean, deviation, generator);
}
Tensor& OtherMethods::exponential_(double lambd, const OptionalGenerator& generator) const {
  return taper::exponential_(self(), lambd, generator);
}
Tensor& OtherMethods::cauchy_(double median, double sigma,
                              const OptionalGenerator& generator) const {
  return taper::cauchy_(self(), median, sigma, generator);
}
Tensor& OtherMethods::log_normal_(double mean, double deviation,
                                  const OptionalGenerator& generator) const {
  return taper::log_normal_(self(), mean, deviation, generator);
}
Tensor& OtherMethods::geometric_(double p, const OptionalGenerator& generator) const {
  return taper::geometric_(self(), p, generator);
}
Tensor& OtherMethods::random_(const OptionalGenerator& generator) const {
  return taper::random_(self(), generator);
}
Tensor& OtherMethods::random_(int64_t to, const OptionalGenerator& generator) const {
  return taper::random_(self(), to, generator);
}
Tensor& OtherMethods::random_(int64_t from, std::optional<int64_t> to,
                              const OptionalGenerator& generator) const {
  return taper::random_(self(), from, to, generator);
}
Tensor& OtherMethods::bernoulli_(double p, const OptionalGenerator& generator) const {
  return taper::bernoulli_(self(), p, generator);
}
Tensor& OtherMethods::bernoulli_(const Tensor& p, const OptionalGenerator& generator) const {
  return taper::bernoulli_(self(), p, generator);
}
Tensor OtherMethods::bernoulli(const OptionalGenerator& generator) const {
  return taper::bernoulli(self(), generator);
}
Tensor OtherMethods::bernoulli(double p, const OptionalGenerator& generator) const {
  return taper::bernoulli(self(), p, generator);
}
Tensor OtherMethods::multinomial(int64_t num_samples, bool replacement,
                                 const OptionalGenerator& generator) const {
  return taper::multinomial(self(), num_samples, replacement, generator);
}

Tensor Tensor::diff(int64_t n, int64_t dim, const std::optional<Tensor>& prepend,
                    const std::optional<Tensor>& append) const {
  return taper::diff(*this, n, dim, prepend, append);
}
Tensor Tensor::bincount(const std::optional<Tensor>& weights, int64_t minlength) const {
  return taper::bincount(*this, weights, minlength);
}
Tensor Tensor::cov(int64_t correction, const std::optional<Tensor>& fweights,
                   const std::optional<Tensor>& aweights) const {
  return taper::cov(*this, correction, fweights, aweights);
}
std::tuple<Tensor, Tensor> Tensor::histogram(int64_t bins, OptionalArrayRef<double> range,
                                             const std::optional<Tensor>& weight,
                                             bool density) const {
  return taper::histogram(*this, bins, range, weight, density);
}
std::tuple<Tensor, Tensor> Tensor::histogram(const Tensor& bins,
                                             const std::optional<Tensor>& weight,
                                             bool density) const {
  return taper::histogram(*this, bins, weight, density);
}
Tensor Tensor::stft(int64_t n_fft, std::optional<int64_t> hop_length,
                    std::optional<int64_t> win_length, const std::optional<Tensor>& window,
                    bool normalized, std::optional<bool> onesided,
                    std::optional<bool> return_complex, std::optional<bool> align_to_window) const {
  return taper::stft(*this, n_fft, hop_length, win_length, window, normalized, onesided,
                     return_complex, align_to_window);
}
Tensor Tensor::stft(int64_t n_fft, std::optional<int64_t> hop_length,
                    std::optional<int64_t> win_length, const std::optional<Tensor>& window,
                    bool center, std::string_view pad_mode, bool normalized,
                    std::optional<bool> onesided, std::optional<bool> return_complex,
                    std::optional<bool> align_to_window) const {
  return taper::stft(*this, n_fft, hop_length, win_length, window, center, pad_mode, normalized,
                     onesided, return_complex, align_to_window);
}
Tensor Tensor::istft(int64_t n_fft, std::optional<int64_t> hop_length,
                     std::optional<int64_t> win_length, const std::optional<Tensor>& window,
                     bool center, bool normalized, std::optional<bool> onesided,
                     std::optional<int64_t> length, bool return_complex) const {
  return taper::istft(*this, n_fft, hop_length, win_length, window, center, normalized, onesided,
                      length, return_complex);
}

}  // namespace taper
