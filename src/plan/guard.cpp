#include "plan/guard.h"

#include <algorithm>
#include <bit>

namespace taper::plan {
namespace {

bool same_constant(const IValue& a, const IValue& b) {
  if (a.isString()) return b.isString() && a.toStringRef() == b.toStringRef();
  if (!a.isScalar() || !b.isScalar()) return a.isNone() && b.isNone();
  if (a.toScalar().type() != b.toScalar().type()) return false;
  // Bits tell -0.0 from 0.0, and let NaN match itself.
  return a.isDouble() ? std::bit_cast<int64_t>(a.toDouble()) == std::bit_cast<int64_t>(b.toDouble())
                      : a.toScalar().toLong() == b.toScalar().toLong();
}

}  // namespace

bool Guard::covers(const std::vector<IValue>& inputs) {
  return std::ranges::all_of(inputs, [](const IValue& input) {
    return input.isTensor() ? input.toTensor().defined()
                            : input.isScalar() || input.isString() || input.isNone();
  });
}

Guard::Guard(const std::vector<IValue>& inputs) {
  for (const IValue& input : inputs) {
    if (input.isTensor()) {
      const TensorImpl& tensor = input.toTensor().impl();
      inputs_.push_back({true, tensor.dtype, tensor.geometry});
    } else {
      inputs_.push_back({.value = input});
    }
  }
}

void Guard::watch_weights(const Graph& recorded) {
  for (BufferId id = 0; id < recorded.buffer_count(); ++id) {
    const Buffer& buffer = recorded.buffer(id);
    if (buffer.kind == Buffer::kConstant) {
      weight_writes_.emplace_back(buffer.storage, buffer.storage->writes());
    }
  }
}

bool Guard::matches(const std::vector<IValue>& inputs) const {
  return std::ranges::equal(inputs_, inputs, [](const Input& expected, const IValue& input) {
    if (expected.is_tensor != input.isTensor()) return false;
    if (!expected.is_tensor) return same_constant(expected.value, input);
    const TensorImpl& tensor = input.toTensor().impl();
    return tensor.dtype == expected.dtype && tensor.geometry.sizes == expected.geometry.sizes &&
           tensor.geometry.strides == expected.geometry.strides;
  });
}

bool Guard::weights_changed() const {
  return std::ranges::any_of(
      weight_writes_, [](const auto& weight) { return weight.first->writes() != weight.second; });
}

}  // namespace taper::plan
