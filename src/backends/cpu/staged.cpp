#include "backends/cpu/copy.h"

namespace taper::cpu {

Staged::Staged(const Operand& original, Use use, ScalarType dtype, IntArrayRef strides)
    : original_(original),
      strides_(strides),
      staged_{original.data, dtype, original.sizes, strides_} {
  if (!original.present()) return;
  if (original.dtype == dtype && same_layout(original.sizes, original.strides, strides)) return;
  memory_ = allocate(extent(original.sizes, strides) * elementSize(dtype));
  staged_.data = memory_.get();
  if (use == kRead) copy(original_, staged_);
}

Staged::Staged(const Operand& original, Use use, ScalarType dtype)
    : Staged(original, use, dtype, contiguous_strides(original.sizes)) {}

void Staged::commit() const {
  if (memory_) copy(staged_, original_);
}

}  // namespace taper::cpu
