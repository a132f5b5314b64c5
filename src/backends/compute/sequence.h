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
  bool writes_state;        // so it must not run after a check has failed
};

// What the steps refer to must outlive the sequence. One thread at a time may run it.
class Sequence {
 public:
  Sequence(Gpu& gpu, const std::vector<Step>& steps);
  ~Sequence();
  Sequence(const Sequence&) = delete;
  Sequence& operator=(const Sequence&) = delete;

  struct Moves {
    std::vector<Move> inputs;
    std::vector<Move> results;
    std::vector<Move> updates;  // of inputs, which are made only if all checks pass
  };

  // It waits for all.
  void run(const Moves& moves) const;

 private:
  // The steps up to the next one that cannot be recorded, or must wait for their checks.
  struct Segment {
    explicit Segment(Gpu& gpu) : commands(gpu, /*will_be_replayed=*/true) {}

    Commands commands;
    std::unique_ptr<Recording> recording;
    std::optional<Step> unrecorded;
  };

  void execute(std::vector<Command>& commands) const;

  Gpu& gpu_;
  std::deque<Segment> segments_;
};

}  // namespace taper::compute
