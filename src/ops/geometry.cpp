#include "ops/geometry.h"

#include <algorithm>
#include <numeric>

#include "core/check.h"
#include "core/primitive.h"
#include "core/shape.h"

namespace taper {

Dims all_dims(const Tensor& tensor) {
  Dims dims(tensor.dim());
  std::iota(dims.begin(), dims.end(), 0);
  return dims;
}

Dims distinct_dims(IntArrayRef dims, int64_t rank) {
  Dims wrapped;
  for (const int64_t dim : dims) {
    TAPER_CHECK(std::ranges::count(wrapped, wrap_dim(dim, rank)) == 0,
                "expected distinct dimensions, got ", dims);
    wrapped.push_back(wrap_dim(dim, rank));
  }
  return wrapped;
}

MemoryFormat suggested_format(const Tensor& tensor) {
  const int64_t rank = tensor.dim();
  if ((rank != 4 && rank != 5) || tensor.numel() == 0 || tensor.stride(1) == 0) {
    return MemoryFormat::Contiguous;
  }
  int64_t reach = tensor.size(1) * tensor.stride(1);
  for (int64_t dim = rank - 1; dim > 1; --dim) {
    if (tensor.stride(dim) < reach) return MemoryFormat::Contiguous;
    reach = tensor.size(dim) * tensor.stride(dim);
  }
  // With one element in each image, the strides fit both formats.
  if (tensor.stride(0) < reach || reach == tensor.stride(1)) return MemoryFormat::Contiguous;
  return rank == 4 ? MemoryFormat::ChannelsLast : MemoryFormat::ChannelsLast3d;
}

Dims strides_like(const Tensor& like, std::optional<MemoryFormat> format) {
  if (format && *format != MemoryFormat::Preserve) return format_strides(like.sizes(), *format);
  if (is_dense(like.sizes(), like.strides())) return like.strides();
  return dense_strides_like(like.sizes(), like.strides());
}

Tensor at_least_1d(const Tensor& tensor) {
  return tensor.dim() == 0 ? tensor.unsqueeze(0) : tensor;
}

Tensor without_broadcast(const Tensor& tensor) {
  Tensor result = tensor;
  for (int64_t dim = 0; dim < tensor.dim(); ++dim) {
    if (tensor.stride(dim) == 0) result = result.slice(dim, 0, 1);
  }
  return result;
}

bool overlaps_itself(IntArrayRef sizes, IntArrayRef strides) {
  const Dims order = dimension_order(sizes, strides);
  int64_t reach = 0;
  for (size_t i = order.size(); i-- > 0;) {
    if (sizes[order[i]] > 1 && strides[order[i]] <= reach) return true;
    reach += (sizes[order[i]] - 1) * strides[order[i]];
  }
  return false;
}

bool overlaps_itself(const Tensor& tensor) {
  return !tensor.is_contiguous() && overlaps_itself(tensor.sizes(), tensor.strides());
}

void check_writable(const Tensor& tensor) {
  TAPER_CHECK(!overlaps_itself(tensor), "cannot write to ", tensor, " with strides ",
              tensor.strides(), ", whose elements share memory; clone it first");
}

bool may_overlap(const Tensor& a, const Tensor& b) {
  // In bytes, because a complex tensor shares its storage with its parts.
  const auto begin = [](const Tensor& tensor) {
    return tensor.storage_offset() * tensor.element_size();
  };
  const auto end = [&](const Tensor& tensor) {
    return begin(tensor) + extent(tensor.sizes(), tensor.strides()) * tensor.element_size();
  };
  return a.is_alias_of(b) && std::max(begin(a), begin(b)) < std::min(end(a), end(b));
}

std::optional<Device> elementwise_device(TensorList inputs) {
  const Tensor* placed = std::ranges::find_if_not(inputs, &Tensor::is_cpu);
  if (placed == inputs.end()) return inputs.empty() ? std::nullopt : std::optional<Device>(kCPU);
  for (const Tensor& input : inputs) {
    if (!goes_with_any_device(input)) common_device(input, *placed);
  }
  return placed->device();
}

}  // namespace taper
