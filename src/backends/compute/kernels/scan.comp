// The running sum or product of each row.
#define PARAMETERS ReduceParameters
#include "common.inc"
#include "number.inc"

#include "folds.inc"
#include "teams.inc"

DEVICE void run() {
  join_team(group_index());
  Number carried = fold_identity();
  for (int first = 0; first < p.teams.row_length; first += p.teams.lanes) {
    bool is_inside = first + lane < p.teams.row_length;
    Offsets offsets = inner_offsets(is_inside ? first + lane : 0);
    Number total = fold_identity();
    if (is_inside) total = load_number(kInput, row.at[kInput] + offsets.at[kInput]);
    // Blocks of lanes double in size. Each lane knows its block's total, and that up to itself.
    Number prefix = total;
    for (int block = 1; block < p.teams.lanes; block *= 2) {
      Number other = exchange(total, block * p.teams.lane_step);
      if ((lane & block) != 0) prefix = fold(other, prefix);
      total = fold(total, other);
    }
    if (has_row && is_inside) {
      store_number(kOutput, row.at[kOutput] + offsets.at[kOutput], fold(carried, prefix));
    }
    carried = fold(carried, total);
  }
}
