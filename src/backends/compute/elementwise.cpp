// Elementwise chains, as programs for the interpreter in kernels/elementwise.comp.
#include <algorithm>

#include "backends/compute/encoders.h"
#include "backends/compute/functions.h"
#include "backends/compute/launch.h"

namespace taper::compute {
namespace {

using cpu::Chain;

// Values are numbered with the inputs first, and then the steps.
size_t value_of(const Chain::Source& source, size_t inputs) {
  return source.index + (source.kind == Chain::Source::kStep ? inputs : 0);
}

// For each value, how many steps run before it is no longer needed.
std::vector<size_t> lifetimes(const Chain& chain, size_t inputs) {
  std::vector<size_t> ends(inputs + chain.steps.size());
  for (size_t number = 0; number < chain.steps.size(); ++number) {
    const Chain::Step& step = chain.steps[number];
    for (const Chain::Source& source : std::span(step.arguments).first(step.kernel->arity)) {
      if (source.kind != Chain::Source::kConstant) ends[value_of(source, inputs)] = number + 1;
    }
  }
  return ends;
}

ChainParameters compile(const Chain& chain, size_t inputs) {
  require(inputs <= kMostChainInputs && chain.steps.size() <= kMostChainSteps &&
          chain.constants.size() <= kMostChainConstants);
  ChainParameters program{.inputs = int(inputs), .steps = int(chain.steps.size())};
  for (size_t i = 0; i < chain.constants.size(); ++i) {
    program.constants[i] = words_of(chain.constants[i], chain.compute);
  }
  const std::vector<size_t> ends = lifetimes(chain, inputs);
  std::vector<size_t> register_of(ends.size());
  std::array<size_t, kRegisters> taken_until{};
  for (size_t i = 0; i < inputs; ++i) taken_until[register_of[i] = i] = ends[i];

  for (size_t number = 0; number < chain.steps.size(); ++number) {
    const Chain::Step& step = chain.steps[number];
    auto* free = std::ranges::min_element(taken_until);
    require(*free <= number + 1);
    *free = ends[inputs + number];
    register_of[inputs + number] = free - taken_until.begin();
    // Unused arguments name a constant, which is the cheapest to read.
    std::array<size_t, 4> places{kRegisters, kRegisters, kRegisters, register_of[inputs + number]};
    for (size_t i = 0; i < step.kernel->arity; ++i) {
      const Chain::Source& source = step.arguments[i];
      places[i] = source.kind == Chain::Source::kConstant ? kRegisters + source.index
                                                          : register_of[value_of(source, inputs)];
    }
    program.chain[number] = {function_for(*step.kernel, step.parameters, chain.compute),
                             uint(places[0] | places[1] << 8 | places[2] << 16 | places[3] << 24)};
  }
  return program;
}

bool can_step_by_quads(const Launch& launch, int inputs) {
  for (int slot = kInput; slot < kInput + inputs; ++slot) {
    if (!launch.is_packed(slot) && launch.innermost().strides[slot] != 0) return false;
  }
  return launch.is_packed(kOutput);
}

// The operands are in the order of their slots.
void run_program(Commands& commands, ChainParameters program, bool of_integers, Operands operands) {
  Launch launch(commands);
  Launch::Strides strides;
  for (int slot = 0; slot < std::ssize(operands); ++slot) {
    require(operands[slot].dtype != kDouble);
    launch.bind(slot, operands[slot]);
    strides[slot] = operands[slot].strides;
  }
  program.count = launch.add_nest(operands[kOutput].sizes, strides, strides[kOutput]);
  const auto divides = [](const ChainStep& step) { return step.function.op >= kOpDivideTrunc; };
  if (std::ranges::any_of(program.chain, divides)) {
    program.check = launch.add_check([](int64_t /*value*/) { return "integer division by zero"; });
  }
  const Kernel* kernel = of_integers ? &kernels::kChainIntegers : &kernels::kChainReals;
  if (!of_integers && can_step_by_quads(launch, program.inputs)) {
    for (int slot = 0; slot < std::ssize(operands); ++slot) {
      launch.set_vector(slot, launch.is_packed(slot));
    }
    launch.step_by_quads();
    program.count /= 4;
    kernel = &kernels::kChainVectors;
  }
  launch.run_threads(*kernel, program.count, program);
}

}  // namespace

void run_chain(Commands& commands, const Chain& chain, Operands inputs, const Operand& output) {
  const bool of_integers = chain.compute == kLong;
  require(of_integers ? commands.limits().has_int64 : chain.compute == kFloat);
  const ChainParameters program = compile(chain, inputs.size());
  std::vector<Operand> operands{output};
  operands.insert(operands.end(), inputs.begin(), inputs.end());
  in_pieces(operands, commands.limits(),
            [&](Operands piece) { run_program(commands, program, of_integers, piece); });
}

}  // namespace taper::compute
