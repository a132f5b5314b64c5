#include "taper/ops/literals.h"

#include "core/dispatch.h"
#include "core/primitive.h"

namespace taper {

TensorLiteral::TensorLiteral(std::initializer_list<TensorLiteral> items)
    : dtype_(items.size() == 0 ? kFloat : kBool) {
  if (items.size() > 0) sizes_ = items.begin()->sizes_;
  for (const TensorLiteral& item : items) {
    TAPER_CHECK(item.sizes_ == sizes_, "tensor: expected items of one shape, got ", sizes_, " and ",
                item.sizes_);
    values_.insert(values_.end(), item.values_.begin(), item.values_.end());
    dtype_ = promoteTypes(dtype_, item.dtype_);
  }
  sizes_.insert(sizes_.begin(), std::ssize(items));
}

Tensor TensorLiteral::to_tensor(TensorOptions options) const {
  Tensor result = empty(sizes_, options.dtype(options.dtype_opt().value_or(dtype_)));
  with_dtype(result.dtype(), [&]<class T>() {
    T* next = write_operand(result).as<T>();
    for (const Scalar& value : values_) *next++ = value.to<T>();
  });
  return result;
}

}  // namespace taper
