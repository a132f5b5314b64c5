// Moves each element of a list from or to the place in a table that its indices name.
#define PARAMETERS IndexParameters
#include "common.inc"

DEVICE void run() {
  if (global_index() >= p.count) return;
  Offsets offsets = outer_offsets(global_index());
  int place = offsets.at[kTable];
  UNROLL
  for (int i = 0; i < kMostIndices; ++i) {
    if (i >= p.indices) continue;
    int slot = kFirstIndex + i;
    uvec2 bits = widened(load_bits(slot, offsets.at[slot]), header.dtypes[slot]);
    int index = int(bits.x);
    if (bits.y != uint(index >> 31) || index < p.indexed[i].least || index >= p.indexed[i].size) {
      report_fault(p.indexed[i].check, bits);
      return;
    }
    place += (index < 0 ? index + p.indexed[i].size : index) * p.indexed[i].stride;
  }
  if (place < p.window_start || place >= p.window_end) return;
  if (is_vector(kTable) && p.scatters != 0) {
    store_quad(kTable, place - p.window_start, load_quad(kOutput, offsets.at[kOutput]));
  } else if (is_vector(kTable)) {
    store_quad(kOutput, offsets.at[kOutput], load_quad(kTable, place - p.window_start));
  } else if (p.scatters != 0) {
    store_bits(kTable, place - p.window_start, load_bits(kOutput, offsets.at[kOutput]));
  } else {
    store_bits(kOutput, offsets.at[kOutput], load_bits(kTable, place - p.window_start));
  }
}
