// An operand as a batch of matrices: its last two dimensions.
#pragma once

#include "core/operand.h"

namespace taper::cpu {

inline int64_t matrix_count(const Operand& batch) {
  return element_count(batch.sizes.slice(0, batch.dim() - 2));
}

inline Operand matrix_at(const Operand& batch, int64_t index) {
  const size_t rank = batch.dim() - 2;
  return {batch.at(offset_at(batch.sizes.slice(0, rank), batch.strides, index)), batch.dtype,
          batch.sizes.slice(rank), batch.strides.slice(rank)};
}

}  // namespace taper::cpu
