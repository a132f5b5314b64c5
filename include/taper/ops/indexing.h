// Ops that read or write elements by index. An index out of range throws, before anything is
// written.
#pragma once

#include <optional>
#include <string_view>

#include "taper/tensor_base.h"

namespace taper {

// NumPy's advanced indexing. An entry is a tensor of integers, a boolean mask, or nullopt for a
// whole dimension.
TAPER_API Tensor index(const Tensor& self, ArrayRef<std::optional<Tensor>> indices);
TAPER_API Tensor index_select(const Tensor& self, int64_t dim, const Tensor& index);
TAPER_API Tensor gather(const Tensor& self, int64_t dim, const Tensor& index,
                        bool sparse_grad = false);
TAPER_API Tensor take_along_dim(const Tensor& self, const Tensor& indices,
                                std::optional<int64_t> dim = std::nullopt);
TAPER_API Tensor flip(const Tensor& self, IntArrayRef dims);

// The shapes of these results depend on values, so a function that calls them is not planned.
TAPER_API Tensor nonzero(const Tensor& self);
TAPER_API Tensor take(const Tensor& self, const Tensor& index);
TAPER_API Tensor masked_select(const Tensor& self, const Tensor& mask);

// Where an index repeats, values are written or added in row-major order.
TAPER_API Tensor index_put(const Tensor& self, ArrayRef<std::optional<Tensor>> indices,
                           const Tensor& values, bool accumulate = false);
TAPER_API Tensor& index_put_(Tensor& self, ArrayRef<std::optional<Tensor>> indices,
                             const Tensor& values, bool accumulate = false);
TAPER_API Tensor index_copy(const Tensor& self, int64_t dim, const Tensor& index,
                            const Tensor& source);
TAPER_API Tensor& index_copy_(Tensor& self, int64_t dim, const Tensor& index, const Tensor& source);
TAPER_API Tensor index_add(const Tensor& self, int64_t dim, const Tensor& index,
                           const Tensor& source, const Scalar& alpha = 1);
TAPER_API Tensor& index_add_(Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                             const Scalar& alpha = 1);
TAPER_API Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src);
TAPER_API Tensor& scatter_(Tensor& self, int64_t dim, const Tensor& index, const Tensor& src);
TAPER_API Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value);
TAPER_API Tensor& scatter_(Tensor& self, int64_t dim, const Tensor& index, const Scalar& value);
// `reduce` is "add" or "multiply".
TAPER_API Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
                         std::string_view reduce);
TAPER_API Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value,
                         std::string_view reduce);
TAPER_API Tensor scatter_add(const Tensor& self, int64_t dim, const Tensor& index,
                             const Tensor& src);
TAPER_API Tensor& scatter_add_(Tensor& self, int64_t dim, const Tensor& index, const Tensor& src);

// With -1 classes, there is one more than the largest value.
TAPER_API Tensor one_hot(const Tensor& self, int64_t num_classes = -1);

template <class T>
class IndexingMethods {
 public:
  T index(ArrayRef<std::optional<T>> indices) const { return taper::index(self(), indices); }
  T index_select(int64_t dim, const T& index) const {
    return taper::index_select(self(), dim, index);
  }
  T gather(int64_t dim, const T& index, bool sparse_grad = false) const {
    return taper::gather(self(), dim, index, sparse_grad);
  }
  T take(const T& index) const { return taper::take(self(), index); }
  T take_along_dim(const T& indices, std::optional<int64_t> dim = std::nullopt) const {
    return taper::take_along_dim(self(), indices, dim);
  }
  T flip(IntArrayRef dims) const { return taper::flip(self(), dims); }
  T nonzero() const { return taper::nonzero(self()); }
  T masked_select(const T& mask) const { return taper::masked_select(self(), mask); }
  T index_put(ArrayRef<std::optional<T>> indices, const T& values, bool accumulate = false) const {
    return taper::index_put(self(), indices, values, accumulate);
  }
  T& index_put_(ArrayRef<std::optional<T>> indices, const T& values,
                bool accumulate = false) const {
    return taper::index_put_(mutable_self(), indices, values, accumulate);
  }
  T index_copy(int64_t dim, const T& index, const T& source) const {
    return taper::index_copy(self(), dim, index, source);
  }
  T& index_copy_(int64_t dim, const T& index, const T& source) const {
    return taper::index_copy_(mutable_self(), dim, index, source);
  }
  T index_add(int64_t dim, const T& index, const T& source, const Scalar& alpha = 1) const {
    return taper::index_add(self(), dim, index, source, alpha);
  }
  T& index_add_(int64_t dim, const T& index, const T& source, const Scalar& alpha = 1) const {
    return taper::index_add_(mutable_self(), dim, index, source, alpha);
  }
  T scatter(int64_t dim, const T& index, const T& src) const {
    return taper::scatter(self(), dim, index, src);
  }
  T& scatter_(int64_t dim, const T& index, const T& src) const {
    return taper::scatter_(mutable_self(), dim, index, src);
  }
  T scatter(int64_t dim, const T& index, const Scalar& value) const {
    return taper::scatter(self(), dim, index, value);
  }
  T& scatter_(int64_t dim, const T& index, const Scalar& value) const {
    return taper::scatter_(mutable_self(), dim, index, value);
  }
  template <class Source>
  T scatter(int64_t dim, const T& index, const Source& src, std::string_view reduce) const {
    return taper::scatter(self(), dim, index, src, reduce);
  }
  template <class Source>
  T& scatter_(int64_t dim, const T& index, const Source& src, std::string_view reduce) const {
    return self().copy_(scatter(dim, index, src, reduce));
  }
  T scatter_add(int64_t dim, const T& index, const T& src) const {
    return taper::scatter_add(self(), dim, index, src);
  }
  T& scatter_add_(int64_t dim, const T& index, const T& src) const {
    return taper::scatter_add_(mutable_self(), dim, index, src);
  }

 private:
  const T& self() const { return static_cast<const T&>(*this); }
  T& mutable_self() const { return const_cast<T&>(self()); }
};

}  // namespace taper
