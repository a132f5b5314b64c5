// Products with few rows and no window, whose time is that of reading the weight. A team of
// `lanes` threads shares the depth of four results.
#define PARAMETERS ProductParameters
#define TAKES_TURN_ITSELF
#include "common.inc"

#include "epilogue.inc"
#include "exchange.inc"

DEVICE void run() {
  int lane = thread_index() & (p.lanes - 1);
  int team = group_index() * (kThreads / p.lanes) + thread_index() / p.lanes;
  int teams = p.products * p.quads.value * p.rows.value;
  int rest = quotient(min(team, teams - 1), p.rows);
  Offsets pixel = inner_offsets(min(team, teams - 1) - rest * p.rows.value);
  int product_number = quotient(rest, p.quads);
  int column = (rest - product_number * p.quads.value) * 4;
  Offsets product = outer_offsets(product_number);
  take_turn();
  Affine affine = load_affine(product, column);
  Target target = load_target(product, pixel, column);

  vec4 sums = vec4(0.0F);
  for (int position = lane * 4; position < p.depth; position += p.lanes * 4) {
    vec4 weights[4];
    UNROLL
    for (int j = 0; j < 4; ++j) {
      int start = product.at[kWeight] + min(column + j, p.columns - 1) * p.column_strides[kWeight];
      weights[j] = load_run(kWeight, start + position * p.weight_channel_stride,
                            p.weight_channel_stride, p.depth - position);
    }
    vec4 x = load_run(kInput, product.at[kInput] + pixel.at[kInput] + position * p.channel_stride,
                      p.channel_stride, p.depth - position);
    UNROLL
    for (int j = 0; j < 4; ++j) {
      vec4 terms = x * weights[j];
      sums[j] += (terms.x + terms.y) + (terms.z + terms.w);
    }
  }
  for (int bit = 1; bit < p.lanes; bit *= 2) {
    UNROLL
    for (int j = 0; j < 4; ++j) sums[j] += exchange(sums[j], bit);
  }
  if (team < teams && lane == 0) finish(affine, target, column, sums);
}
