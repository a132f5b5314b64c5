// Plan: an optimized graph, ready to run. It is immutable, so any number of calls may share it.
#pragma once

#include <mutex>
#include <vector>

#include "plan/graph.h"
#include "plan/guard.h"
#include "plan/profiler.h"

namespace taper::compute {
class Sequence;
}

namespace taper::plan {

class Plan {
 public:
  explicit Plan(Graph graph);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() = default;

  Device device() const { return device_; }
  size_t arena_bytes() const { return arena_bytes_; }
  // Whether it writes to an input or to the model's state.
  bool writes_outside() const;

  // The inputs have the shapes, strides and dtypes that were recorded. No result points into the
  // arena, which nothing else may use during the call.
  std::vector<Tensor> run(const InputValues& inputs, const Memory& arena, Profiler* profiler) const;

 private:
  // Memory that is known only during a call: the arena, an input, the model's state or a result.
  struct Slot {
    Buffer::Kind kind = Buffer::kTemporary;
    size_t bytes = 0;
    size_t input = 0;
    StoragePtr state;
    bool is_written = false;
    // A GPU replays commands on fixed addresses, so inputs and results pass through the arena.
    std::optional<size_t> staged_at;
  };

  // An operand whose address, unless it is a constant's, is `offset` bytes into a slot.
  struct Binding {
    Operand operand;
    size_t slot;
    size_t offset;
  };

  // A slot during one call.
  struct Place {
    StoragePtr storage;
    int64_t byte_offset = 0;  // of an input in its storage
    std::byte* address = nullptr;
  };

  // The commands for the addresses of one arena.
  struct Replayable {
    std::weak_ptr<std::byte> arena;
    bool allows_tf32;
    std::shared_ptr<const compute::Sequence> sequence;
  };

  Place place(const Slot& slot, const InputValues& inputs) const;
  void run_steps(const std::vector<Place>& places, Profiler* profiler) const;
  // These two are in replay.cpp.
  std::shared_ptr<const compute::Sequence> sequence_for(const Memory& arena,
                                                        std::vector<Place> places) const;
  void replay(const Memory& arena, const std::vector<Place>& places) const;

  // Calls `visit(node, inputs, outputs)`.
  template <class Visit>
  void for_each_step(const std::vector<Place>& places, const Visit& visit) const {
    const Scratch space(most_operands_ * sizeof(Operand));
    auto* operands = space.as<Operand>();
    const Binding* binding = bindings_.data();
    for (const Node& node : nodes_) {
      for (size_t i = 0; i < node.inputs.size() + node.outputs.size(); ++i, ++binding) {
        Operand& operand = *std::construct_at(operands + i, binding->operand);
        if (binding->slot != kNoSlot)
          operand.data = places[binding->slot].address + binding->offset;
      }
      visit(node, Operands(operands, node.inputs.size()),
            Operands(operands + node.inputs.size(), node.outputs.size()));
    }
  }

  static constexpr size_t kArenaSlot = 0;
  static constexpr size_t kNoSlot = SIZE_MAX;

  Device device_;
  std::vector<Binding> bindings_;  // for each node in turn, its inputs and then its outputs
  std::vector<Node> nodes_;
  std::vector<Slot> slots_;
  std::vector<View> results_;  // here, a view's `buffer` is a slot
  std::vector<Memory> constants_;
  size_t arena_bytes_ = 0;
  size_t most_operands_ = 0;
  mutable std::mutex replayables_mutex_;
  mutable std::vector<Replayable> replayables_;
};

}  // namespace taper::plan
