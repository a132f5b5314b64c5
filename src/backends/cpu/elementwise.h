// Elementwise kernels, and the small interpreter that runs a chain of them over L1-sized tiles.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "backends/cpu/isa.h"
#include "core/operand.h"

namespace taper::cpu {

inline constexpr size_t kMostArguments = 3;

// A block of rows whose elements are contiguous and of the chain's compute type. Row strides count
// elements, and an input's may be 0. The output may be one of the inputs.
struct Tile {
  struct Input {
    const void* data = nullptr;
    int64_t row_stride = 0;
  };

  int64_t rows = 0;
  int64_t columns = 0;
  void* output = nullptr;
  int64_t output_row_stride = 0;
  std::array<Input, kMostArguments> inputs;
  std::array<double, 2> parameters{};
};

using TileFunction = void (*)(const Tile&);

// What the planner may know of a kernel without naming it, which would keep it in the binary.
enum class Algebra : uint8_t {
  kOther,
  kAdd,       // a + b
  kSubtract,  // a - b
  kMultiply,  // a * b
  kClamp,     // a, limited to [parameters[0], parameters[1]]; relu is one
};

// One function, for each compute type that has it. Each is a separate constant, so that the linker
// drops those that no op uses.
struct ElementKernel {
  std::string_view name;
  size_t arity = 1;
  std::array<TileFunction, kIsaNames.size()> float32{};
  TileFunction float64 = nullptr;
  TileFunction int64 = nullptr;
  Algebra algebra = Algebra::kOther;
};

// Inputs are converted to `compute`, the steps run in order, and the last step's result (with no
// steps, the first input) is converted to the output's dtype.
struct Chain {
  struct Source {
    enum Kind : uint8_t { kInput, kConstant, kStep };
    Kind kind = kInput;
    size_t index = 0;
  };

  struct Step {
    const ElementKernel* kernel = nullptr;
    std::array<Source, kMostArguments> arguments{};
    std::array<double, 2> parameters{};
  };

  ScalarType compute = kFloat;  // kFloat, kDouble or kLong
  InlineVector<Scalar, 2> constants;
  InlineVector<Step, 2> steps;
};

// The inputs have the output's sizes, with stride 0 where they broadcast. An input either is the
// output exactly or does not overlap it.
void run_chain(const Chain& chain, Operands inputs, const Operand& output);

}  // namespace taper::cpu
