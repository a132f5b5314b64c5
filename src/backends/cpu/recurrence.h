// The part of a recurrent layer that must go step by step.
#pragma once

#include <cstdint>

#include "core/operand.h"

namespace taper::cpu {

enum class Cell : uint8_t { kTanh, kRelu, kGru, kLstm };

constexpr int64_t gate_count(Cell cell) {
  if (cell == Cell::kLstm) return 4;
  return cell == Cell::kGru ? 3 : 1;
}

// All operands are float32, with any strides and no empty dimension. `width` is `units`, unless
// there is a projection.
struct RecurrenceCall {
  Cell cell = Cell::kTanh;
  bool reverse = false;
  // Step t has the next `batch_sizes[t]` rows, which belong to the first sequences of the batch.
  IntArrayRef batch_sizes;
  Operand input_gates;   // [rows, gates * units]: what the input adds to each gate
  Operand weight;        // [gates * units, width]
  Operand bias;          // optional, [gates * units]
  Operand projection;    // optional, [width, units]
  Operand first_hidden;  // [batch, width]
  Operand first_memory;  // [batch, units], of an LSTM alone
  Operand output;        // [rows, width]
  Operand last_hidden;
  Operand last_memory;
};

void recur(const RecurrenceCall& call);

}  // namespace taper::cpu
