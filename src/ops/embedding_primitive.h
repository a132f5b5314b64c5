// The primitive behind `embedding`, whose table the planner may replace with a packed weight.
#pragma once

#include <memory>

#include "backends/compute/encoders.h"
#include "backends/cpu/embedding.h"
#include "core/primitive.h"

namespace taper {

Tensor embedding_backward(const Tensor& grad_output, const Tensor& indices, int64_t num_weights,
                          int64_t padding_idx, bool scale_grad_by_freq);

// From a table [rows, width] and indices [count] to [count, width].
struct Embedding {
  static constexpr PrimitiveTraits kTraits{.name = "embedding"};
  enum Input : uint8_t { kTable, kIndices };

  // Set by the op, so that the planner keeps no kernel in a binary that lacks the op.
  decltype(&cpu::look_up_rows) kernel = nullptr;
  decltype(&compute::look_up_rows) encoder = nullptr;
  std::shared_ptr<const cpu::PackedWeight> packed;
  // These only shape the gradient.
  int64_t padding_idx = -1;
  bool scales_by_frequency = false;

  void run(Operands inputs, Operands outputs) const {
    kernel(inputs[kTable], packed.get(), inputs[kIndices], outputs[0]);
  }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    encoder(commands, inputs[kTable], inputs[kIndices], outputs[0]);
  }

  static Kept kept(Places /*wanted*/) { return {.inputs = {kIndices}}; }

  void derive(Backward& pass) const {
    pass.give(kTable, embedding_backward(pass.gradient(), pass.input(kIndices),
                                         pass.input_shape(kTable).sizes[0], padding_idx,
                                         scales_by_frequency));
  }
};

}  // namespace taper
