#include "ops/unbox.h"

namespace taper::detail {

Tensor unbox_tensor(const IValue* value) { return value->toTensor(); }

TensorOrScalar unbox_tensor_or_scalar(const IValue* value) {
  if (value->isScalar()) return value->toScalar();
  return value->toTensor();
}

Dims unbox_int_list(const IValue* value) {
  // ATen lets one number stand for a list, as in `int[2] stride=1`.
  if (value->isInt()) return {value->toInt()};
  Dims list;
  // A list of bools, such as `bool[3] output_mask`, comes as one of integers.
  for (const IValue& element : value->toListRef()) {
    list.push_back(element.isBool() ? int64_t{element.toBool()} : element.toInt());
  }
  return list;
}

std::vector<std::optional<Tensor>> unbox_optional_tensors(const IValue* value) {
  std::vector<std::optional<Tensor>> list;
  for (const IValue& element : value->toListRef()) {
    list.push_back(Unbox<std::optional<Tensor>>(&element).get());
  }
  return list;
}

TensorOptions unbox_options(const IValue* values) {
  // The layout is only checked, and pinned memory means nothing on the CPU.
  Unbox<std::optional<Layout>>(values + 1).get();
  return TensorOptions()
      .dtype(Unbox<std::optional<ScalarType>>(values).get())
      .device(Unbox<std::optional<Device>>(values + 2).get());
}

}  // namespace taper::detail
