// The methods of the less common ops. They are defined out of line, so that tensor.h need not
// include the headers that declare and describe their functions.
#pragma once

#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "taper/generator.h"
#include "taper/optional_array_ref.h"
#include "taper/tensor_base.h"

// Those that take nothing, those that take one other tensor, and those of each with in-place forms.
// clang-format off
#define TAPER_OTHER_UNARY_OPS(X)                                                               \
  X(angle) X(conj) X(conj_physical) X(resolve_conj) X(resolve_neg) X(adjoint) X(mH)            \
  X(matrix_H) X(sgn) X(trace) X(msort) X(lgamma) X(digamma) X(erfinv) X(i0) X(signbit)         \
  X(sinc) X(deg2rad) X(rad2deg) X(isposinf) X(isneginf) X(isreal) X(corrcoef) X(ravel)         \
  X(positive) X(flipud) X(fliplr)
#define TAPER_OTHER_BINARY_OPS(X)                                                              \
  X(vdot) X(inner) X(kron) X(hypot) X(logaddexp) X(logaddexp2) X(fmax) X(fmin) X(heaviside)    \
  X(ldexp) X(nextafter) X(gcd) X(lcm) X(igamma) X(igammac)
#define TAPER_OTHER_UNARY_IN_PLACE(X)                                                          \
  X(sgn) X(conj_physical) X(lgamma) X(digamma) X(erfinv) X(i0) X(sinc) X(deg2rad)              \
  X(rad2deg)
#define TAPER_OTHER_BINARY_IN_PLACE(X)                                                         \
  X(hypot) X(heaviside) X(ldexp) X(nextafter) X(gcd) X(lcm) X(igamma) X(igammac)
// clang-format on

namespace taper {

class TAPER_API OtherMethods {
 public:
#define TAPER_UNARY(name) Tensor name() const;
#define TAPER_BINARY(name) Tensor name(const Tensor& other) const;
#define TAPER_UNARY_IN_PLACE(name) Tensor& name##_() const;
#define TAPER_BINARY_IN_PLACE(name) Tensor& name##_(const Tensor& other) const;
  TAPER_OTHER_UNARY_OPS(TAPER_UNARY)
  TAPER_OTHER_BINARY_OPS(TAPER_BINARY)
  TAPER_OTHER_UNARY_IN_PLACE(TAPER_UNARY_IN_PLACE)
  TAPER_OTHER_BINARY_IN_PLACE(TAPER_BINARY_IN_PLACE)
#undef TAPER_UNARY
#undef TAPER_BINARY
#undef TAPER_UNARY_IN_PLACE
#undef TAPER_BINARY_IN_PLACE

  // Geometry, changed in place. Every handle to the tensor sees the change.
  const Tensor& resize_(IntArrayRef size, std::optional<MemoryFormat> memory_format = {}) const;
  const Tensor& resize_as_(const Tensor& the_template,
                           std::optional<MemoryFormat> memory_format = {}) const;
  Tensor& unsqueeze_(int64_t dim) const;
  Tensor& squeeze_() const;
  Tensor& squeeze_(int64_t dim) const;
  Tensor& squeeze_(IntArrayRef dim) const;
  Tensor& transpose_(int64_t dim0, int64_t dim1) const;
  Tensor& swapdims_(int64_t dim0, int64_t dim1) const;
  Tensor& swapaxes_(int64_t axis0, int64_t axis1) const;
  Tensor& t_() const;
  Tensor& as_strided_(IntArrayRef size, IntArrayRef stride,
                      std::optional<int64_t> storage_offset = {}) const;
  Tensor& set_(const Tensor& source) const;
  Tensor& set_() const;

  // Views, and copies in another arrangement.
  Tensor swapdims(int64_t dim0, int64_t dim1) const;
  Tensor narrow_copy(int64_t dim, int64_t start, int64_t length) const;
  std::vector<Tensor> vsplit(int64_t sections) const;
  std::vector<Tensor> vsplit(IntArrayRef indices) const;
  std::vector<Tensor> hsplit(int64_t sections) const;
  std::vector<Tensor> hsplit(IntArrayRef indices) const;
  std::vector<Tensor> dsplit(int64_t sections) const;
  std::vector<Tensor> dsplit(IntArrayRef indices) const;
  std::vector<Tensor> unsafe_chunk(int64_t chunks, int64_t dim = 0) const;
  std::vector<Tensor> unsafe_split(int64_t split_size, int64_t dim = 0) const;
  Tensor rot90(int64_t k = 1, IntArrayRef dims = {0, 1}) const;
  Tensor as_strided_scatter(const Tensor& src, IntArrayRef size, IntArrayRef stride,
                            std::optional<int64_t> storage_offset = {}) const;
  Tensor& tril_(int64_t diagonal = 0) const;
  Tensor& triu_(int64_t diagonal = 0) const;
  Tensor diag(int64_t diagonal = 0) const;
  Tensor diag_embed(int64_t offset = 0, int64_t dim1 = -2, int64_t dim2 = -1) const;
  Tensor diagflat(int64_t offset = 0) const;
  Tensor diagonal_scatter(const Tensor& src, int64_t offset = 0, int64_t dim1 = 0,
                          int64_t dim2 = 1) const;
  Tensor& fill_diagonal_(const Scalar& fill_value, bool wrap = false) const;

