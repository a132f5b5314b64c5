// The primitive behind `embedding`, whose table the planner may replace with a packed weight.
#pragma once

#include <memory>

#include "backends/cpu/panels.h"
#include "core/primitive.h"

namespace taper {

// From a table [rows, width] and indices [count] to [count, width].
struct Embedding {
  static constexpr PrimitiveTraits kTraits{.name = "embedding"};
  enum Input : uint8_t { kTable, kIndices };

  std::shared_ptr<const cpu::PackedWeight> packed;

  void run(Operands inputs, Operands outputs) const;
};

}  // namespace taper
