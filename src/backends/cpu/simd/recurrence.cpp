// The gradients of recurrent cells.
#include "backends/cpu/recurrence.h"

#include <algorithm>

#include "backends/cpu/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {
namespace {

// Some neighbouring units, in rows that are made of runs of all units.
struct Lanes {
  int64_t units;
  int64_t first;
  int64_t count;

  HWY_INLINE Vector read(const float* row, int64_t run = 0) const {
    return load_first(row + run * units + first, count);
  }
  HWY_INLINE void write(Vector value, float* row, int64_t run = 0) const {
    store_first<float>(value, row + run * units + first, count);
  }
};

// Both take the function's result.
HWY_INLINE Vector sigmoid_slope(Vector y) { return y * (splat(1) - y); }
HWY_INLINE Vector tanh_slope(Vector y) { return hn::NegMulAdd(y, y, splat(1)); }

HWY_INLINE void derive_lstm(const Lanes& at, const CellGradients& row, Vector hidden) {
  const Vector input = at.read(row.trace, 1);
  const Vector forget = at.read(row.trace, 2);
  const Vector candidate = at.read(row.trace, 3);
  const Vector output = at.read(row.trace, 4);
  const Vector squashed = at.read(row.trace, 6);
  const Vector memory = hn::MulAdd(hidden * output, tanh_slope(squashed), at.read(row.memory));
  at.write(memory * candidate * sigmoid_slope(input), row.input_gates, 0);
  at.write(memory * at.read(row.trace, 5) * sigmoid_slope(forget), row.input_gates, 1);
  at.write(memory * input * tanh_slope(candidate), row.input_gates, 2);
  at.write(hidden * squashed * sigmoid_slope(output), row.input_gates, 3);
  at.write(memory * forget, row.memory);
}

// Gives the part of the earlier hidden state's gradient that passes no gate.
HWY_INLINE Vector derive_gru(const Lanes& at, const CellGradients& row, Vector hidden) {
  const Vector reset = at.read(row.trace, 1);
  const Vector update = at.read(row.trace, 2);
  const Vector candidate = at.read(row.trace, 3);
  const Vector of_candidate = hidden * (splat(1) - update) * tanh_slope(candidate);
  for (float* gates : {row.input_gates, row.hidden_gates}) {
    at.write(of_candidate * at.read(row.trace, 4) * sigmoid_slope(reset), gates, 0);
    at.write(hidden * (at.read(row.trace, 0) - candidate) * sigmoid_slope(update), gates, 1);
  }
  at.write(of_candidate, row.input_gates, 2);
  at.write(of_candidate * reset, row.hidden_gates, 2);
  return hidden * update;
}

}  // namespace

void derive_cell(Cell cell, const CellGradients& row) {
  for (int64_t first = 0; first < row.units; first += kLanes) {
    const Lanes at{row.units, first, std::min(kLanes, row.units - first)};
    const Vector hidden = at.read(row.output) + at.read(row.hidden);
    at.write(cell == Cell::kGru ? derive_gru(at, row, hidden) : zero(), row.hidden);
    if (cell == Cell::kLstm) derive_lstm(at, row, hidden);
    if (cell == Cell::kTanh) at.write(hidden * tanh_slope(at.read(row.trace, 1)), row.input_gates);
    if (cell == Cell::kRelu) {
      at.write(hn::IfThenZeroElse(at.read(row.trace, 1) <= zero(), hidden), row.input_gates);
    }
  }
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
