// The float32 tile functions, which element_kernels.cpp puts into kernels.
#pragma once

#include "backends/cpu/convert.h"
#include "backends/cpu/elementwise.h"
#include "backends/cpu/isa.h"

// Each name is a function on vectors in the namespace `lanes` of the file that its list names.
// clang-format off
#define TAPER_LANES_OF_ELEMENTWISE_CPP(X)                                                     \
  X(add) X(subtract) X(multiply) X(divide) X(maximum) X(minimum) X(lerp) X(equal)             \
  X(not_equal) X(less) X(less_equal) X(where) X(negate) X(abs) X(sign) X(reciprocal) X(sqrt)  \
  X(rsqrt) X(floor) X(ceil) X(round) X(trunc) X(clamp) X(leaky_relu) X(prelu) X(hardsigmoid)  \
  X(hardswish) X(hypot) X(copysign) X(logical_and) X(logical_or) X(logical_xor)
#define TAPER_LANES_OF_TRANSCENDENTAL_CPP(X)                                                  \
  X(exp) X(expm1) X(log) X(log1p) X(sin) X(cos) X(erf) X(tanh) X(sigmoid) X(silu) X(gelu)     \
  X(gelu_tanh) X(elu) X(mish) X(softplus) X(log_sigmoid)
// clang-format on

namespace taper::cpu {

#define TAPER_DECLARE_TILE_FUNCTION(name) void name(const Tile& tile);

TAPER_SIMD_DECLARE(namespace tiles{
    TAPER_LANES_OF_ELEMENTWISE_CPP(TAPER_DECLARE_TILE_FUNCTION)
        TAPER_LANES_OF_TRANSCENDENTAL_CPP(TAPER_DECLARE_TILE_FUNCTION)})

#undef TAPER_DECLARE_TILE_FUNCTION

// `store_block` from float32. It gives false, having done nothing, if it has no loop for `to`.
TAPER_SIMD_DECLARE(bool try_store_floats(const Block& from, const BlockTarget& to);)

}  // namespace taper::cpu
