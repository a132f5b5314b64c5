// Finds a thread's place among the Teams of its parameters.
#include "exchange.inc"

int lane;
// A team beyond the last row repeats it, to keep in step with its group, and writes nothing.
bool has_row;
Offsets row;

DEVICE void join_team(int group) {
  int thread = thread_index();
  int teams = kThreads / p.teams.lanes;
  bool is_packed = p.teams.lane_step == 1;
  int team = group * teams + (is_packed ? thread / p.teams.lanes : thread & (teams - 1));
  lane = is_packed ? thread & (p.teams.lanes - 1) : thread / teams;
  has_row = team < p.teams.rows;
  row = outer_offsets(min(team, p.teams.rows - 1));
}

// A thread takes four elements of its row at once, and `padding` lies beyond the row's end.
#if VECTOR
// They lie side by side in each operand, and positions count such quads.
CONSTANT int kPositionsAtOnce = 1;

DEVICE bool is_in_row(int position, int i) { return position < p.teams.row_length; }

DEVICE vec4 load_values(int slot, int position, float padding) {
  if (!is_in_row(position, 0)) return vec4(padding);
  return load_quad(slot, row.at[slot] + 4 * position);
}

DEVICE void store_values(int position, vec4 values) {
  if (has_row) store_quad(kOutput, row.at[kOutput] + 4 * position, values);
}

#else
// They lie a team apart.
CONSTANT int kPositionsAtOnce = 4;

DEVICE bool is_in_row(int position, int i) {
  return position + i * p.teams.lanes < p.teams.row_length;
}

DEVICE int offset_in_row(int slot, int position, int i) {
  return row.at[slot] + inner_offsets(position + i * p.teams.lanes).at[slot];
}

DEVICE vec4 load_values(int slot, int position, float padding) {
  vec4 values = vec4(padding);
  UNROLL
  for (int i = 0; i < 4; ++i) {
    if (is_in_row(position, i)) values[i] = load_floating(slot, offset_in_row(slot, position, i));
  }
  return values;
}

DEVICE void store_values(int position, vec4 values) {
  UNROLL
  for (int i = 0; i < 4; ++i) {
    if (has_row && is_in_row(position, i))
      store_floating(kOutput, offset_in_row(kOutput, position, i), values[i]);
  }
}

#endif

DEVICE float row_sum(vec4 sums) {
  return team_sum((sums.x + sums.y) + (sums.z + sums.w), p.teams.lanes, p.teams.lane_step);
}
