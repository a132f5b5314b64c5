// Turns a function on vectors into a function on tiles.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {

// A function takes one vector for each input, and then these if it wants them.
struct TileParameters {
  Vector first;
  Vector second;
};

template <auto Function, class... Inputs>
HWY_INLINE Vector call_on_lanes(const TileParameters& parameters, Inputs... inputs) {
  if constexpr (std::is_invocable_v<decltype(Function), Inputs...>) {
    return Function(inputs...);
  } else {
    return Function(inputs..., parameters);
  }
}

// Vector stores may alias anything, so all that the loops need is first read out of the tile.
template <auto Function, size_t... Input>
HWY_INLINE void map_tile(const Tile& tile, std::index_sequence<Input...> /*inputs*/) {
  const TileParameters parameters{splat(static_cast<float>(tile.parameters[0])),
                                  splat(static_cast<float>(tile.parameters[1]))};
  const std::array inputs{tile.inputs[Input]...};
  auto* const output = static_cast<float*>(tile.output);
  const int64_t output_row_stride = tile.output_row_stride;
  const int64_t rows = tile.rows;
  const int64_t rest = tile.columns & (kLanes - 1);
  const int64_t whole = tile.columns - rest;
  for (int64_t row = 0; row < rows; ++row) {
    const std::array from{static_cast<const float*>(inputs[Input].data) +
                          row * inputs[Input].row_stride...};
    float* const to = output + row * output_row_stride;
    for (int64_t i = 0; i < whole; i += kLanes) {
      store(call_on_lanes<Function>(parameters, load(from[Input] + i)...), to + i);
    }
    if (rest == 0) continue;
    store_first(call_on_lanes<Function>(parameters, load_first(from[Input] + whole, rest)...),
                to + whole, rest);
  }
}

template <class... Arguments>
constexpr auto inputs_of(Vector (* /*function*/)(Arguments...)) {
  return std::make_index_sequence<(size_t{std::is_same_v<Arguments, Vector>} + ...)>();
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();

#define TAPER_DEFINE_TILE_FUNCTION(name) \
  void tiles::name(const Tile& tile) { map_tile<lanes::name>(tile, inputs_of(lanes::name)); }
