// Ops that reduce, scan or order along dimensions.
#pragma once

#include <optional>
#include <tuple>

#include "taper/optional_array_ref.h"
#include "taper/tensor_base.h"

namespace taper {

// Without dimensions, or with an empty list, these reduce all. Integers add and multiply as int64.
TAPER_API Tensor sum(const Tensor& self, std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor sum(const Tensor& self, OptionalIntArrayRef dim, bool keepdim = false,
                     std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor mean(const Tensor& self, std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor mean(const Tensor& self, OptionalIntArrayRef dim, bool keepdim = false,
                      std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor prod(const Tensor& self, std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor prod(const Tensor& self, int64_t dim, bool keepdim = false,
                      std::optional<ScalarType> dtype = std::nullopt);

// NaN counts as both the largest and the smallest value. Of equal values, the first gives the
// index.
TAPER_API Tensor amax(const Tensor& self, IntArrayRef dim = {}, bool keepdim = false);
TAPER_API Tensor max(const Tensor& self);
TAPER_API std::tuple<Tensor, Tensor> max(const Tensor& self, int64_t dim, bool keepdim = false);
TAPER_API Tensor argmax(const Tensor& self, std::optional<int64_t> dim = std::nullopt,
                        bool keepdim = false);
TAPER_API Tensor amin(const Tensor& self, IntArrayRef dim = {}, bool keepdim = false);
TAPER_API Tensor min(const Tensor& self);
TAPER_API std::tuple<Tensor, Tensor> min(const Tensor& self, int64_t dim, bool keepdim = false);
TAPER_API Tensor argmin(const Tensor& self, std::optional<int64_t> dim = std::nullopt,
                        bool keepdim = false);

// An empty list of dimensions reduces none.
TAPER_API Tensor any(const Tensor& self);
TAPER_API Tensor any(const Tensor& self, int64_t dim, bool keepdim = false);
TAPER_API Tensor any(const Tensor& self, OptionalIntArrayRef dim, bool keepdim = false);
TAPER_API Tensor all(const Tensor& self);
TAPER_API Tensor all(const Tensor& self, int64_t dim, bool keepdim = false);
TAPER_API Tensor all(const Tensor& self, OptionalIntArrayRef dim, bool keepdim = false);

// The divisor is the count less the correction, which is 1 by default and when `unbiased`.
TAPER_API Tensor var(const Tensor& self, bool unbiased);
TAPER_API Tensor var(const Tensor& self, OptionalIntArrayRef dim, bool unbiased,
                     bool keepdim = false);
TAPER_API Tensor var(const Tensor& self, OptionalIntArrayRef dim = std::nullopt,
                     const std::optional<Scalar>& correction = std::nullopt, bool keepdim = false);
TAPER_API Tensor std(const Tensor& self, bool unbiased);
TAPER_API Tensor std(const Tensor& self, OptionalIntArrayRef dim, bool unbiased,
                     bool keepdim = false);
TAPER_API Tensor std(const Tensor& self, OptionalIntArrayRef dim = std::nullopt,
                     const std::optional<Scalar>& correction = std::nullopt, bool keepdim = false);
TAPER_API std::tuple<Tensor, Tensor> var_mean(const Tensor& self, bool unbiased);
TAPER_API std::tuple<Tensor, Tensor> var_mean(const Tensor& self, OptionalIntArrayRef dim,
                                              bool unbiased, bool keepdim = false);
TAPER_API std::tuple<Tensor, Tensor> var_mean(
    const Tensor& self, OptionalIntArrayRef dim = std::nullopt,
    const std::optional<Scalar>& correction = std::nullopt, bool keepdim = false);
TAPER_API std::tuple<Tensor, Tensor> std_mean(const Tensor& self, bool unbiased);
TAPER_API std::tuple<Tensor, Tensor> std_mean(const Tensor& self, OptionalIntArrayRef dim,
                                              bool unbiased, bool keepdim = false);
TAPER_API std::tuple<Tensor, Tensor> std_mean(
    const Tensor& self, OptionalIntArrayRef dim = std::nullopt,
    const std::optional<Scalar>& correction = std::nullopt, bool keepdim = false);

TAPER_API Tensor linalg_vector_norm(const Tensor& self, const Scalar& ord = 2,
                                    OptionalIntArrayRef dim = std::nullopt, bool keepdim = false,
                                    std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor norm(const Tensor& self, const Scalar& p = 2);
TAPER_API Tensor norm(const Tensor& self, const std::optional<Scalar>& p, ScalarType dtype);
TAPER_API Tensor norm(const Tensor& self, const std::optional<Scalar>& p, IntArrayRef dim,
                      bool keepdim = false);
TAPER_API Tensor norm(const Tensor& self, const std::optional<Scalar>& p, IntArrayRef dim,
                      bool keepdim, ScalarType dtype);
TAPER_API Tensor logsumexp(const Tensor& self, IntArrayRef dim, bool keepdim = false);

TAPER_API Tensor softmax(const Tensor& self, int64_t dim,
                         std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor log_softmax(const Tensor& self, int64_t dim,
                             std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor cumsum(const Tensor& self, int64_t dim,
                        std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor cumprod(const Tensor& self, int64_t dim,
                         std::optional<ScalarType> dtype = std::nullopt);

// Gives zeros, not NaN, where every element is -infinity.
TAPER_API Tensor _safe_softmax(const Tensor& self, int64_t dim,
                               std::optional<ScalarType> dtype = std::nullopt);

// Values, then indices. Every sort is stable, and NaN is the largest value.
TAPER_API std::tuple<Tensor, Tensor> sort(const Tensor& self, int64_t dim = -1,
                                          bool descending = false);
TAPER_API std::tuple<Tensor, Tensor> sort(const Tensor& self, std::optional<bool> stable,
                                          int64_t dim = -1, bool descending = false);
TAPER_API std::tuple<Tensor, Tensor> topk(const Tensor& self, int64_t k, int64_t dim = -1,
                                          bool largest = true, bool sorted = true);
TAPER_API Tensor argsort(const Tensor& self, int64_t dim = -1, bool descending = false);
TAPER_API Tensor argsort(const Tensor& self, bool stable, int64_t dim, bool descending = false);

// Without these, a lone dimension would be taken for `unbiased`.
TAPER_API Tensor var(const Tensor& self, int dim);
TAPER_API Tensor std(const Tensor& self, int dim);
TAPER_API std::tuple<Tensor, Tensor> var_mean(const Tensor& self, int dim);
TAPER_API std::tuple<Tensor, Tensor> std_mean(const Tensor& self, int dim);

// With two tensors, these are `maximum` and `minimum`.
TAPER_API Tensor max(const Tensor& self, const Tensor& other);
TAPER_API Tensor min(const Tensor& self, const Tensor& other);

TAPER_API Tensor sum_to_size(const Tensor& self, IntArrayRef size);

template <class T>
class ReductionMethods {
 public:
  T sum(std::optional<ScalarType> dtype = std::nullopt) const { return taper::sum(self(), dtype); }
  T sum(OptionalIntArrayRef dim, bool keepdim = false,
        std::optional<ScalarType> dtype = std::nullopt) const {
    return taper::sum(self(), dim, keepdim, dtype);
  }
  T mean(std::optional<ScalarType> dtype = std::nullopt) const {
    return taper::mean(self(), dtype);
  }
  T mean(OptionalIntArrayRef dim, bool keepdim = false,
         std::optional<ScalarType> dtype = std::nullopt) const {
    return taper::mean(self(), dim, keepdim, dtype);
  }
  T prod(std::optional<ScalarType> dtype = std::nullopt) const {
    return taper::prod(self(), dtype);
  }
  T prod(int64_t dim, bool keepdim = false, std::optional<ScalarType> dtype = std::nullopt) const {
    return taper::prod(self(), dim, keepdim, dtype);
  }

  T amax(IntArrayRef dim = {}, bool keepdim = false) const {
    return taper::amax(self(), dim, keepdim);
  }
  T max() const { return taper::max(self()); }
  std::tuple<T, T> max(int64_t dim, bool keepdim = false) const {
    return taper::max(self(), dim, keepdim);
  }
  T max(const T& other) const { return taper::max(self(), other); }
  T argmax(std::optional<int64_t> dim = std::nullopt, bool keepdim = false) const {
    return taper::argmax(self(), dim, keepdim);
  }
  T amin(IntArrayRef dim = {}, bool keepdim = false) const {
    return taper::amin(self(), dim, keepdim);
  }
  T min() const { return taper::min(self()); }
  std::tuple<T, T> min(int64_t dim, bool keepdim = false) const {
    return taper::min(self(), dim, keepdim);
  }
  T min(const T& other) const { return taper::min(self(), other); }
  T argmin(std::optional<int64_t> dim = std::nullopt, bool keepdim = false) const {
    return taper::argmin(self(), dim, keepdim);
  }

  T any() const { return taper::any(self()); }
  T any(int64_t dim, bool keepdim = false) const { return taper::any(self(), dim, keepdim); }
  T any(OptionalIntArrayRef dim, bool keepdim = false) const {
    return taper::any(self(), dim, keepdim);
  }
  T all() const { return taper::all(self()); }
  T all(int64_t dim, bool keepdim = false) const { return taper::all(self(), dim, keepdim); }
  T all(OptionalIntArrayRef dim, bool keepdim = false) const {
    return taper::all(self(), dim, keepdim);
  }

  T var(bool unbiased) const { return taper::var(self(), unbiased); }
  T var(OptionalIntArrayRef dim, bool unbiased, bool keepdim = false) const {
    return taper::var(self(), dim, unbiased, keepdim);
  }
  T var(OptionalIntArrayRef dim = std::nullopt,
        const std::optional<Scalar>& correction = std::nullopt, bool keepdim = false) const {
    return taper::var(self(), dim, correction, keepdim);
  }
  T var(int dim) const { return taper::var(self(), dim); }
  T std(bool unbiased) const { return taper::std(self(), unbiased); }
  T std(OptionalIntArrayRef dim, bool unbiased, bool keepdim = false) const {
    return taper::std(self(), dim, unbiased, keepdim);
  }
  T std(OptionalIntArrayRef dim = std::nullopt,
        const std::optional<Scalar>& correction = std::nullopt, bool keepdim = false) const {
    return taper::std(self(), dim, correction, keepdim);
  }
  T std(int dim) const { return taper::std(self(), dim); }

  T norm(const Scalar& p = 2) const { return taper::norm(self(), p); }
  T norm(const std::optional<Scalar>& p, ScalarType dtype) const {
    return taper::norm(self(), p, dtype);
  }
  T norm(const std::optional<Scalar>& p, IntArrayRef dim, bool keepdim = false) const {
    return taper::norm(self(), p, dim, keepdim);
  }
  T norm(const std::optional<Scalar>& p, IntArrayRef dim, bool keepdim, ScalarType dtype) const {
    return taper::norm(self(), p, dim, keepdim, dtype);
  }
  T logsumexp(IntArrayRef dim, bool keepdim = false) const {
    return taper::logsumexp(self(), dim, keepdim);
  }

  T softmax(int64_t dim, std::optional<ScalarType> dtype = std::nullopt) const {
    return taper::softmax(self(), dim, dtype);
  }
  T log_softmax(int64_t dim, std::optional<ScalarType> dtype = std::nullopt) const {
    return taper::log_softmax(self(), dim, dtype);
  }
  T cumsum(int64_t dim, std::optional<ScalarType> dtype = std::nullopt) const {
    return taper::cumsum(self(), dim, dtype);
  }
  T cumprod(int64_t dim, std::optional<ScalarType> dtype = std::nullopt) const {
    return taper::cumprod(self(), dim, dtype);
  }

  std::tuple<T, T> sort(int64_t dim = -1, bool descending = false) const {
    return taper::sort(self(), dim, descending);
  }
  std::tuple<T, T> sort(std::optional<bool> stable, int64_t dim = -1,
                        bool descending = false) const {
    return taper::sort(self(), stable, dim, descending);
  }
  std::tuple<T, T> topk(int64_t k, int64_t dim = -1, bool largest = true,
                        bool sorted = true) const {
    return taper::topk(self(), k, dim, largest, sorted);
  }
  T argsort(int64_t dim = -1, bool descending = false) const {
    return taper::argsort(self(), dim, descending);
  }
  T argsort(bool stable, int64_t dim, bool descending = false) const {
    return taper::argsort(self(), stable, dim, descending);
  }

 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
