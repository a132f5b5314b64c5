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

// Four elements of the row, a team apart, whose loads overlap. `padding` lies beyond its end.
DEVICE vec4 load_four(int slot, int position, float padding) {
  vec4 values = vec4(padding);
  UNROLL
  for (int i = 0; i < 4; ++i) {
    int index = position + i * p.teams.lanes;
    if (index < p.teams.row_length) {
      values[i] = load_floating(slot, row.at[slot] + inner_offsets(index).at[slot]);
    }
  }
  return values;
}

DEVICE void store_four(int position, vec4 values) {
  UNROLL
  for (int i = 0; i < 4; ++i) {
    int index = position + i * p.teams.lanes;
    if (has_row && index < p.teams.row_length) {
      store_floating(kOutput, row.at[kOutput] + inner_offsets(index).at[kOutput], values[i]);
    }
  }
}

DEVICE float row_sum(vec4 sums) {
  return team_sum((sums.x + sums.y) + (sums.z + sums.w), p.teams.lanes, p.teams.lane_step);
}
