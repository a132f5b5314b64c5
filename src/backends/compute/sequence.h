// Sequence: primitives on fixed addresses, recorded once and replayed on each run.
#pragma once

#include <deque>
#include <vector>

#include "backends/compute/commands.h"

namespace taper::compute {

struct Step {
  const Primitive* primitive;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::string_view origin;  // for error messages
};

// What the steps refer to must outlive the sequence. One thread at a time may run it.
class Sequence {
 public:
  Sequence(Gpu& gpu, const std::vector<Step>& steps);

  // Makes some moves, runs the steps, makes more moves, and waits for all.
  void run(std::span<const Move> before, std::span<const Move> after) const;

 private:
  // The steps up to the next one that cannot be recorded.
  struct Segment {
    explicit Segment(Gpu& gpu) : commands(gpu, /*will_be_replayed=*/true) {}

    Commands commands;
    std::unique_ptr<Recording> recording;
    std::optional<Step> unrecorded;
  };

  Gpu& gpu_;
  std::deque<Segment> segments_;
};

}  // namespace taper::compute
