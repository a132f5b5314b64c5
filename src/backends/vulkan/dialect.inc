// The kernels' dialect, in GLSL for Vulkan 1.1. It needs no optional feature, except int64 in the
// kernels that set INTEGERS, and no subgroup operation.
#extension GL_EXT_control_flow_attributes : require
#if INTEGERS
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#endif

#include "parameters.h"

#define DEVICE
#define CONSTANT const
#define SHARED(type, name, count) shared type name[count]
#define UNROLL [[unroll]]
#define ROLLED [[dont_unroll]]

// Two where the device has the shared memory.
layout(constant_id = 0) const int kStages = 1;

layout(local_size_x = kThreads) in;

// vulkan/batch.cpp writes this. A binding starts at a multiple of 256 bytes, and its operand
// `starts[slot]` bytes later.
layout(std430, binding = kSlots) restrict readonly buffer Arguments {
  uint groups;
  uint starts[kSlots];
  Header header;
  PARAMETERS p;
};

#define FOR_EACH_SLOT(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)

// clang-format off
#define DECLARE_SLOT(n) \
  layout(std430, binding = n) buffer Words##n { uint words##n[]; }; \
  layout(std430, binding = n) buffer Pairs##n { uvec2 pairs##n[]; }; \
  layout(std430, binding = n) buffer Quads##n { uvec4 quads##n[]; };
FOR_EACH_SLOT(DECLARE_SLOT)

// Every call names a constant slot, so that only one of these cases remains.
#define LOAD_WORD(n) if (slot == n) word = words##n[at];
#define LOAD_PAIR(n) if (slot == n) pair = pairs##n[at];
#define LOAD_QUAD(n) if (slot == n) quad = quads##n[at];
#define STORE_WORD(n) if (slot == n) words##n[at] = word;
#define STORE_PAIR(n) if (slot == n) pairs##n[at] = pair;
#define STORE_QUAD(n) if (slot == n) quads##n[at] = quad;
#define SWAP_WORD(n) if (slot == n) found = atomicCompSwap(words##n[at], expected, word);

uint load_word(int slot, uint at) { uint word; FOR_EACH_SLOT(LOAD_WORD) return word; }
uvec2 load_pair(int slot, uint at) { uvec2 pair; FOR_EACH_SLOT(LOAD_PAIR) return pair; }
uvec4 load_words(int slot, uint at) { uvec4 quad; FOR_EACH_SLOT(LOAD_QUAD) return quad; }
void store_word(int slot, uint at, uint word) { FOR_EACH_SLOT(STORE_WORD) }
void store_pair(int slot, uint at, uvec2 pair) { FOR_EACH_SLOT(STORE_PAIR) }
void store_words(int slot, uint at, uvec4 quad) { FOR_EACH_SLOT(STORE_QUAD) }
uint swap_word(int slot, uint at, uint expected, uint word) { uint found; FOR_EACH_SLOT(SWAP_WORD) return found; }
// clang-format on

// Other threads write the rest of the word, and in a scatter this field too.
void store_field(int slot, uint at, uint mask, uint field) {
  uint found = load_word(slot, at);
  uint expected;
  do {
    expected = found;
    found = swap_word(slot, at, expected, (expected & ~mask) | field);
  } while (found != expected);
}

uint word_index(int slot, int index) { return starts[slot] / 4U + uint(index); }

float load_float(int slot, int index) {
  return uintBitsToFloat(load_word(slot, word_index(slot, index)));
}
void store_float(int slot, int index, float value) {
  store_word(slot, word_index(slot, index), floatBitsToUint(value));
}
vec4 load_quad(int slot, int index) {
  return uintBitsToFloat(load_words(slot, word_index(slot, index) / 4U));
}
void store_quad(int slot, int index, vec4 quad) {
  store_words(slot, word_index(slot, index) / 4U, floatBitsToUint(quad));
}

uvec2 load_bytes(int slot, int index, int bytes) {
  uint address = starts[slot] + uint(index * bytes);
  if (bytes == 8) return load_pair(slot, address / 8U);
  return uvec2(bitfieldExtract(load_word(slot, address / 4U), int(address % 4U) * 8, bytes * 8),
               0U);
}

void store_bytes(int slot, int index, int bytes, uvec2 bits) {
  uint address = starts[slot] + uint(index * bytes);
  if (bytes == 8) {
    store_pair(slot, address / 8U, bits);
  } else if (bytes == 4) {
    store_word(slot, address / 4U, bits.x);
  } else {
    uint shift = address % 4U * 8U;
    uint mask = (bytes == 1 ? 0xffU : 0xffffU) << shift;
    store_field(slot, address / 4U, mask, (bits.x << shift) & mask);
  }
}

int thread_index() { return int(gl_LocalInvocationID.x); }
// One dimension may hold only 65535 groups.
int group_index() { return int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x); }

// Each thread counts as a warp of its own, so any subgroup size will do.
#define warp_size() 1
#define shuffle(value, bit) (value)

// Barriers between dispatches keep their order.
#define take_turn()

uint multiply_high(uint a, uint b) {
  uint high;
  uint low;
  umulExtended(a, b, high, low);
  return high;
}

#include "functions.inc"

void run();

void main() {
  if (uint(group_index()) < groups) run();
}
