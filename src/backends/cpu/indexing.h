// Reading and writing a tensor at positions that other tensors give.
#pragma once

#include <cstdint>

#include "core/dims.h"
#include "core/operand.h"

namespace taper::cpu {

// Maps each position of a tensor, "the list", to an element of another, "the table". The index
// operands are int32 or int64 and have the list's sizes, with stride 0 where they broadcast.
struct IndexMap {
  static constexpr int64_t kNone = -1;

  // For each index operand: the dimension of the table whose coordinate it gives.
  Dims indexed_dims;
  // For each dimension of the list: the dimension of the table that has the same coordinate, or
  // kNone.
  Dims shared_dims;
  // Whether a negative index counts from the end. Otherwise it is out of range.
  bool wraps = false;
};

// How a scatter joins a value with the element that is there. NaN wins in kMax and kMin.
enum class Combine : uint8_t { kReplace, kAdd, kMultiply, kMax, kMin };

// Both throw for an index out of range, before they write anything.
void gather(const IndexMap& map, Operands indices, const Operand& table, const Operand& list);

// Positions that lead to one element take effect in row-major order.
void scatter(const IndexMap& map, Operands indices, const Operand& table, const Operand& list,
             Combine combine);

}  // namespace taper::cpu
