// Folds each row, or each part of one, into a number. With VECTOR, positions count quads.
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

#if VECTOR
#define Piece vec4

DEVICE Piece load_piece(int position) { return load_values(kInput, position, 0.0F); }

DEVICE float fold_piece(Piece x, float center, int position) {
  if (p.fold == kFoldSquares || p.fold == kFoldLocate) {
    UNROLL
    for (int i = 0; i < 4; ++i) x[i] = term(x[i], center, 4 * position + i);
  }
  if (p.fold <= kFoldSquares) return (x.x + x.y) + (x.z + x.w);
  return fold(fold(x.x, x.y), fold(x.z, x.w));
}

#else
#define Piece Number

DEVICE Piece load_piece(int position) {
  return load_number(kInput, offset_in_row(kInput, position, 0));
}
DEVICE Number fold_piece(Piece x, Number center, int position) { return term(x, center, position); }

#endif

DEVICE void run() {
  int part = group_index() % p.parts;
  join_team(group_index() / p.parts);
  int end = min((part + 1) * p.part_length, p.teams.row_length);
  Number center = Number(0);
  if (p.has_center != 0) center = load_number(kCenter, row.at[kCenter]);

  Number total = fold_identity();
  for (int first = part * p.part_length + lane; first < end; first += kAtOnce * p.teams.lanes) {
    Piece pieces[kAtOnce];
    UNROLL
    for (int i = 0; i < kAtOnce; ++i)
      pieces[i] = load_piece(min(first + i * p.teams.lanes, end - 1));
    Number run_total = fold_identity();
    UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      int position = first + i * p.teams.lanes;
      if (position < end) run_total = fold(run_total, fold_piece(pieces[i], center, position));
    }
    total = fold(total, run_total);
  }
  for (int bit = p.teams.lane_step; bit < p.teams.lanes * p.teams.lane_step; bit *= 2) {
    total = fold(total, exchange(total, bit));
  }
#if !INTEGERS
  if (p.divisor != 1.0F) total = divided(total, p.divisor);
#endif
  if (has_row && lane == 0) store_number(kOutput, row.at[kOutput] + part * p.teams.rows, total);
}
