// Depthwise convolution: one product, whose columns are the channels. A thread takes four channels
// of one pixel. If WINDOW is not 0, the window is that square, and both operands are vectors.
#define PARAMETERS ProductParameters
#define TAKES_TURN_ITSELF
#include "common.inc"

#include "epilogue.inc"
#include "windows.inc"

DEVICE void run() {
  int row = quotient(global_index(), p.quads);
  int column = (global_index() - row * p.quads.value) * 4;
  if (row >= p.rows.value) return;
  Offsets product = outer_offsets(0);
  Offsets pixel = inner_offsets(row);
  Corner corner = corner_of(product, pixel);
  take_turn();
  Affine affine = load_affine(product, column);
  Target target = load_target(product, pixel, column);
  vec4 sums = vec4(0.0F);
#if WINDOW
  UNROLL
  for (int cell = 0; cell < WINDOW * WINDOW; ++cell) {
    Tap tap = tap_at(cell / WINDOW, cell % WINDOW, 0);
    vec4 values = vec4(0.0F);
    if (is_inside(corner, tap)) values = load_quad(kInput, corner.offset + tap.offset + column);
    sums = sums + values * load_quad(kWeight, tap.weight_offset + column);
  }
#else
  for (int cell = 0; cell < p.depth; ++cell) {
    Tap tap = tap_at(cell);
    vec4 values = vec4(0.0F);
    if (is_inside(corner, tap)) values = load_columns(kInput, corner.offset + tap.offset, column);
    sums = sums + values * load_columns(kWeight, tap.weight_offset, column);
  }
#endif
  finish(affine, target, column, sums);
}
