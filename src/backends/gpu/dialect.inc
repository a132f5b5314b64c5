// The kernels' dialect, in CUDA and HIP: members of the struct that entry.cu makes of a kernel.

#define DEVICE __device__ __forceinline__
#define CONSTANT static constexpr
#define SHARED(type, name, count) type* const name = shared_array<type, (count), __COUNTER__>()
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

CONSTANT int kStages = 2;

void* const* const slots;
const Header& header;
const PARAMETERS& p;

DEVICE explicit Thread(const KernelArguments<PARAMETERS>& arguments)
    : slots(arguments.slots), header(arguments.header), p(arguments.parameters) {}

template <class T>
DEVICE T& element(int slot, int index) {
  return static_cast<T*>(slots[slot])[index];
}

DEVICE float load_float(int slot, int index) { return element<float>(slot, index); }
DEVICE void store_float(int slot, int index, float value) { element<float>(slot, index) = value; }

DEVICE vec4 load_quad(int slot, int index) {
  return *reinterpret_cast<const vec4*>(&element<float>(slot, index));
}
DEVICE void store_quad(int slot, int index, vec4 quad) {
  *reinterpret_cast<vec4*>(&element<float>(slot, index)) = quad;
}

DEVICE uvec2 load_bytes(int slot, int index, int bytes) {
  if (bytes == 8) return element<uvec2>(slot, index);
  if (bytes == 4) return {element<uint>(slot, index), 0};
  if (bytes == 2) return {element<uint16_t>(slot, index), 0};
  return {element<uint8_t>(slot, index), 0};
}

DEVICE void store_bytes(int slot, int index, int bytes, uvec2 bits) {
  if (bytes == 8) element<uvec2>(slot, index) = bits;
  if (bytes == 4) element<uint>(slot, index) = bits.x;
  if (bytes == 2) element<uint16_t>(slot, index) = uint16_t(bits.x);
  if (bytes == 1) element<uint8_t>(slot, index) = uint8_t(bits.x);
}

// The masks tell the compiler that these are small and not negative.
DEVICE int thread_index() { return int(threadIdx.x) & (kThreads - 1); }
DEVICE int group_index() { return int(blockIdx.x & 0x7fffffffU); }
DEVICE int warp_size() { return warpSize; }
DEVICE uint shuffle(uint value, int bit) { return TAPER_SHUFFLE(value, bit); }
DEVICE void barrier() { __syncthreads(); }

// This must precede every access to an operand. A kernel that defines TAKES_TURN_ITSELF calls it
// after working out its addresses, which then overlaps with the kernel before.
DEVICE void take_turn() { TAPER_TAKE_TURN(); }

DEVICE uint multiply_high(uint a, uint b) { return __umulhi(a, b); }
DEVICE uint floatBitsToUint(float value) { return __float_as_uint(value); }
DEVICE float uintBitsToFloat(uint bits) { return __uint_as_float(bits); }

DEVICE int abs(int x) { return x < 0 ? -x : x; }
DEVICE int min(int a, int b) { return a < b ? a : b; }
DEVICE int max(int a, int b) { return a > b ? a : b; }
DEVICE uint min(uint a, uint b) { return a < b ? a : b; }

DEVICE float abs(float x) { return fabsf(x); }
DEVICE float min(float a, float b) { return fminf(a, b); }
DEVICE float max(float a, float b) { return fmaxf(a, b); }
DEVICE float divided(float a, float b) { return a / b; }
DEVICE float fma(float a, float b, float c) { return fmaf(a, b, c); }
DEVICE float floor(float x) { return floorf(x); }
DEVICE float ceil(float x) { return ceilf(x); }
DEVICE float trunc(float x) { return truncf(x); }
DEVICE float roundEven(float x) { return rintf(x); }
DEVICE float sqrt(float x) { return sqrtf(x); }
DEVICE float inversesqrt(float x) { return rsqrtf(x); }
DEVICE float exp(float x) { return expf(x); }
DEVICE float exp2(float x) { return exp2f(x); }
DEVICE float expm1(float x) { return expm1f(x); }
DEVICE float logarithm(float x) { return logf(x); }
DEVICE float log1p(float x) { return log1pf(x); }
DEVICE float power(float base, float exponent) { return powf(base, exponent); }
DEVICE float sine(float x) { return sinf(x); }
DEVICE float cosine(float x) { return cosf(x); }
DEVICE float hyperbolic_tangent(float x) { return tanhf(x); }
DEVICE float erf(float x) { return erff(x); }
DEVICE float normal_distribution(float x) { return 0.5F + 0.5F * erff(0.70710678F * x); }

#if defined(__CUDA_ARCH__)
#define HAS_HALF_CONVERSIONS

DEVICE float from_half(uint bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(uint16_t(bits)));
  return value;
}

DEVICE uint to_half(float value) {
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#endif
