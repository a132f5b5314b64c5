// Ops that give another view of the same elements.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "taper/tensor_base.h"

namespace taper {

TAPER_API Tensor view(const Tensor& self, IntArrayRef size);
// The same bits as another dtype of the same size.
TAPER_API Tensor view(const Tensor& self, ScalarType dtype);
TAPER_API Tensor view_as(const Tensor& self, const Tensor& other);
// These three copy if no view has the shape.
TAPER_API Tensor reshape(const Tensor& self, IntArrayRef shape);
TAPER_API Tensor reshape_as(const Tensor& self, const Tensor& other);
TAPER_API Tensor flatten(const Tensor& self, int64_t start_dim = 0, int64_t end_dim = -1);
TAPER_API Tensor unflatten(const Tensor& self, int64_t dim, IntArrayRef sizes);
TAPER_API Tensor squeeze(const Tensor& self);
TAPER_API Tensor squeeze(const Tensor& self, int64_t dim);
TAPER_API Tensor squeeze(const Tensor& self, IntArrayRef dims);
TAPER_API Tensor unsqueeze(const Tensor& self, int64_t dim);

TAPER_API Tensor permute(const Tensor& self, IntArrayRef dims);
TAPER_API Tensor transpose(const Tensor& self, int64_t dim0, int64_t dim1);
TAPER_API Tensor swapaxes(const Tensor& self, int64_t axis0, int64_t axis1);
TAPER_API Tensor t(const Tensor& self);
TAPER_API Tensor numpy_T(const Tensor& self);
TAPER_API Tensor mT(const Tensor& self);
TAPER_API Tensor movedim(const Tensor& self, IntArrayRef source, IntArrayRef destination);
TAPER_API Tensor moveaxis(const Tensor& self, IntArrayRef source, IntArrayRef destination);

TAPER_API Tensor expand(const Tensor& self, IntArrayRef size, bool implicit = false);
TAPER_API Tensor expand_as(const Tensor& self, const Tensor& other);
TAPER_API Tensor broadcast_to(const Tensor& self, IntArrayRef size);
TAPER_API std::vector<Tensor> broadcast_tensors(TensorList tensors);
TAPER_API std::vector<Tensor> meshgrid(TensorList tensors, std::string_view indexing = "ij");

TAPER_API Tensor select(const Tensor& self, int64_t dim, int64_t index);
TAPER_API Tensor slice(const Tensor& self, int64_t dim = 0,
                       std::optional<int64_t> start = std::nullopt,
                       std::optional<int64_t> end = std::nullopt, int64_t step = 1);
TAPER_API Tensor narrow(const Tensor& self, int64_t dim, int64_t start, int64_t length);
TAPER_API Tensor diagonal(const Tensor& self, int64_t offset = 0, int64_t dim1 = 0,
                          int64_t dim2 = 1);
TAPER_API Tensor unfold(const Tensor& self, int64_t dimension, int64_t size, int64_t step);

TAPER_API std::vector<Tensor> split(const Tensor& self, int64_t split_size, int64_t dim = 0);
TAPER_API std::vector<Tensor> split(const Tensor& self, IntArrayRef split_size, int64_t dim = 0);
TAPER_API std::vector<Tensor> split_with_sizes(const Tensor& self, IntArrayRef split_sizes,
                                               int64_t dim = 0);
TAPER_API std::vector<Tensor> chunk(const Tensor& self, int64_t chunks, int64_t dim = 0);
TAPER_API std::vector<Tensor> tensor_split(const Tensor& self, int64_t sections, int64_t dim = 0);
TAPER_API std::vector<Tensor> tensor_split(const Tensor& self, IntArrayRef indices,
                                           int64_t dim = 0);
TAPER_API std::vector<Tensor> unbind(const Tensor& self, int64_t dim = 0);

TAPER_API Tensor as_strided(const Tensor& self, IntArrayRef size, IntArrayRef stride,
                            std::optional<int64_t> storage_offset = std::nullopt);
TAPER_API Tensor alias(const Tensor& self);
TAPER_API Tensor detach(const Tensor& self);

TAPER_API Tensor narrow(const Tensor& self, int64_t dim, const Tensor& start, int64_t length);
TAPER_API std::vector<Tensor> tensor_split(const Tensor& self,
                                           const Tensor& tensor_indices_or_sections,
                                           int64_t dim = 0);
TAPER_API std::vector<Tensor> vsplit(const Tensor& self, int64_t sections);
TAPER_API std::vector<Tensor> vsplit(const Tensor& self, IntArrayRef indices);
TAPER_API std::vector<Tensor> hsplit(const Tensor& self, int64_t sections);
TAPER_API std::vector<Tensor> hsplit(const Tensor& self, IntArrayRef indices);
TAPER_API std::vector<Tensor> dsplit(const Tensor& self, int64_t sections);
TAPER_API std::vector<Tensor> dsplit(const Tensor& self, IntArrayRef indices);

TAPER_API Tensor atleast_1d(const Tensor& self);
TAPER_API Tensor atleast_2d(const Tensor& self);
TAPER_API Tensor atleast_3d(const Tensor& self);
TAPER_API std::vector<Tensor> atleast_1d(TensorList tensors);
TAPER_API std::vector<Tensor> atleast_2d(TensorList tensors);
TAPER_API std::vector<Tensor> atleast_3d(TensorList tensors);
TAPER_API Tensor ravel(const Tensor& self);
TAPER_API Tensor positive(const Tensor& self);

template <class T>
class ViewMethods {
 public:
  T view(IntArrayRef size) const { return taper::view(self(), size); }
  T view(ScalarType dtype) const { return taper::view(self(), dtype); }
  T view_as(const T& other) const { return taper::view_as(self(), other); }
  T reshape(IntArrayRef shape) const { return taper::reshape(self(), shape); }
  T reshape_as(const T& other) const { return taper::reshape_as(self(), other); }
  T flatten(int64_t start_dim = 0, int64_t end_dim = -1) const {
    return taper::flatten(self(), start_dim, end_dim);
  }
  T unflatten(int64_t dim, IntArrayRef sizes) const { return taper::unflatten(self(), dim, sizes); }
  T squeeze() const { return taper::squeeze(self()); }
  T squeeze(int64_t dim) const { return taper::squeeze(self(), dim); }
  T squeeze(IntArrayRef dims) const { return taper::squeeze(self(), dims); }
  T unsqueeze(int64_t dim) const { return taper::unsqueeze(self(), dim); }
  T permute(IntArrayRef dims) const { return taper::permute(self(), dims); }
  T transpose(int64_t dim0, int64_t dim1) const { return taper::transpose(self(), dim0, dim1); }
  T swapaxes(int64_t axis0, int64_t axis1) const { return taper::swapaxes(self(), axis0, axis1); }
  T t() const { return taper::t(self()); }
  T numpy_T() const { return taper::numpy_T(self()); }
  T mT() const { return taper::mT(self()); }
  T movedim(IntArrayRef source, IntArrayRef destination) const {
    return taper::movedim(self(), source, destination);
  }
  T moveaxis(IntArrayRef source, IntArrayRef destination) const {
    return taper::moveaxis(self(), source, destination);
  }
  T expand(IntArrayRef size, bool implicit = false) const {
    return taper::expand(self(), size, implicit);
  }
  T expand_as(const T& other) const { return taper::expand_as(self(), other); }
  T broadcast_to(IntArrayRef size) const { return taper::broadcast_to(self(), size); }
  T select(int64_t dim, int64_t index) const { return taper::select(self(), dim, index); }
  T slice(int64_t dim = 0, std::optional<int64_t> start = std::nullopt,
          std::optional<int64_t> end = std::nullopt, int64_t step = 1) const {
    return taper::slice(self(), dim, start, end, step);
  }
  T narrow(int64_t dim, int64_t start, int64_t length) const {
    return taper::narrow(self(), dim, start, length);
  }
  T narrow(int64_t dim, const T& start, int64_t length) const {
    return taper::narrow(self(), dim, start, length);
  }
  T diagonal(int64_t offset = 0, int64_t dim1 = 0, int64_t dim2 = 1) const {
    return taper::diagonal(self(), offset, dim1, dim2);
  }
  T unfold(int64_t dimension, int64_t size, int64_t step) const {
    return taper::unfold(self(), dimension, size, step);
  }
  std::vector<T> split(int64_t split_size, int64_t dim = 0) const {
    return taper::split(self(), split_size, dim);
  }
  std::vector<T> split(IntArrayRef split_size, int64_t dim = 0) const {
    return taper::split(self(), split_size, dim);
  }
  std::vector<T> split_with_sizes(IntArrayRef split_sizes, int64_t dim = 0) const {
    return taper::split_with_sizes(self(), split_sizes, dim);
  }
  std::vector<T> chunk(int64_t chunks, int64_t dim = 0) const {
    return taper::chunk(self(), chunks, dim);
  }
  std::vector<T> tensor_split(int64_t sections, int64_t dim = 0) const {
    return taper::tensor_split(self(), sections, dim);
  }
  std::vector<T> tensor_split(IntArrayRef indices, int64_t dim = 0) const {
    return taper::tensor_split(self(), indices, dim);
  }
  std::vector<T> tensor_split(const T& indices_or_sections, int64_t dim = 0) const {
    return taper::tensor_split(self(), indices_or_sections, dim);
  }
  std::vector<T> unbind(int64_t dim = 0) const { return taper::unbind(self(), dim); }
  T as_strided(IntArrayRef size, IntArrayRef stride,
               std::optional<int64_t> storage_offset = std::nullopt) const {
    return taper::as_strided(self(), size, stride, storage_offset);
  }
  T alias() const { return taper::alias(self()); }
  T detach() const { return taper::detach(self()); }

 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
