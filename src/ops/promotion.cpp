#include "ops/promotion.h"

#include <algorithm>
#include <array>

#include "core/shape.h"
#include "core/tensor_impl.h"

namespace taper {
namespace {

int kind_of(ScalarType type) {
  if (!isIntegralType(type, /*include_bool=*/true)) return 2;
  return type == kBool ? 0 : 1;
}

int64_t broadcast_stride(const Tensor& tensor, IntArrayRef sizes, int64_t dimension) {
  const int64_t own = dimension - (std::ssize(sizes) - tensor.dim());
  return own >= 0 && tensor.sizes()[own] == sizes[dimension] ? tensor.strides()[own] : 0;
}

// Positive if dimension `a` belongs outside `b`, negative if inside, and 0 if no input tells.
int compare_dimensions(IntArrayRef sizes, TensorList inputs, int64_t a, int64_t b) {
  for (const Tensor& input : inputs) {
    const int64_t stride_a = broadcast_stride(input, sizes, a);
    const int64_t stride_b = broadcast_stride(input, sizes, b);
    if (stride_a == 0 || stride_b == 0) continue;
    if (stride_a != stride_b) return stride_a > stride_b ? 1 : -1;
    if (sizes[a] > sizes[b]) return 1;
  }
  return 0;
}

// An insertion sort from the innermost dimension, which steps over pairs that no input orders.
Dims shared_order(IntArrayRef sizes, TensorList inputs) {
  Dims order(sizes.size());
  for (size_t next = sizes.size(); next-- > 0;) {
    order[next] = static_cast<int64_t>(next);
    size_t moving = next;
    for (size_t inner = next + 1; inner < sizes.size(); ++inner) {
      const int comparison = compare_dimensions(sizes, inputs, order[inner], order[moving]);
      if (comparison < 0) break;
      if (comparison > 0) std::swap(order[inner], order[std::exchange(moving, inner)]);
    }
  }
  return order;
}

}  // namespace

ScalarType Term::dtype() const {
  if (!is_number()) return tensor->scalar_type();
  return number.isFloatingPoint() ? get_default_dtype() : number.type();
}

ScalarType result_type(Terms terms) {
  const Term& first = *terms.begin();
  const auto follows_first = [&](const Term& term) {
    return term.is_number() || term.tensor->scalar_type() == first.tensor->scalar_type();
  };
  if (!first.is_number() && first.tensor->is_floating_point() &&
      std::ranges::all_of(terms, follows_first)) {
    return first.tensor->scalar_type();
  }
  // Tensors with dimensions, 0-d tensors, and numbers. Bool promotes to anything.
  std::array groups{kBool, kBool, kBool};
  bool has_tensors = false;
  for (const Term& term : terms) {
    const bool is_complex_number = !term.is_number() && term.tensor->impl().is_number;
    const bool is_number = term.is_number() || is_complex_number;
    ScalarType& group = groups[size_t{term.is_scalar()} + size_t{is_number}];
    group = promoteTypes(group, is_complex_number ? kComplexFloat : term.dtype());
    has_tensors = has_tensors || !is_number;
  }
  // Among themselves, complex numbers keep their precision.
  if (!has_tensors && isComplexType(groups.back())) return kComplexDouble;
  const ScalarType leader = *std::ranges::max_element(groups, {}, kind_of);
  return std::ranges::any_of(groups, isComplexType) ? toComplexType(leader) : leader;
}

Dims result_strides(IntArrayRef sizes, TensorList inputs) {
  const auto all = [&](const auto& holds) { return std::ranges::all_of(inputs, holds); };
  const auto is_contiguous = [](const Tensor& input) { return input.is_contiguous(); };
  if (std::ranges::all_of(sizes, [](int64_t size) { return size > 1; }) && all(is_contiguous)) {
    return contiguous_strides(sizes);
  }
  // Inputs that agree give the strides even of dimensions of size 1, by which ops guess a format.
  if (all([&](const Tensor& input) { return input.sizes() == sizes; })) {
    if (all(is_contiguous)) return contiguous_strides(sizes);
    if (all([](const Tensor& input) { return input.is_contiguous(MemoryFormat::ChannelsLast); })) {
      return channels_last_strides(sizes);
    }
    const IntArrayRef first = inputs[0].strides();
    if (all([&](const Tensor& input) { return input.strides() == first; }) &&
        is_dense(sizes, first)) {
      return first;
    }
  }
  return ordered_strides(sizes, shared_order(sizes, inputs));
}

Dims broadcast_strides(const Tensor& tensor, IntArrayRef sizes) {
  Dims strides(sizes.size());
  for (int64_t i = 0; i < std::ssize(sizes); ++i) strides[i] = broadcast_stride(tensor, sizes, i);
  return strides;
}

}  // namespace taper
