// Folds each row, or each part of one, into a number.
#define PARAMETERS ReduceParameters
#include "common.inc"
#include "number.inc"

#include "folds.inc"
#include "teams.inc"

CONSTANT int kAtOnce = 4;

DEVICE Number term(Number value, Number center, int position) {
  if (p.fold == kFoldSquares) return times(minus(value, center), minus(value, center));
  if (p.fold != kFoldLocate) return value;
  bool is_found =
      are_equal(value, center) || !(are_equal(value, value) || are_equal(center, center));
  return is_found ? Number(position) : fold_identity();
}

DEVICE void run() {
  int part = group_index() % p.parts;
  join_team(group_index() / p.parts);
  int end = min((part + 1) * p.part_length, p.teams.row_length);
  Number center = Number(0);
  if (p.has_center != 0) center = load_number(kCenter, row.at[kCenter]);

  Number total = fold_identity();
  for (int first = part * p.part_length + lane; first < end; first += kAtOnce * p.teams.lanes) {
    Number values[kAtOnce];
    UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      int position = min(first + i * p.teams.lanes, end - 1);
      values[i] = load_number(kInput, row.at[kInput] + inner_offsets(position).at[kInput]);
    }
    Number run_total = fold_identity();
    UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      int position = first + i * p.teams.lanes;
      if (position < end) run_total = fold(run_total, term(values[i], center, position));
    }
    total = fold(total, run_total);
  }
  for (int bit = p.teams.lane_step; bit < p.teams.lanes * p.teams.lane_step; bit *= 2) {
    total = fold(total, exchange(total, bit));
  }
#if !INTEGERS
  if (p.divisor != 1.0F) total /= p.divisor;
#endif
  if (has_row && lane == 0) store_number(kOutput, row.at[kOutput] + part * p.teams.rows, total);
}
