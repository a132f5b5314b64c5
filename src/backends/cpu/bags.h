// Reducing runs of rows of an embedding table, with no copy of the rows.
#pragma once

#include <cstdint>

#include "core/operand.h"

namespace taper::cpu {

// In PyTorch's order.
enum class BagMode : uint8_t { kSum, kMean, kMax };

// Bag b has the indices from `offsets[b]` to the next offset, or to the end if there is none. An
// empty bag gives zeros. Operands have any strides.
struct BagCall {
  BagMode mode = BagMode::kSum;
  int64_t skipped = -1;  // an index that is left out
  Operand table;         // [rows, columns], floating-point
  Operand indices;       // [count]
  Operand offsets;       // [bags] or [bags + 1]
  Operand scales;        // optional, [count]
  Operand output;        // [bags, columns]
  Operand sizes;         // [bags]: how many rows each took
  Operand winners;       // with kMax, [bags, columns]: the index that gave each maximum
};

// Throws for an index or an offset that is out of range.
void reduce_bags(const BagCall& call);

}  // namespace taper::cpu
