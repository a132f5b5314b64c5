// Adds up the partial sums of a product, in a fixed order, and applies its epilogue.
#define PARAMETERS ProductParameters
#define TAKES_TURN_ITSELF
#include "common.inc"

#include "epilogue.inc"

CONSTANT int kAtOnce = 8;

DEVICE void run() {
  int rest = quotient(global_index(), p.quads);
  int column = (global_index() - rest * p.quads.value) * 4;
  int product = quotient(rest, p.rows);
  int row = rest - product * p.rows.value;
  if (product >= p.products) return;
  Offsets offsets = outer_offsets(product);
  Offsets pixel = inner_offsets(row);
  take_turn();
  Affine affine = load_affine(offsets, column);
  Target target = load_target(offsets, pixel, column);
  vec4 total = vec4(0.0F);
  for (int first = 0; first < p.splits.value; first += kAtOnce) {
    vec4 parts[kAtOnce];
    UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      parts[i] = vec4(0.0F);
      if (first + i < p.splits.value) {
        parts[i] = load_quad(kPartials, partial_index(first + i, product, row, column));
      }
    }
    UNROLL
    for (int i = 0; i < kAtOnce; ++i) total = total + parts[i];
  }
  finish(affine, target, column, total);
}
