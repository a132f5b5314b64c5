// Running a plan on a GPU, as commands that are recorded once for each arena.
#include "backends/compute/sequence.h"
#include "plan/plan.h"

namespace taper::plan {

std::shared_ptr<const compute::Sequence> Plan::sequence_for(const Memory& arena,
                                                            std::vector<Place> places) const {
  const std::lock_guard lock(replayables_mutex_);
  std::erase_if(replayables_, [](const Replayable& each) { return each.arena.expired(); });
  for (const Replayable& each : replayables_) {
    if (each.arena.lock() == arena) return each.sequence;
  }
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].staged_at) places[i].address = arena.get() + *slots_[i].staged_at;
  }
  std::vector<compute::Step> steps;
  for_each_step(places, [&](const Node& node, Operands inputs, Operands outputs) {
    steps.push_back({node.primitive.get(), inputs.vec(), outputs.vec(), node.origin});
  });
  replayables_.push_back(
      {arena, std::make_shared<compute::Sequence>(compute::Gpu::of(device_), steps)});
  return replayables_.back().sequence;
}

void Plan::replay(const Memory& arena, const std::vector<Place>& places) const {
  if (nodes_.empty()) return;
  std::vector<compute::Move> before;
  std::vector<compute::Move> after;
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (!slot.staged_at) continue;
    std::byte* staged = arena.get() + *slot.staged_at;
    if (slot.kind == Buffer::kInput) before.push_back({places[i].address, staged, slot.bytes});
    if (slot.is_written) after.push_back({staged, places[i].address, slot.bytes});
  }
  sequence_for(arena, places)->run(before, after);
}

}  // namespace taper::plan
