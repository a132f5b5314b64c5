// Borders. The nest leaves the padded dimensions out of the input's offset, and counts their
// coordinates from kFirstCoordinate on.
#define PARAMETERS PadParameters
#include "common.inc"

DEVICE int source_of(int position, int size) {
  if (p.mode == kPadReflect) return position < size ? abs(position) : 2 * (size - 1) - position;
  if (p.mode == kPadReplicate) return min(max(position, 0), size - 1);
  return p.mode == kPadCircular ? (position + size) % size : position;
}

DEVICE void run() {
  if (global_index() >= p.count) return;
  Offsets offsets = outer_offsets(global_index());
  int offset = offsets.at[kInput];
  bool is_inside = true;
  UNROLL
  for (int i = 0; i < kMostPaddedDims; ++i) {
    if (i >= p.dims) continue;
    int position =
        source_of(offsets.at[kFirstCoordinate + i] - p.padded[i].before, p.padded[i].size);
    is_inside = is_inside && position >= 0 && position < p.padded[i].size;
    if (is_inside) offset += position * p.padded[i].stride;
  }
  uvec2 bits = bits_of(p.constant);
  if (is_inside) bits = load_bits(kInput, offset);
  store_bits(kOutput, offsets.at[kOutput], bits);
}
