#include "plan/plan.h"

#include <algorithm>
#include <chrono>
#include <memory>

#include "core/check.h"
#include "plan/arena.h"

namespace taper::plan {
namespace {

using Clock = std::chrono::steady_clock;

double microseconds(Clock::duration duration) {
  return std::chrono::duration<double, std::micro>(duration).count();
}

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
    const bool is_used = !buffer.readers.empty() || !buffer.writers.empty();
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
  for (Result& result : results_) {
    if (result.view.present()) result.view.buffer = slot_of[result.view.buffer];
  }
}

bool Plan::writes_inputs() const {
  return std::ranges::any_of(
      slots_, [](const Slot& slot) { return slot.kind == Buffer::kInput && slot.is_written; });
}

Plan::Place Plan::place(const Slot& slot, const std::vector<IValue>& inputs) {
  Place place{slot.state};
  int64_t byte_offset = 0;
  if (slot.kind == Buffer::kInput) {
    const Tensor& input = inputs[slot.input].toTensor();
    place = {input.impl().storage, input.storage_offset()};
    byte_offset = place.offset * input.element_size();
  } else if (slot.kind == Buffer::kTemporary) {
    place.storage = std::make_shared<Storage>(slot.bytes, allocate(slot.bytes));
  }
  Storage& storage = *place.storage;
  place.address =
      (slot.is_written ? storage.write() : const_cast<std::byte*>(storage.read())) + byte_offset;
  return place;
}

void Plan::run_steps(const std::vector<Place>& places, Profile* profile) const {
  const Clock::time_point began = profile != nullptr ? Clock::now() : Clock::time_point();
  const Scratch space(most_operands_ * sizeof(Operand));
  auto* operands = space.as<Operand>();
  const Binding* binding = bindings_.data();
  for (const Node& node : nodes_) {
    for (size_t i = 0; i < node.inputs.size() + node.outputs.size(); ++i, ++binding) {
      Operand& operand = *std::construct_at(operands + i, binding->operand);
      if (binding->slot != kNoSlot) operand.data = places[binding->slot].address + binding->offset;
    }
    if (profile != nullptr) profile->push_back({.start_us = microseconds(Clock::now() - began)});
    run_node(node, operands);
    if (profile != nullptr) {
      profile->back().duration_us = microseconds(Clock::now() - began) - profile->back().start_us;
    }
  }
}

std::vector<IValue> Plan::run(const std::vector<IValue>& inputs, std::byte* arena,
                              Profile* profile) const {
  std::vector<Place> places(slots_.size());
  places[kArenaSlot].address = arena;
  for (size_t i = kArenaSlot + 1; i < slots_.size(); ++i) places[i] = place(slots_[i], inputs);

  if (profile != nullptr) profile->clear();
  run_steps(places, profile);
  for (size_t step = 0; profile != nullptr && step < nodes_.size(); ++step) {
    name_step(nodes_[step], (*profile)[step]);
  }

  std::vector<IValue> results;
  results.reserve(results_.size());
  for (const Result& result : results_) {
    if (!result.view.present()) {
      results.push_back(result.constant);
      continue;
    }
    const Place& place = places[result.view.buffer];
    Geometry geometry = result.view.geometry;
    geometry.offset += place.offset;
    results.emplace_back(tensor_on(place.storage, result.view.dtype, std::move(geometry)));
  }
  return results;
}

}  // namespace taper::plan
