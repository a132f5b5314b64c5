// Running a plan on a GPU, as commands that are recorded once for each arena.
#include "backends/compute/sequence.h"
#include "plan/plan.h"

namespace taper::plan {

std::shared_ptr<const compute::Sequence> Plan::sequence_for(const Memory& arena,
                                                            std::vector<Place> places) const {
  const std::lock_guard lock(replayables_mutex_);
  std::erase_if(replayables_, [](const Replayable& each) {
    return each.arena.expired() || each.allows_tf32 != allow_tf32();
  });
  for (const Replayable& each : replayables_) {
    if (each.arena.lock() == arena) return each.sequence;
  }
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].staged_at) places[i].address = arena.get() + *slots_[i].staged_at;
  }
  std::vector<compute::Step> steps;
  const Binding* binding = bindings_.data();
  for_each_step(places, [&](const Node& node, Operands inputs, Operands outputs) {
    binding += inputs.size();
    const bool writes_state = std::any_of(
        binding, binding + outputs.size(),
        [&](const Binding& output) { return slots_[output.slot].kind == Buffer::kState; });
    binding += outputs.size();
    steps.push_back({node.primitive.get(), inputs.vec(), outputs.vec(), node.origin, writes_state});
  });
  replayables_.push_back(
      {arena, allow_tf32(), std::make_shared<compute::Sequence>(compute::Gpu::of(device_), steps)});
  return replayables_.back().sequence;
}

void Plan::replay(const Memory& arena, const std::vector<Place>& places) const {
  if (nodes_.empty()) return;
  compute::Sequence::Moves moves;
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (!slot.staged_at) continue;
    std::byte* staged = arena.get() + *slot.staged_at;
    const bool is_input = slot.kind == Buffer::kInput;
    if (is_input) moves.inputs.push_back({places[i].address, staged, slot.bytes});
    if (!slot.is_written) continue;
    (is_input ? moves.updates : moves.results).push_back({staged, places[i].address, slot.bytes});
  }
  sequence_for(arena, places)->run(moves);
}

}  // namespace taper::plan