  // By index or by mask.
  Tensor argwhere() const;
  std::vector<Tensor> nonzero_numpy() const;
  Tensor nonzero_static(int64_t size, int64_t fill_value = -1) const;
  Tensor index_fill(int64_t dim, const Tensor& index, const Scalar& value) const;
  Tensor index_fill(int64_t dim, const Tensor& index, const Tensor& value) const;
  Tensor& index_fill_(int64_t dim, const Tensor& index, const Scalar& value) const;
  Tensor& index_fill_(int64_t dim, const Tensor& index, const Tensor& value) const;
  Tensor index_reduce(int64_t dim, const Tensor& index, const Tensor& source,
                      std::string_view reduce, bool include_self = true) const;
  Tensor& index_reduce_(int64_t dim, const Tensor& index, const Tensor& source,
                        std::string_view reduce, bool include_self = true) const;
  Tensor scatter_reduce(int64_t dim, const Tensor& index, const Tensor& src,
                        std::string_view reduce, bool include_self = true) const;
  Tensor& scatter_reduce_(int64_t dim, const Tensor& index, const Tensor& src,
                          std::string_view reduce, bool include_self = true) const;
  Tensor masked_scatter(const Tensor& mask, const Tensor& source) const;
  Tensor& masked_scatter_(const Tensor& mask, const Tensor& source) const;
  Tensor put(const Tensor& index, const Tensor& source, bool accumulate = false) const;
  Tensor& put_(const Tensor& index, const Tensor& source, bool accumulate = false) const;

  // Elementwise.
  Tensor logit(std::optional<double> eps = {}) const;
  Tensor& logit_(std::optional<double> eps = {}) const;
  Tensor copysign(const Tensor& other) const;
  Tensor copysign(const Scalar& other) const;
  Tensor& copysign_(const Tensor& other) const;
  Tensor& copysign_(const Scalar& other) const;
  Tensor xlogy(const Tensor& other) const;
  Tensor xlogy(const Scalar& other) const;
  Tensor& xlogy_(const Tensor& other) const;
  Tensor& xlogy_(const Scalar& other) const;
  Tensor float_power(const Tensor& exponent) const;
  Tensor float_power(const Scalar& exponent) const;
  Tensor bitwise_left_shift(const Tensor& other) const;
  Tensor bitwise_left_shift(const Scalar& other) const;
  Tensor& bitwise_left_shift_(const Tensor& other) const;
  Tensor& bitwise_left_shift_(const Scalar& other) const;
  Tensor bitwise_right_shift(const Tensor& other) const;
  Tensor bitwise_right_shift(const Scalar& other) const;
  Tensor& bitwise_right_shift_(const Tensor& other) const;
  Tensor& bitwise_right_shift_(const Scalar& other) const;
  Tensor __lshift__(const Scalar& other) const;
  Tensor __lshift__(const Tensor& other) const;
  Tensor __rshift__(const Scalar& other) const;
  Tensor __rshift__(const Tensor& other) const;
  std::tuple<Tensor, Tensor> frexp() const;
  Tensor polygamma(int64_t n) const;
  Tensor mvlgamma(int64_t p) const;
  Tensor isclose(const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
                 bool equal_nan = false) const;
  bool allclose(const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
                bool equal_nan = false) const;
  bool equal(const Tensor& other) const;
  bool is_nonzero() const;

