// Elements of any dtype. Their bits come in two words, and no kernel needs 8-, 16- or 64-bit types.

DEVICE int element_bytes(int dtype) {
  if (dtype == kTypeFloat || dtype == kTypeInt) return 4;
  if (dtype == kTypeLong || dtype == kTypeDouble) return 8;
  return dtype == kTypeShort || dtype == kTypeHalf || dtype == kTypeBFloat16 ? 2 : 1;
}

DEVICE bool is_real(int dtype) {
  return dtype == kTypeFloat || dtype == kTypeHalf || dtype == kTypeBFloat16;
}

DEVICE uvec2 bits_of(Words words) { return uvec2(words.low, words.high); }
DEVICE uvec2 sign_extended(int value) { return uvec2(uint(value), uint(value >> 31)); }

DEVICE uvec2 load_bits(int slot, int index) {
  return load_bytes(slot, index, element_bytes(header.dtypes[slot]));
}

DEVICE void store_bits(int slot, int index, uvec2 bits) {
  store_bytes(slot, index, element_bytes(header.dtypes[slot]), bits);
}

#if !defined(HAS_HALF_CONVERSIONS)
DEVICE float from_half(uint bits) {
  uint size = bits & 0x7fffU;
  uint rebiased = (size << 13) + (size >= 0x7c00U ? 0x70000000U : 0x38000000U);
  uint subnormal = floatBitsToUint(float(size) * 5.9604644775390625e-8F);
  return uintBitsToFloat((size < 0x400U ? subnormal : rebiased) | ((bits & 0x8000U) << 16));
}

// To the nearest, and to even at a tie, which Vulkan's own conversion does not promise.
DEVICE uint to_half(float value) {
  uint size = floatBitsToUint(value) & 0x7fffffffU;
  uint bits = min((size - 0x38000000U + 0xfffU + ((size >> 13) & 1U)) >> 13, 0x7c00U);
  if (size < 0x38800000U) bits = uint(roundEven(uintBitsToFloat(size) * 16777216.0F));
  return (is_nan(value) ? 0x7e00U : bits) | ((floatBitsToUint(value) >> 16) & 0x8000U);
}
#endif

