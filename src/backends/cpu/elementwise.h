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

  Source add_constant(const Scalar& number) {
    constants.push_back(number);
    return {Source::kConstant, constants.size() - 1};
  }

  // `source_of` gives the Source of each argument.
  template <class Arguments, class SourceOf>
  Source add_step(const ElementKernel& kernel, const Arguments& arguments,
                  const SourceOf& source_of, std::array<double, 2> parameters) {
    Step& step = steps.emplace_back();
    step.kernel = &kernel;
    step.parameters = parameters;
    Source* next = step.arguments.data();
    for (const auto& argument : arguments) *next++ = source_of(argument);
    return {Source::kStep, steps.size() - 1};
  }

  ScalarType compute = kFloat;  // kFloat, kDouble or kLong
  InlineVector<Scalar, 2> constants;
  InlineVector<Step, 2> steps;
};

// The inputs have the output's sizes, with stride 0 where they broadcast. An input either is the
// output exactly or does not overlap it.
void run_chain(const Chain& chain, Operands inputs, const Operand& output);

// Contiguous elements. An input's repeat until there are as many as the output has.
struct Run {
  void* data;
  int64_t count;
};

inline constexpr size_t kShortRunBytes = 512;
inline constexpr size_t kShortRunValues = 16;

// Whether the chain is so little work that cutting it into tiles would cost more.
inline bool is_short(const Chain& chain, size_t inputs, int64_t count) {
  return count * elementSize(chain.compute) <= kShortRunBytes && !chain.steps.empty() &&
         inputs + chain.constants.size() + chain.steps.size() <= kShortRunValues;
}

// For a chain that is short, on inputs of its compute type. The output is not empty.
void run_short(const Chain& chain, ArrayRef<Run> inputs, Run output, ScalarType output_dtype);

}  // namespace taper::cpu
