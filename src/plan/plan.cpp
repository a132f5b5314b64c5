#include "plan/plan.h"

#include <algorithm>
#include <memory>

#include "core/check.h"
#include "plan/arena.h"
#include "program/trial.h"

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

void run_node(const Node& node, Device device, Operands inputs, Operands outputs) try {
  if (device.is_cpu()) return node.primitive->run(inputs, outputs);
  Accelerator::of(device).run(*node.primitive, inputs, outputs);
} catch (const Error& error) {
  if (node.origin.empty()) throw;
  error.rethrow_with(str(node.origin, ": ", error.what()));
}

}  // namespace

Plan::Plan(Graph graph) : device_(graph.device()), slots_(1) {
  const ArenaLayout arena = lay_out_arena(graph);
  arena_bytes_ = arena.bytes;
  std::vector<size_t> slot_of(graph.buffer_count(), kArenaSlot);
  for (BufferId id = 0; id < graph.buffer_count(); ++id) {
    const Buffer& buffer = graph.buffer(id);
    const bool is_touched = !buffer.readers.empty() || !buffer.writers.empty();
    if (buffer.storage && (is_touched || buffer.is_result))
      constants_.push_back(Storage::pin(buffer.storage));
    if (buffer.kind == Buffer::kInput || buffer.kind == Buffer::kState || buffer.is_result) {
      slot_of[id] = slots_.size();
      slots_.push_back(
          {buffer.kind, buffer.bytes, buffer.input, buffer.storage, !buffer.writers.empty()});
      if (!device_.is_cpu() && is_touched && !buffer.storage && buffer.bytes > 0) {
        slots_.back().staged_at = arena_bytes_;
        arena_bytes_ += round_up(int64_t(buffer.bytes), kAlignment);
      }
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

Plan::Place Plan::place(const Slot& slot, const InputValues& inputs) const {
  Place place{slot.state};
  if (slot.kind == Buffer::kInput) {
    const Tensor& input = inputs[slot.input]->toTensor();
    place = {input.impl().storage, input.storage_offset() * input.element_size()};
  } else if (slot.kind == Buffer::kTemporary) {
    place.storage = new_storage(slot.bytes, device_);
  }
  Storage& storage = *place.storage;
  if (slot.is_written) program::Trial::before_write(storage);
  place.address = (slot.is_written ? storage.write() : const_cast<std::byte*>(storage.read())) +
                  place.byte_offset;
  return place;
}

void Plan::run_steps(const std::vector<Place>& places, Profiler* profiler) const {
  for_each_step(places, [&](const Node& node, Operands inputs, Operands outputs) {
    if (profiler == nullptr) return run_node(node, device_, inputs, outputs);
    name_step(node, profiler->time(device_, [&] { run_node(node, device_, inputs, outputs); }));
  });
}

std::vector<Tensor> Plan::run(const InputValues& inputs, const Memory& arena,
                              Profiler* profiler) const {
  if (program::Trial::is_running()) {
    for (const Node& node : nodes_) program::Trial::before_run(*node.primitive, node.inputs.size());
  }
  std::vector<Place> places(slots_.size());
  places[kArenaSlot].address = arena.get();
  for (size_t i = kArenaSlot + 1; i < slots_.size(); ++i) places[i] = place(slots_[i], inputs);
  if (device_.is_cpu() || profiler != nullptr) {
    run_steps(places, profiler);
  } else if constexpr (kHasAccelerators) {
    replay(arena, places);
  }

  std::vector<Tensor> results;
  results.reserve(results_.size());
  for (const View& result : results_) {
    const Place& place = places[result.buffer];
    Geometry geometry = result.geometry;
    geometry.offset += place.byte_offset / int64_t(elementSize(result.dtype));
    results.push_back(tensor_on(place.storage, result.dtype, geometry));
  }
  return results;
}

}  // namespace taper::plan
