// Layer norm and RMS norm.
#define PARAMETERS NormParameters
#include "common.inc"

#include "teams.inc"

DEVICE vec4 load_or(int is_given, int slot, int position, float absent) {
  if (is_given == 0) return vec4(absent);
  return load_values(slot, position, absent);
}

DEVICE vec4 squares(vec4 x, float mean, int position) {
  UNROLL
  for (int i = 0; i < 4; ++i) x[i] = is_in_row(position, i) ? x[i] - mean : 0.0F;
  return x * x;
}

DEVICE void run() {
  join_team(group_index());
  int stride = kPositionsAtOnce * p.teams.lanes;
  float count = float(p.teams.row_length * (4 / kPositionsAtOnce));
  // Most rows end with these, which are read only once, and all at the same time.
  vec4 x = load_values(kInput, lane, 0.0F);
  vec4 weight = load_or(p.has_weight, kWeight, lane, 1.0F);
  vec4 bias = load_or(p.has_bias, kBias, lane, 0.0F);

  float mean = 0.0F;
  if (p.centered != 0) {
    vec4 sums = x;
    for (int position = lane + stride; position < p.teams.row_length; position += stride) {
      sums = sums + load_values(kInput, position, 0.0F);
    }
    mean = divided(row_sum(sums), count);
  }
  vec4 sums = squares(x, mean, lane);
  for (int position = lane + stride; position < p.teams.row_length; position += stride) {
    sums = sums + squares(load_values(kInput, position, 0.0F), mean, position);
  }
  float factor = inversesqrt(row_sum(sums) / count + p.epsilon);

  for (int position = lane; position < p.teams.row_length; position += stride) {
    if (position > lane) {
      x = load_values(kInput, position, 0.0F);
      weight = load_or(p.has_weight, kWeight, position, 1.0F);
      bias = load_or(p.has_bias, kBias, position, 0.0F);
    }
    store_values(position, (x - vec4(mean)) * factor * weight + bias);
  }
}
