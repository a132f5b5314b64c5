// Resamples along one dimension, which the nest counts in kFirstCoordinate and leaves out of the
// input's offset.
#define PARAMETERS ResampleParameters
#include "common.inc"

DEVICE int inside(int position) { return min(max(position, 0), p.inputs - 1); }
DEVICE int floor_inside(float position) { return inside(int(min(position, float(p.inputs)))); }

DEVICE float tap(int line, int position) {
  return load_floating(kInput, line + inside(position) * p.input_stride);
}

// Keys's cubic, with a = -0.75.
DEVICE float cubic_weight(float x) {
  return x <= 1.0F ? (1.25F * x - 2.25F) * x * x + 1.0F
                   : ((-0.75F * x + 3.75F) * x - 6.0F) * x + 3.0F;
}

DEVICE float resampled(int line, float index) {
  if (p.method == kNearest) return tap(line, floor_inside(p.step * index));
  if (p.method == kNearestExact) return tap(line, floor_inside(p.step * (index + 0.5F)));
  float source = p.align_corners != 0 ? p.step * index : fma(p.step, index + 0.5F, -0.5F);
  if (p.method == kLinear) source = max(source, 0.0F);
  int left = source < 0.0F ? -1 : floor_inside(source);
  float fraction = min(source - float(left), 1.0F);
  if (p.method == kLinear)
    return tap(line, left) * (1.0F - fraction) + tap(line, left + 1) * fraction;
  float sum = 0.0F;
  UNROLL
  for (int i = -1; i <= 2; ++i) sum += tap(line, left + i) * cubic_weight(abs(float(i) - fraction));
  return sum;
}

DEVICE void run() {
  if (global_index() >= p.count) return;
  Offsets offsets = outer_offsets(global_index());
  store_floating(kOutput, offsets.at[kOutput],
                 resampled(offsets.at[kInput], float(offsets.at[kFirstCoordinate])));
}
