// Depthwise convolution of vectors, with a square WINDOW, a vertical STRIDE and no dilation. A
// thread takes four channels of kStripPixels pixels above each other, whose windows share rows. The
// inner nest visits these strips.
#define PARAMETERS ProductParameters
#define TAKES_TURN_ITSELF
#include "common.inc"

#include "epilogue.inc"
#include "windows.inc"

CONSTANT int kReach = (kStripPixels - 1) * STRIDE + WINDOW;

vec4 sums[kStripPixels];

DEVICE void add_window_column(Corner corner, int window_column, int column) {
  vec4 weights[WINDOW];
  UNROLL
  for (int y = 0; y < WINDOW; ++y) {
    weights[y] = load_quad(kWeight, tap_at(y, window_column, 0).weight_offset + column);
  }
  UNROLL
  for (int y = 0; y < kReach; ++y) {
    Tap tap = tap_at(y, window_column, 0);
    vec4 values = vec4(0.0F);
    if (is_inside(corner, tap)) values = load_quad(kInput, corner.offset + tap.offset + column);
    UNROLL
    for (int i = 0; i < kStripPixels; ++i) {
      int window_row = y - i * STRIDE;
      if (window_row >= 0 && window_row < WINDOW) sums[i] = sums[i] + values * weights[window_row];
    }
  }
}

DEVICE void run() {
  int strip = quotient(global_index(), p.quads);
  int column = (global_index() - strip * p.quads.value) * 4;
  if (strip >= p.rows.value) return;
  Offsets product = outer_offsets(0);
  Offsets pixel = inner_offsets(strip);
  Corner corner = corner_of(product, pixel);
  take_turn();
  Affine affine = load_affine(product, column);
  UNROLL
  for (int i = 0; i < kStripPixels; ++i) sums[i] = vec4(0.0F);
  ROLLED
  for (int x = 0; x < WINDOW; ++x) add_window_column(corner, x, column);

  int end = min(p.strips.height, pixel.at[kPixelY] / STRIDE + kStripPixels);
  ROLLED
  for (int y = pixel.at[kPixelY] / STRIDE; y < end; ++y) {
    finish(affine, load_target(product, pixel, column), column, sums[0]);
    pixel.at[kOutput] += p.strips.output_stride;
    pixel.at[kResidual] += p.strips.residual_stride;
    UNROLL
    for (int i = 1; i < kStripPixels; ++i) sums[i - 1] = sums[i];
  }
}
