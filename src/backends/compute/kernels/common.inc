// What every kernel starts with. Kernels are written in what GLSL and C++ have in common, and each
// back end's dialect.inc supplies the rest. A kernel defines PARAMETERS, and reads them as `p`.
#include "dialect.inc"

DEVICE float infinity() { return uintBitsToFloat(0x7f800000U); }
// By its bits, since a shader compiler may assume that x == x.
DEVICE bool is_nan(float x) { return (floatBitsToUint(x) & 0x7fffffffU) > 0x7f800000U; }
DEVICE float maximum(float a, float b) { return is_nan(a) || (!is_nan(b) && a > b) ? a : b; }
DEVICE float minimum(float a, float b) { return is_nan(a) || (!is_nan(b) && a < b) ? a : b; }

DEVICE int global_index() { return group_index() * kThreads + thread_index(); }

DEVICE int quotient(int number, Divisor divisor) {
  return int((multiply_high(uint(number), divisor.multiplier) + uint(number)) >> divisor.shift);
}

struct Offsets {
  int at[kSlots];
};

DEVICE Offsets offsets_in_nest(int index, int first, int end) {
  Offsets offsets;
  UNROLL
  for (int slot = 0; slot < kSlots; ++slot) offsets.at[slot] = 0;
  ROLLED
  for (int loop = first; loop < end - 1; ++loop) {
    int rest = quotient(index, header.loops[loop].size);
    int coordinate = index - rest * header.loops[loop].size.value;
    UNROLL
    for (int slot = 0; slot < kSlots; ++slot) {
      offsets.at[slot] += coordinate * header.loops[loop].strides[slot];
    }
    index = rest;
  }
  UNROLL
  for (int slot = 0; slot < kSlots; ++slot) {
    offsets.at[slot] += index * header.loops[end - 1].strides[slot];
  }
  return offsets;
}

DEVICE Offsets outer_offsets(int index) { return offsets_in_nest(index, 0, header.outer_loops); }

DEVICE Offsets inner_offsets(int index) {
  return offsets_in_nest(index, header.outer_loops, header.all_loops);
}

#include "elements.inc"

// The host turns the number of the check, and the value, into an error. The first fault stays,
// since later kernels run on what it left.
DEVICE void report_fault(int check, uvec2 value) {
  if (load_float(kFault, 0) != 0.0F) return;
  store_quad(kFault, 0,
             vec4(float(check), uintBitsToFloat(value.x), uintBitsToFloat(value.y), 0.0F));
}
