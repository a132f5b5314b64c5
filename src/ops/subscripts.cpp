// Python's `x[...]` and `x[...] = value`, and the other ways in which C++ reaches into a tensor.
#include <cstring>

#include "core/check.h"
#include "core/shape.h"
#include "core/tensor_impl.h"
#include "ops/geometry.h"
#include "taper/names.h"
#include "taper/ops/complex.h"

namespace taper {
namespace {

using indexing::TensorIndex;

bool is_mask(const Tensor& index) { return index.dtype() == kBool || index.dtype() == kByte; }

// How many of the tensor's dimensions a subscript stands for.
int64_t dims_taken(const TensorIndex& index) {
  if (index.is_tensor()) return is_mask(index.tensor()) ? index.tensor().dim() : 1;
  return index.is_integer() || index.is_slice() ? 1 : 0;
}

// A 0-d tensor acts as its number.
TensorIndex simplified(const TensorIndex& index) {
  if (!index.is_tensor() || index.tensor().dim() > 0) return index;
  const Tensor& number = index.tensor();
  if (is_mask(number)) return number.item<bool>();
  return number.is_floating_point() ? index : number.item<int64_t>();
}

// The view that the numbers, slices and Nones make, and the tensors that go on to index it.
class Subscripted {
 public:
  Subscripted(const Tensor& self, Tensor::Subscripts indices) : view(self.alias()) {
    int64_t taken = 0;
    for (const TensorIndex& index : indices) taken += dims_taken(index);
    if (taken > self.dim()) {
      throw IndexError(str("expected indices for at most ", self.dim(), " dimensions of ", self,
                           ", got ", taken));
    }
    skipped_ = self.dim() - taken;
    for (const TensorIndex& index : indices) apply(simplified(index));
  }

  Tensor view;
  std::vector<std::optional<Tensor>> tensors;

 private:
  void apply(const TensorIndex& index) {
    if (index.is_integer()) {
      view = view.select(dim_, index.integer());
    } else if (index.is_slice()) {
      const indexing::Slice& slice = index.slice();
      view = view.slice(dim_++, slice.start(), slice.stop(), slice.step());
    } else if (index.is_ellipsis()) {
      dim_ += std::exchange(skipped_, 0);
    } else if (index.is_none()) {
      view = view.unsqueeze(dim_++);
    } else if (index.is_boolean()) {
      view = view.unsqueeze(dim_);
      add(view.new_zeros({index.boolean() ? 1 : 0}, kLong), 1);
    } else {
      add(index.tensor(), dims_taken(index));
    }
  }

  void add(const Tensor& index, int64_t dims) {
    tensors.resize(tensors.size() + (dim_ - covered_));
    tensors.emplace_back(index.dtype() == kByte ? index.to(kBool) : index);
    covered_ = dim_ += dims;
  }

  int64_t dim_ = 0;      // where the next subscript applies
  int64_t covered_ = 0;  // the dimensions that `tensors` has entries for
  int64_t skipped_ = 0;  // those that an ellipsis stands for
};

// As in NumPy, a value may have more dimensions than its place, if they have size 1.
Tensor without_leading_ones(Tensor value) {
  while (value.dim() > 0 && value.size(0) == 1) value = value.squeeze(0);
  return value;
}

}  // namespace

TensorIndex::TensorIndex(const char* ellipsis) : kind_(Kind::kEllipsis) {
  TAPER_CHECK(ellipsis != nullptr && std::strcmp(ellipsis, "...") == 0,
              "expected \"...\" as the only text among indices");
}

Tensor Tensor::index(Subscripts indices) const {
  const Subscripted place(*this, indices);
  return place.tensors.empty() ? place.view : taper::index(place.view, place.tensors);
}

Tensor Tensor::index(std::initializer_list<TensorIndex> indices) const {
  return index(Subscripts(indices));
}

Tensor& Tensor::index_put_(Subscripts indices, const Tensor& value) const {
  Subscripted place(*this, indices);
  const Tensor source = without_leading_ones(value);
  if (place.tensors.empty()) {
    place.view.copy_(source);
  } else {
    taper::index_put_(place.view, place.tensors, source.dim() == 0 ? source.to(options()) : source);
  }
  return const_cast<Tensor&>(*this);
}

Tensor& Tensor::index_put_(Subscripts indices, const Scalar& value) const {
  return index_put_(indices, scalar_tensor(value, options()));
}

Tensor Tensor::operator[](const Scalar& index) const {
  if (!index.isIntegral(/*include_bool=*/false)) {
    throw IndexError(str("expected an integer as an index, got ", index));
  }
  return select(0, index.toLong());
}

Tensor Tensor::operator[](const Tensor& index) const {
  if (index.dim() != 0) {
    throw IndexError(str("expected a 0-d tensor in brackets, got ", index, "; use index({...})"));
  }
  return (*this)[index.item()];
}

Scalar Tensor::part(int64_t which) const {
  if (!is_complex()) return which == 0 ? item() : 0;
  return view_as_real(*this).select(-1, which).item();
}

void Tensor::check_access(size_t rank, size_t index_bytes) const {
  TAPER_CHECK(sizes().size() == rank, "accessor: expected a tensor with ", rank,
              " dimensions, got ", *this);
  TAPER_CHECK(index_bytes == sizeof(int64_t) || extent(sizes(), strides()) <= INT32_MAX,
              "expected a tensor that 32 bits can index, got ", *this, "; use packed_accessor64");
}

int64_t maybe_wrap_dim(int64_t dim, int64_t rank) { return wrap_dim(dim, rank); }

bool Tensor::is_set_to(const Tensor& other) const {
  return is_alias_of(other) && impl().geometry == other.impl().geometry;
}

bool Tensor::is_non_overlapping_and_dense() const { return is_dense(sizes(), strides()); }
MemoryFormat Tensor::suggest_memory_format() const { return suggested_format(*this); }
StorageHandle Tensor::storage() const { return StorageHandle(*this); }

size_t StorageHandle::nbytes() const { return owner_.impl().storage->bytes(); }
const void* StorageHandle::data() const { return owner_.impl().storage->read(); }
void* StorageHandle::mutable_data() const { return owner_.impl().storage->expose(); }

}  // namespace taper
