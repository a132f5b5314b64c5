#include "backends/compute/sequence.h"

#include "core/check.h"

namespace taper::compute {
namespace {

void run_unrecorded(Gpu& gpu, const Step& step) try {
  gpu.run(*step.primitive, step.inputs, step.outputs);
} catch (const Error& error) {
  if (step.origin.empty()) throw;
  fail(step.origin, ": ", error.what());
}

}  // namespace

Sequence::Sequence(Gpu& gpu, const std::vector<Step>& steps) : gpu_(gpu) {
  segments_.emplace_back(gpu);
  for (const Step& step : steps) {
    Segment& last = segments_.back();
    if (last.commands.try_to_add(*step.primitive, step.inputs, step.outputs, step.origin)) continue;
    last.unrecorded = step;
    segments_.emplace_back(gpu);
  }
  for (Segment& segment : segments_) {
    if (!segment.commands.list().empty()) {
      segment.recording = gpu.driver().record(segment.commands.list());
    }
  }
}

void Sequence::run(std::span<const Move> before, std::span<const Move> after) const {
  std::vector<Command> commands(before.begin(), before.end());
  for (const Segment& segment : segments_) {
    if (segment.recording) commands.emplace_back(Replay{segment.recording.get()});
    if (!segment.unrecorded) commands.insert(commands.end(), after.begin(), after.end());
    gpu_.driver().execute(commands);
    commands.clear();
    segment.commands.raise_fault();
    if (segment.unrecorded) run_unrecorded(gpu_, *segment.unrecorded);
  }
}

}  // namespace taper::compute
