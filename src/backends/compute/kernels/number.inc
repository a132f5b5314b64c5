// Number: int64 if INTEGERS is set, and else float32, for kernels that come in both.

#if INTEGERS
#define Number int64_t

DEVICE Number number_from_bits(uvec2 bits) {
  return int64_t((uint64_t(bits.y) << 32) | uint64_t(bits.x));
}
DEVICE uvec2 bits_of(Number value) { return uvec2(uint(value), uint(uint64_t(value) >> 32)); }

DEVICE Number load_number(int slot, int index) {
  return number_from_bits(converted(load_bits(slot, index), header.dtypes[slot], kTypeLong));
}
DEVICE void store_number(int slot, int index, Number value) {
  store_bits(slot, index, converted(bits_of(value), kTypeLong, header.dtypes[slot]));
}

// Unsigned, so that they wrap.
DEVICE Number plus(Number a, Number b) { return int64_t(uint64_t(a) + uint64_t(b)); }
DEVICE Number minus(Number a, Number b) { return int64_t(uint64_t(a) - uint64_t(b)); }
DEVICE Number times(Number a, Number b) { return int64_t(uint64_t(a) * uint64_t(b)); }
DEVICE Number maximum(Number a, Number b) { return a > b ? a : b; }
DEVICE Number minimum(Number a, Number b) { return a < b ? a : b; }
DEVICE Number least_number() { return number_from_bits(uvec2(0U, 0x80000000U)); }
DEVICE Number greatest_number() { return ~least_number(); }
DEVICE bool are_equal(Number a, Number b) { return a == b; }

#else
#define Number float

DEVICE Number number_from_bits(uvec2 bits) { return uintBitsToFloat(bits.x); }
DEVICE Number load_number(int slot, int index) { return load_real(slot, index); }
DEVICE void store_number(int slot, int index, Number value) { store_real(slot, index, value); }

DEVICE Number plus(Number a, Number b) { return a + b; }
DEVICE Number minus(Number a, Number b) { return a - b; }
DEVICE Number times(Number a, Number b) { return a * b; }
DEVICE Number least_number() { return -infinity(); }
DEVICE Number greatest_number() { return infinity(); }
DEVICE bool are_equal(Number a, Number b) { return a == b && !is_nan(a) && !is_nan(b); }

#endif
