#include "backends/cpu/copy.h"

namespace taper::cpu {

Staged::Staged(const Operand& original, Use use, ScalarType dtype, IntArrayRef strides)
    : original_(original),
      strides_(strides),
      staged_{original.data, dtype, original.sizes, strides_} {
  stage(use);
}

Staged::Staged(const Operand& original, Use use, ScalarType dtype)
    : original_(original), staged_{original.data, dtype, original.sizes, {}} {
  lay_out(original.sizes, strides_);
  staged_.strides = strides_;
  stage(use);
}

void Staged::stage(Use use) {
  if (!original_.present()) return;
  if (original_.dtype == staged_.dtype && same_layout(original_.sizes, original_.strides, strides_))
    return;
  memory_ = allocate(extent(original_.sizes, strides_) * elementSize(staged_.dtype));
  staged_.data = memory_.get();
  if (use == kRead) copy(original_, staged_);
}

void Staged::commit() const {
  if (memory_) copy(staged_, original_);
}

}  // namespace taper::cpu
