// The softmax of each row, or its logarithm.
#define PARAMETERS SoftmaxParameters
#include "common.inc"

#include "teams.inc"

DEVICE vec4 powers(vec4 x) { return vec4(exp(x.x), exp(x.y), exp(x.z), exp(x.w)); }

DEVICE void run() {
  join_team(group_index());
  int stride = kPositionsAtOnce * p.teams.lanes;
  float peak = -infinity();
  for (int position = lane; position < p.teams.row_length; position += stride) {
    vec4 x = load_values(kInput, position, -infinity());
    peak = maximum(peak, maximum(maximum(x.x, x.y), maximum(x.z, x.w)));
  }
  peak = team_maximum(peak, p.teams.lanes, p.teams.lane_step);

  vec4 sums = vec4(0.0F);
  for (int position = lane; position < p.teams.row_length; position += stride) {
    sums = sums + powers(load_values(kInput, position, -infinity()) - vec4(peak));
  }
  float total = row_sum(sums);

  bool gives_zeros = p.kind == kSoftmaxSafe && peak == -infinity();
  float factor = p.kind == kSoftmaxLog ? logarithm(total) : 1.0F / total;
  for (int position = lane; position < p.teams.row_length; position += stride) {
    vec4 shifted = load_values(kInput, position, 0.0F) - vec4(peak);
    vec4 result = p.kind == kSoftmaxLog ? shifted - vec4(factor) : powers(shifted) * factor;
    store_values(position, gives_zeros ? vec4(0.0F) : result);
  }
}
