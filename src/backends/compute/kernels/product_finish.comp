// Adds up the partial sums of a product, in a fixed order, and applies its epilogue.
#define PARAMETERS ProductParameters
#include "common.inc"

#include "epilogue.inc"

CONSTANT int kAtOnce = 4;

DEVICE void run() {
  int rest = quotient(global_index(), p.quads);
  int column = (global_index() - rest * p.quads.value) * 4;
  int product = quotient(rest, p.rows);
  int row = rest - product * p.rows.value;
  if (product >= p.products) return;
  Terms terms = load_terms(outer_offsets(product), inner_offsets(row), column);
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
    total = total + ((parts[0] + parts[1]) + (parts[2] + parts[3]));
  }
  finish(terms, column, total);
}