DEVICE uint to_bfloat16(float value) {
  uint bits = floatBitsToUint(value);
  return is_nan(value) ? 0x7fc0U : (bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16;
}

// An integer or a bool, as an int64.
DEVICE uvec2 widened(uvec2 bits, int dtype) {
  if (dtype == kTypeLong || dtype == kTypeByte || dtype == kTypeBool) return bits;
  int unused = 32 - 8 * element_bytes(dtype);
  return sign_extended(int(bits.x << unused) >> unused);
}

DEVICE uvec2 negated(uvec2 bits) { return uvec2(0U - bits.x, ~bits.y + (bits.x == 0U ? 1U : 0U)); }

// It rounds only once, since the lowest bit that is kept stands for all that are dropped.
DEVICE float from_long(uvec2 bits) {
  float scale = int(bits.y) < 0 ? -1.0F : 1.0F;
  uvec2 size = bits;
  if (scale < 0.0F) size = negated(bits);
  ROLLED
  while (size.y != 0U) {
    size = uvec2((size.x >> 4) | (size.y << 28) | min(size.x & 15U, 1U), size.y >> 4);
    scale *= 16.0F;
  }
  return float(size.x) * scale;
}

DEVICE float to_real(uvec2 bits, int dtype) {
  if (dtype == kTypeFloat) return uintBitsToFloat(bits.x);
  if (dtype == kTypeHalf) return from_half(bits.x);
  if (dtype == kTypeBFloat16) return uintBitsToFloat(bits.x << 16);
  uvec2 wide = widened(bits, dtype);
  if (wide.y == uint(int(wide.x) >> 31)) return float(int(wide.x));
  return from_long(wide);
}

// What does not fit becomes the least integer, as on the CPU.
DEVICE uvec2 truncated(float value, int dtype) {
  float size = abs(value);
  if (!is_nan(value) && size < 2147483648.0F) return sign_extended(int(value));
  if (dtype != kTypeLong && dtype != kTypeByte) return uvec2(0x80000000U, 0U);
  if (is_nan(value) || size >= 9223372036854775808.0F) return uvec2(0U, 0x80000000U);
  uint high = uint(size * 2.3283064365386963e-10F);
  uint low = uint(size - float(high) * 4294967296.0F);
  return value > 0.0F ? uvec2(low, high) : negated(uvec2(low, high));
}

DEVICE uvec2 from_real(float value, int dtype) {
  if (dtype == kTypeFloat) return uvec2(floatBitsToUint(value), 0U);
  if (dtype == kTypeHalf) return uvec2(to_half(value), 0U);
  if (dtype == kTypeBFloat16) return uvec2(to_bfloat16(value), 0U);
  if (dtype == kTypeBool) return uvec2((floatBitsToUint(value) << 1) != 0U ? 1U : 0U, 0U);
  return truncated(value, dtype);
}

// Neither dtype is float64, unless both are.
DEVICE uvec2 converted(uvec2 bits, int from, int to) {
  if (from == to) return bits;
  if (is_real(from) || is_real(to)) return from_real(to_real(bits, from), to);
  if (to == kTypeBool) return uvec2((bits.x | bits.y) != 0U ? 1U : 0U, 0U);
  return widened(bits, from);
}

DEVICE float load_real(int slot, int index) {
  if (header.dtypes[slot] == kTypeFloat) return load_float(slot, index);
  return to_real(load_bits(slot, index), header.dtypes[slot]);
}

DEVICE void store_real(int slot, int index, float value) {
  if (header.dtypes[slot] == kTypeFloat) {
    store_float(slot, index, value);
  } else {
    store_bits(slot, index, from_real(value, header.dtypes[slot]));
  }
}

// The same in less code, for slots that hold floating-point numbers.
DEVICE float load_floating(int slot, int index) {
  if (header.dtypes[slot] == kTypeFloat) return load_float(slot, index);
  uint bits = load_bytes(slot, index, 2).x;
  return header.dtypes[slot] == kTypeHalf ? from_half(bits) : uintBitsToFloat(bits << 16);
}

DEVICE void store_floating(int slot, int index, float value) {
  if (header.dtypes[slot] == kTypeFloat) {
    store_float(slot, index, value);
  } else {
    uint bits = header.dtypes[slot] == kTypeHalf ? to_half(value) : to_bfloat16(value);
    store_bytes(slot, index, 2, uvec2(bits, 0U));
  }
}

DEVICE bool is_vector(int slot) { return ((header.vector_slots >> slot) & 1) != 0; }

// Four aligned elements of float32, float16, bfloat16 or bool, in one access.
DEVICE vec4 load_packed(int slot, int index) {
  int dtype = header.dtypes[slot];
  if (dtype == kTypeFloat) return load_quad(slot, index);
  if (dtype == kTypeBool) {
    uint flags = load_bytes(slot, index / 4, 4).x;
    return vec4(float(flags & 1U), float((flags >> 8) & 1U), float((flags >> 16) & 1U),
                float(flags >> 24));
  }
  uvec2 bits = load_bytes(slot, index / 4, 8);
  if (dtype == kTypeHalf) {
    return vec4(from_half(bits.x), from_half(bits.x >> 16), from_half(bits.y),
                from_half(bits.y >> 16));
  }
  return vec4(uintBitsToFloat(bits.x << 16), uintBitsToFloat(bits.x & 0xffff0000U),
              uintBitsToFloat(bits.y << 16), uintBitsToFloat(bits.y & 0xffff0000U));
}

DEVICE void store_packed(int slot, int index, vec4 x) {
  int dtype = header.dtypes[slot];
  if (dtype == kTypeFloat) {
    store_quad(slot, index, x);
  } else if (dtype == kTypeBool) {
    uint flags = 0U;
    UNROLL
    for (int i = 0; i < 4; ++i) flags |= from_real(x[i], kTypeBool).x << (8 * i);
    store_bytes(slot, index / 4, 4, uvec2(flags, 0U));
  } else if (dtype == kTypeHalf) {
    store_bytes(slot, index / 4, 8,
                uvec2(to_half(x.x) | to_half(x.y) << 16, to_half(x.z) | to_half(x.w) << 16));
  } else {
    store_bytes(slot, index / 4, 8,
                uvec2(to_bfloat16(x.x) | to_bfloat16(x.y) << 16, to_bfloat16(x.z) | to_bfloat16(x.w)
                                                                                        << 16));
  }
}

// Four floating-point numbers, of which those from `count` on are zero. There is at least one.
DEVICE vec4 load_run(int slot, int index, int stride, int count) {
  if (is_vector(slot)) return load_quad(slot, index);
  vec4 run = vec4(0.0F);
  UNROLL
  for (int i = 0; i < 4; ++i) {
    if (i < count) run[i] = load_floating(slot, index + i * stride);
  }
  return run;
}

DEVICE void store_run(int slot, int index, int stride, int count, vec4 run) {
  if (is_vector(slot)) {
    store_quad(slot, index, run);
    return;
  }
  UNROLL
  for (int i = 0; i < 4; ++i) {
    if (i < count) store_floating(slot, index + i * stride, run[i]);
  }
}
