#include "formats/pt2/batches.h"

#include <optional>
#include <utility>

#include "core/shape.h"
#include "core/tensor_impl.h"
#include "taper/tensor.h"

namespace taper::formats::pt2 {
namespace {

// The stride from each element to the next, if they are like views that lie equally far apart.
std::optional<int64_t> common_step(const std::vector<Tensor>& elements) {
  const Tensor& first = elements[0];
  const int64_t step =
      elements.size() == 1 ? 0 : elements[1].storage_offset() - first.storage_offset();
  int64_t offset = first.storage_offset();
  for (const Tensor& each : elements) {
    if (step < 0 || each.impl().storage != first.impl().storage ||
        each.strides() != first.strides() ||
        each.storage_offset() != std::exchange(offset, offset + step)) {
      return std::nullopt;
    }
  }
  return step;
}

}  // namespace

IValue element_or_zeros(ArrayRef<IValue> arguments) {
  const Tensor& batch = arguments[0].toTensor();
  const int64_t dim = arguments[1].toInt();
  return batch.size(dim) == 0 ? batch.sum(dim, false, batch.dtype())
                              : batch.select(dim, arguments[2].toInt());
}

IValue join_batch(ArrayRef<IValue> arguments) {
  const std::vector<Tensor> elements = arguments[0].toTensorVector();
  const Tensor& first = elements.at(0);
  const std::optional<int64_t> step = common_step(elements);
  Dims sizes = first.sizes();
  Dims strides = step ? Dims(first.strides()) : dense_strides_like(sizes, first.strides());
  sizes.insert_at(0, std::ssize(elements));
  strides.insert_at(0, step.value_or(first.numel()));
  const Tensor batch =
      step ? first.as_strided(sizes, strides) : new_tensor(sizes, strides, first.options());
  for (int64_t i = 0; !step && i < sizes[0]; ++i) batch.select(0, i).copy_(elements[i]);
  return batch.movedim(0, arguments[1].toInt());
}

}  // namespace taper::formats::pt2
