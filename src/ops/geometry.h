// PyTorch's rules on dimensions, layouts and overlap that several families of ops follow.
#pragma once

#include <optional>

#include "core/dims.h"
#include "taper/tensor.h"

namespace taper {

Dims all_dims(const Tensor& tensor);

// Resolves negative dimensions, and refuses one that comes twice.
Dims distinct_dims(IntArrayRef dims, int64_t rank);

// The format that the order of the strides suggests, whether or not the tensor has gaps.
MemoryFormat suggested_format(const Tensor& tensor);

// The strides of a new tensor that takes after `like`. The default format is Preserve.
Dims strides_like(const Tensor& like, std::optional<MemoryFormat> format);

// A 0-d tensor as shape [1], and any other as it is.
Tensor at_least_1d(const Tensor& tensor);

// The view in which each broadcast dimension has shrunk to one element.
Tensor without_broadcast(const Tensor& tensor);

// Whether two of its elements may be one in memory, as after `expand` or `unfold`.
bool overlaps_itself(IntArrayRef sizes, IntArrayRef strides);
bool overlaps_itself(const Tensor& tensor);

// Throws for a tensor that overlaps itself.
void check_writable(const Tensor& tensor);

// Whether the spans of memory from each tensor's first element to its last meet.
bool may_overlap(const Tensor& a, const Tensor& b);

// As in PyTorch, a 0-d tensor on the CPU stands for a number.
inline bool goes_with_any_device(const Tensor& tensor) {
  return tensor.dim() == 0 && tensor.is_cpu();
}

// Where the result of an elementwise op goes. Throws if the inputs disagree.
std::optional<Device> elementwise_device(TensorList inputs);

}  // namespace taper
