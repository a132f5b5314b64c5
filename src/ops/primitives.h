// The primitives that move and combine elements, which the planner knows by type.
#pragma once

#include <string>

#include "backends/compute/encoders.h"
#include "backends/cpu/copy.h"
#include "backends/cpu/elementwise.h"
#include "core/primitive.h"

namespace taper {

// One input to one output of the same sizes. Their strides and dtypes may differ.
struct Copy {
  static constexpr PrimitiveTraits kTraits{.name = "copy", .is_linear = true};

  static void run(Operands inputs, Operands outputs) { cpu::copy(inputs[0], outputs[0]); }

  static void encode(compute::Commands& commands, Operands inputs, Operands outputs) {
    compute::copy(commands, inputs[0], outputs[0]);
  }

  static void derive(Backward& pass) { pass.give(0, std::move(pass.gradient())); }
};

// Inputs are expanded to the sizes of the one output. An op launches a chain of one step or a few,
// and the planner joins them.
struct Elementwise {
  static constexpr PrimitiveTraits kTraits{.name = "elementwise",
                                           .layout = LayoutPreference::kLikeInput};
  cpu::Chain chain;

  void run(Operands inputs, Operands outputs) const { cpu::run_chain(chain, inputs, outputs[0]); }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    compute::run_chain(commands, chain, inputs, outputs[0]);
  }

  // In element_derivatives.cpp.
  Kept kept(Places wanted) const;
  void derive(Backward& pass) const;

  double flops(Operands /*inputs*/, Operands outputs) const {
    return double(outputs[0].numel()) * double(chain.steps.size());
  }

  std::string label(Operands /*inputs*/) const {
    std::string names;
    for (const cpu::Chain::Step& step : chain.steps) {
      names.append(names.empty() ? "" : " + ").append(step.kernel->name);
    }
    return names.empty() ? "convert" : names;
  }
};

}  // namespace taper
