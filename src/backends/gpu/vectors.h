// GLSL's vector types, as far as the kernels use them.
#pragma once

#include <cmath>
#include <cstdint>

#include "vendor.h"

namespace taper::compute {

struct alignas(8) uvec2 {
  uvec2() = default;
  __device__ uvec2(unsigned first, unsigned second) : x(first), y(second) {}

  unsigned x, y;
};

struct alignas(16) vec4 {
  vec4() = default;
  __device__ explicit vec4(float all) : vec4(all, all, all, all) {}
  __device__ vec4(float a, float b, float c, float d) : x(a), y(b), z(c), w(d) {}

  __device__ float& operator[](int i) { return (&x)[i]; }
  __device__ vec4 operator+(vec4 b) const { return {x + b.x, y + b.y, z + b.z, w + b.w}; }
  __device__ vec4 operator-(vec4 b) const { return {x - b.x, y - b.y, z - b.z, w - b.w}; }
  __device__ vec4 operator*(vec4 b) const { return {x * b.x, y * b.y, z * b.z, w * b.w}; }
  __device__ vec4 operator*(float factor) const { return *this * vec4(factor); }

  float x, y, z, w;
};

}  // namespace taper::compute
