#include "plan/plan.h"

#include <algorithm>
#include <memory>

#include "core/check.h"
#include "plan/arena.h"

namespace taper::plan {
namespace {

void name_step(const Node& node, StepTiming& step) {
  std::vector<Operand> inputs(node.inputs.size());
  std::vector<Operand> outputs(node.outputs.size());
  std::ranges::transform(node.inputs, inputs.begin(), describe);
  std::ranges::transform(node.outputs, outputs.begin(), describe);
  step.name = node.primitive->label(inputs);
  step.shapes = str(inputs.empty() ? "" : str(inputs[0].sizes, " -> "), outputs[0].sizes);
  step.flops = node.primitive->flops(inputs, outputs);
}

void run_node(const Node& node, const Operand* operands) try {
  node.primitive->run({operands, node.inputs.size()},
                      {operands + node.inputs.size(), node.outputs.size()});
} catch (const Error& error) {
  if (node.origin.empty()) throw;
  fail(node.origin, ": ", error.what());
}

}  // namespace

Plan::Plan(Graph graph) : slots_(1) {
  const ArenaLayout arena = lay_out_arena(graph);
  arena_bytes_ = arena.bytes;
  std::vector<size_t> slot_of(graph.buffer_count(), kArenaSlot);
  for (BufferId id = 0; id < graph.buffer_count(); ++id) {
    const Buffer& buffer = graph.buffer(id);
    const bool is_used = buffer.is_result || !buffer.readers.empty() || !buffer.writers.empty();
    if (buffer.storage && is_used) constants_.push_back(buffer.storage->pin());
    if (buffer.kind == Buffer::kInput || buffer.kind == Buffer::kState || buffer.is_result) {
      slot_of[id] = slots_.size();
      slots_.push_back(
          {buffer.kind, buffer.bytes, buffer.input, buffer.storage, !buffer.writers.empty()});
    }
  }

  const auto bind = [&](const View& view) {
    Binding binding{describe(view), kNoSlot, view.geometry.offset * elementSize(view.dtype)};
    if (graph.is_constant(view)) {
      binding.operand.data = read_operand(graph.constant(view)).data;
    } else if (view.present()) {
      binding.slot = slot_of[view.buffer];
      if (binding.slot == kArenaSlot) binding.offset += arena.offsets[view.buffer];
    }
    bindings_.push_back(binding);
  };
  nodes_ = graph.take_nodes();
  for (const Node& node : nodes_) {
    std::ranges::for_each(node.inputs, bind);
    std::ranges::for_each(node.outputs, bind);
    most_operands_ = std::max(most_operands_, node.inputs.size() + node.outputs.size());
  }
  results_ = graph.results();
  for (View& result : results_) result.buffer = slot_of[result.buffer];
}

bool Plan::writes_outside() const {
  return std::ranges::any_of(
      slots_, [](const Slot& slot) { return slot.kind != Buffer::kTemporary && slot.is_written; });
}

Plan::Place Plan::place(const Slot& slot, const InputValues& inputs) {
  Place place{slot.state};
  if (slot.kind == Buffer::kInput) {
    const Tensor& input = inputs[slot.input]->toTensor();
    place = {input.impl().storage, input.storage_offset() * input.element_size()};
  } else if (slot.kind == Buffer::kTemporary) {
    place.storage = std::make_shared<Storage>(slot.bytes, allocate(slot.bytes));
  }
  Storage& storage = *place.storage;
  place.address = (slot.is_written ? storage.write() : const_cast<std::byte*>(storage.read())) +
                  place.byte_offset;
  return place;
}

void Plan::run_steps(const std::vector<Place>& places, Profiler* profiler) const {
  const Scratch space(most_operands_ * sizeof(Operand));
  auto* operands = space.as<Operand>();
  const Binding* binding = bindings_.data();
  for (const Node& node : nodes_) {
    for (size_t i = 0; i < node.inputs.size() + node.outputs.size(); ++i, ++binding) {
      Operand& operand = *std::construct_at(operands + i, binding->operand);
      if (binding->slot != kNoSlot) operand.data = places[binding->slot].address + binding->offset;
    }
    if (profiler != nullptr) {
      name_step(node, profiler->time([&] { run_node(node, operands); }));
    } else {
      run_node(node, operands);
    }
  }
}

std::vector<Tensor> Plan::run(const InputValues& inputs, std::byte* arena,
                              Profiler* profiler) const {
  std::vector<Place> places(slots_.size());
  places[kArenaSlot].address = arena;
  for (size_t i = kArenaSlot + 1; i < slots_.size(); ++i) places[i] = place(slots_[i], inputs);
  run_steps(places, profiler);

  std::vector<Tensor> results;
  results.reserve(results_.size());
  for (const View& result : results_) {
    const Place& place = places[result.buffer];
    Geometry geometry = result.geometry;
    geometry.offset += place.byte_offset / int64_t(elementSize(result.dtype));
    results.push_back(tensor_on(place.storage, result.dtype, std::move(geometry)));
  }
  return results;
}

}  // namespace taper::plan
