#include "plan/guard.h"

#include <algorithm>
#include <bit>

#include "core/containers.h"

namespace taper::plan {
namespace {

constexpr size_t kMostValues = 4096;

bool append_values(ArrayRef<IValue> values, InputValues& list, int depth) {
  if (depth == ivalue::kMostNesting || list.size() + values.size() > kMostValues) return false;
  for (const IValue& value : values) {
    list.push_back(&value);
    // A plan's stand-in for a complex number would be an ordinary tensor.
    if (value.isTensor() && (!value.toTensor().defined() || value.toTensor().impl().is_number)) {
      return false;
    }
    const auto parts = ivalue::parts_of(value);
    if (parts && !append_values(*parts, list, depth + 1)) return false;
  }
  return true;
}

bool same_kind_of_container(const IValue& a, const IValue& b) {
  if (a.isObject()) return b.isObject() && a.toObject()->type == b.toObject()->type;
  return !b.isObject() && a.isList() == b.isList() && a.isTuple() == b.isTuple() &&
         a.isGenericDict() == b.isGenericDict();
}

bool same_constant(const IValue& a, const IValue& b) {
  if (!a.isScalar() || !b.isScalar()) return ivalue::are_equal(a, b);
  if (a.toScalar().type() != b.toScalar().type()) return false;
  // Bits tell -0.0 from 0.0, and let NaN match itself.
  return a.isDouble() ? std::bit_cast<int64_t>(a.toDouble()) == std::bit_cast<int64_t>(b.toDouble())
                      : a.toScalar().toLong() == b.toScalar().toLong();
}

}  // namespace

std::optional<InputValues> list_values(const std::vector<IValue>& inputs) {
  InputValues list;
  list.reserve(inputs.size());
  return append_values(inputs, list, 0) ? std::optional(std::move(list)) : std::nullopt;
}

Guard::Guard(const InputValues& inputs) {
  for (const IValue* input : inputs) {
    if (input->isTensor()) {
      const TensorImpl& tensor = input->toTensor().impl();
      inputs_.push_back(
          {.dtype = tensor.dtype, .device = tensor.storage->device(), .geometry = tensor.geometry});
    } else if (const auto parts = ivalue::parts_of(*input)) {
      inputs_.push_back({ivalue::with_parts(*input, {}), parts->size()});
    } else {
      inputs_.push_back({*input});
    }
  }
}

void Guard::watch(std::shared_ptr<const uint64_t> count) {
  const uint64_t now = *count;
  counts_.emplace_back(std::move(count), now);
}

void Guard::watch_weights(const Graph& recorded) {
  for (BufferId id = 0; id < recorded.buffer_count(); ++id) {
    const Buffer& buffer = recorded.buffer(id);
    if (buffer.kind == Buffer::kConstant) {
      weight_writes_.emplace_back(buffer.storage, buffer.storage->writes());
    } else if (buffer.kind == Buffer::kState) {
      state_moves_.emplace_back(buffer.storage, buffer.storage->moves());
    }
  }
}

bool Guard::matches(const Input& expected, const IValue& input) {
  if (expected.geometry.has_value() != input.isTensor()) return false;
  if (expected.geometry) {
    const TensorImpl& tensor = input.toTensor().impl();
    return tensor.dtype == expected.dtype && tensor.storage->device() == expected.device &&
           tensor.geometry.sizes == expected.geometry->sizes &&
           tensor.geometry.strides == expected.geometry->strides;
  }
  const auto parts = ivalue::parts_of(input);
  if (!parts) return same_constant(expected.value, input);
  return parts->size() == expected.parts && same_kind_of_container(expected.value, input);
}

bool Guard::matches(const InputValues& inputs) const {
  return std::ranges::equal(inputs_, inputs, [](const Input& expected, const IValue* input) {
    return matches(expected, *input);
  });
}

bool Guard::is_stale() const {
  return std::ranges::any_of(counts_,
                             [](const auto& count) { return *count.first != count.second; }) ||
         std::ranges::any_of(
             weight_writes_,
             [](const auto& weight) { return weight.first->writes() != weight.second; }) ||
         std::ranges::any_of(
             state_moves_, [](const auto& state) { return state.first->moves() != state.second; });
}

}  // namespace taper::plan
