// Executor: runs a program as the interpreter would, with plans for as much of it as can have one.
//
// Each block starts as one region. When the recording of a region stops at an instruction that
// needs a value or has an effect, the region splits around it for good. That instruction is
// interpreted, and the blocks and functions inside it become regions in turn.
#pragma once

#include <map>
#include <memory>
#include <shared_mutex>

#include "plan/planner.h"
#include "program/program.h"

namespace taper::plan {

class Region;

// Any number of threads may use one executor at once.
class Executor {
 public:
  Executor();
  ~Executor();
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  // The function outlives the executor.
  std::vector<IValue> run(const program::Function& function, std::vector<IValue> inputs,
                          Profile* profile = nullptr);

  // With no plan at all.
  std::vector<IValue> interpret(const program::Function& function, std::vector<IValue> inputs);

  Workspace& workspace() { return workspace_; }

 private:
  class Call;

  Workspace workspace_;
  std::shared_mutex mutex_;
  // Modules of one class share their code, but not their weights and so not their plans.
  std::map<std::pair<const program::Block*, const void*>, std::shared_ptr<Region>> regions_;
};

}  // namespace taper::plan
