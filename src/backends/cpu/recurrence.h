// The part of a recurrent layer that must go step by step.
#pragma once

#include <cstdint>

#include "backends/cpu/isa.h"
#include "core/operand.h"

namespace taper::cpu {

enum class Cell : uint8_t { kTanh, kRelu, kGru, kLstm };

constexpr int64_t gate_count(Cell cell) {
  if (cell == Cell::kLstm) return 4;
  return cell == Cell::kGru ? 3 : 1;
}

// What a step leaves for its gradient, in runs of `units`: the hidden state before it, and then
//   tanh, relu: the new hidden state
//   GRU:        the reset, update and candidate gates, and the hidden state's part of the last
//   LSTM:       the four gates, the memory before, and the tanh of the new memory
constexpr int64_t trace_count(Cell cell) {
  if (cell == Cell::kLstm) return 7;
  return cell == Cell::kGru ? 5 : 2;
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
  Operand trace;  // optional, contiguous [rows, trace_count * units]; needs no projection
};

void recur(const RecurrenceCall& call);

// The way back through a call that left a trace. All but the weight and the trace are gradients,
// which are contiguous.
struct RecurrenceGradients {
  Cell cell = Cell::kTanh;
  bool reverse = false;
  IntArrayRef batch_sizes;
  Operand weight;
  Operand trace;
  Operand output;
  // Those of the last state come in, and those of the first go out.
  Operand hidden;
  Operand memory;
  Operand input_gates;
  Operand hidden_gates;  // of what the hidden state adds to each gate; absent but for a GRU
};

void recur_backward(const RecurrenceGradients& call);

// One sequence at one step. The gradient of the new hidden state is `output` plus `hidden`. Of the
// one before, `hidden` then gets the part that passes no gate.
struct CellGradients {
  int64_t units = 0;
  const float* trace = nullptr;
  const float* output = nullptr;
  float* hidden = nullptr;
  float* memory = nullptr;
  float* input_gates = nullptr;
  float* hidden_gates = nullptr;
};

TAPER_SIMD_DECLARE(void derive_cell(Cell cell, const CellGradients& row);)

}  // namespace taper::cpu
