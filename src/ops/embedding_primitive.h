// The primitive behind `embedding`, whose table the planner may replace with a packed weight.
#pragma once

#include <memory>

#include "backends/compute/encoders.h"
#include "backends/cpu/embedding.h"
#include "core/primitive.h"

namespace taper {

// From a table [rows, width] and indices [count] to [count, width].
struct Embedding {
  static constexpr PrimitiveTraits kTraits{.name = "embedding"};
  enum Input : uint8_t { kTable, kIndices };

  // Set by the op, so that the planner keeps no kernel in a binary that lacks the op.
  decltype(&cpu::look_up_rows) kernel = nullptr;
  decltype(&compute::look_up_rows) encoder = nullptr;
  std::shared_ptr<const cpu::PackedWeight> packed;

  void run(Operands inputs, Operands outputs) const {
    kernel(inputs[kTable], packed.get(), inputs[kIndices], outputs[0]);
  }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    encoder(commands, inputs[kTable], inputs[kIndices], outputs[0]);
  }
};

}  // namespace taper
