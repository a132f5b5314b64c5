#include "backends/cpu/copy.h"

namespace taper::cpu {

Staged::Staged(const Operand& original, Use use, ScalarType dtype, IntArrayRef strides)
    : staged_(original) {
  staged_.dtype = dtype;
  if (original.present()) stage(original, use, strides);
}

void Staged::stage(const Operand& original, Use use, IntArrayRef strides) {
  strides_.append(strides);
  staged_.strides = strides_;
  if (original.dtype == staged_.dtype && same_layout(original.sizes, original.strides, strides)) {
    return;
  }
  original_ = original;
  memory_ = allocate(extent(original.sizes, strides) * elementSize(staged_.dtype));
  staged_.data = memory_.get();
  if (use == kRead) copy(original, staged_);
}

}  // namespace taper::cpu
