// Writes each element from a tensor of any dtype, from a constant, or from a counter.
#define PARAMETERS CopyParameters
#include "common.inc"

DEVICE void run() {
  if (global_index() >= p.count) return;
  Offsets offsets = outer_offsets(global_index());
  if (is_vector(kOutput)) {
    vec4 quad = vec4(uintBitsToFloat(p.constant.low));
    if (p.source == kFromTensor) quad = load_packed(kInput, offsets.at[kInput]);
    store_packed(kOutput, offsets.at[kOutput], quad);
    return;
  }
  int dtype = header.dtypes[kOutput];
  uvec2 bits = bits_of(p.constant);
  if (p.source == kFromTensor) {
    bits = converted(load_bits(kInput, offsets.at[kInput]), header.dtypes[kInput], dtype);
  } else if (p.source == kFromCounter) {
    bits = converted(sign_extended(int(bits.x) + offsets.at[kInput]), kTypeLong, dtype);
  }
  store_bits(kOutput, offsets.at[kOutput], bits);
}