  // Products and norms.
  Tensor ger(const Tensor& vec2) const;
  Tensor cross(const Tensor& other, std::optional<int64_t> dim = {}) const;
  Tensor addmv(const Tensor& mat, const Tensor& vec, const Scalar& beta = 1,
               const Scalar& alpha = 1) const;
  Tensor& addmv_(const Tensor& mat, const Tensor& vec, const Scalar& beta = 1,
                 const Scalar& alpha = 1) const;
  Tensor& addmm_(const Tensor& mat1, const Tensor& mat2, const Scalar& beta = 1,
                 const Scalar& alpha = 1) const;
  Tensor& baddbmm_(const Tensor& batch1, const Tensor& batch2, const Scalar& beta = 1,
                   const Scalar& alpha = 1) const;
  Tensor addbmm(const Tensor& batch1, const Tensor& batch2, const Scalar& beta = 1,
                const Scalar& alpha = 1) const;
  Tensor& addbmm_(const Tensor& batch1, const Tensor& batch2, const Scalar& beta = 1,
                  const Scalar& alpha = 1) const;
  Tensor addr(const Tensor& vec1, const Tensor& vec2, const Scalar& beta = 1,
              const Scalar& alpha = 1) const;
  Tensor& addr_(const Tensor& vec1, const Tensor& vec2, const Scalar& beta = 1,
                const Scalar& alpha = 1) const;
  Tensor dist(const Tensor& other, const Scalar& p = 2) const;
  Tensor renorm(const Scalar& p, int64_t dim, const Scalar& maxnorm) const;
  Tensor& renorm_(const Scalar& p, int64_t dim, const Scalar& maxnorm) const;

  // Reductions, scans and statistics.
  Tensor sum_to_size(IntArrayRef size) const;
  Tensor& cumsum_(int64_t dim, std::optional<ScalarType> dtype = {}) const;
  Tensor& cumprod_(int64_t dim, std::optional<ScalarType> dtype = {}) const;
  std::tuple<Tensor, Tensor> cummax(int64_t dim) const;
  std::tuple<Tensor, Tensor> cummin(int64_t dim) const;
  Tensor logcumsumexp(int64_t dim) const;
  std::tuple<Tensor, Tensor> aminmax(std::optional<int64_t> dim = {}, bool keepdim = false) const;
  Tensor median() const;
  std::tuple<Tensor, Tensor> median(int64_t dim, bool keepdim = false) const;
  Tensor nanmedian() const;
  std::tuple<Tensor, Tensor> nanmedian(int64_t dim, bool keepdim = false) const;
  std::tuple<Tensor, Tensor> mode(int64_t dim = -1, bool keepdim = false) const;
  std::tuple<Tensor, Tensor> kthvalue(int64_t k, int64_t dim = -1, bool keepdim = false) const;
  Tensor count_nonzero(std::optional<int64_t> dim = {}) const;
  Tensor count_nonzero(IntArrayRef dim) const;
  Tensor nansum(OptionalIntArrayRef dim = {}, bool keepdim = false,
                std::optional<ScalarType> dtype = {}) const;
  Tensor nanmean(OptionalIntArrayRef dim = {}, bool keepdim = false,
                 std::optional<ScalarType> dtype = {}) const;
  Tensor histc(int64_t bins = 100, const Scalar& min = 0, const Scalar& max = 0) const;
  Tensor quantile(const Tensor& q, std::optional<int64_t> dim = {}, bool keepdim = false,
                  std::string_view interpolation = "linear") const;
  Tensor quantile(double q, std::optional<int64_t> dim = {}, bool keepdim = false,
                  std::string_view interpolation = "linear") const;
  Tensor nanquantile(const Tensor& q, std::optional<int64_t> dim = {}, bool keepdim = false,
                     std::string_view interpolation = "linear") const;
  Tensor nanquantile(double q, std::optional<int64_t> dim = {}, bool keepdim = false,
                     std::string_view interpolation = "linear") const;

  // Random numbers.
  Tensor& uniform_(double from = 0, double to = 1, const OptionalGenerator& generator = {}) const;
  Tensor& normal_(double mean = 0, double deviation = 1,
                  const OptionalGenerator& generator = {}) const;
  Tensor& exponential_(double lambd = 1, const OptionalGenerator& generator = {}) const;
  Tensor& cauchy_(double median = 0, double sigma = 1,
                  const OptionalGenerator& generator = {}) const;
  Tensor& log_normal_(double mean = 1, double deviation = 2,
                      const OptionalGenerator& generator = {}) const;
  Tensor& geometric_(double p, const OptionalGenerator& generator = {}) const;
  Tensor& random_(const OptionalGenerator& generator = {}) const;
  Tensor& random_(int64_t to, const OptionalGenerator& generator = {}) const;
  Tensor& random_(int64_t from, std::optional<int64_t> to,
                  const OptionalGenerator& generator = {}) const;
  Tensor& bernoulli_(double p = 0.5, const OptionalGenerator& generator = {}) const;
  Tensor& bernoulli_(const Tensor& p, const OptionalGenerator& generator = {}) const;
  Tensor bernoulli(const OptionalGenerator& generator = {}) const;
  Tensor bernoulli(double p, const OptionalGenerator& generator = {}) const;
  Tensor multinomial(int64_t num_samples, bool replacement = false,
                     const OptionalGenerator& generator = {}) const;

 private:
  Tensor& self() const;
};

}  // namespace taper
