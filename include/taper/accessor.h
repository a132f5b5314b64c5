// Accessors: `a[i][j]` as a reference to an element, with no checks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "taper/array_ref.h"

#if defined(__CUDACC__) || defined(__HIPCC__)
#define TAPER_HOST_DEVICE __host__ __device__
#else
#define TAPER_HOST_DEVICE
#endif

namespace taper {

template <class T>
struct DefaultPtrTraits {
  using PtrType = T*;
};

template <class T>
struct RestrictPtrTraits {
  using PtrType = T* __restrict__;
};

// It borrows the tensor's elements, sizes and strides.
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
class TensorAccessor {
 public:
  TAPER_HOST_DEVICE TensorAccessor(T* data, const Index* sizes, const Index* strides)
      : data_(data), sizes_(sizes), strides_(strides) {}

  TAPER_HOST_DEVICE decltype(auto) operator[](Index index) const {
    T* const first = data_ + index * strides_[0];
    if constexpr (N == 1) {
      return *first;
    } else {
      return TensorAccessor<T, N - 1, Traits, Index>(first, sizes_ + 1, strides_ + 1);
    }
  }

  TAPER_HOST_DEVICE T* data() const { return data_; }
  TAPER_HOST_DEVICE Index size(Index dim) const { return sizes_[dim]; }
  TAPER_HOST_DEVICE Index stride(Index dim) const { return strides_[dim]; }
  ArrayRef<Index> sizes() const { return {sizes_, N}; }
  ArrayRef<Index> strides() const { return {strides_, N}; }

 private:
  typename Traits<T>::PtrType data_;
  const Index* sizes_;
  const Index* strides_;
};

// It holds its own sizes and strides, so it can be a GPU kernel's argument.
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
class GenericPackedTensorAccessor {
 public:
  GenericPackedTensorAccessor(T* data, const int64_t* sizes, const int64_t* strides) : data_(data) {
    for (size_t i = 0; i < N; ++i) {
      sizes_[i] = static_cast<Index>(sizes[i]);
      strides_[i] = static_cast<Index>(strides[i]);
    }
  }

  TAPER_HOST_DEVICE decltype(auto) operator[](Index index) const {
    return TensorAccessor<T, N, Traits, Index>(data_, sizes_, strides_)[index];
  }

  TAPER_HOST_DEVICE T* data() const { return data_; }
  TAPER_HOST_DEVICE Index size(Index dim) const { return sizes_[dim]; }
  TAPER_HOST_DEVICE Index stride(Index dim) const { return strides_[dim]; }

 private:
  T* data_;
  Index sizes_[N];
  Index strides_[N];
};

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, N, Traits, int32_t>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, N, Traits, int64_t>;

}  // namespace taper
