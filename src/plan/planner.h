// Planner: runs a function through plans, one for each signature of its inputs.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "plan/arranged_weights.h"
#include "plan/guard.h"
#include "plan/profiler.h"
#include "plan/weights.h"

namespace taper::plan {

// A function that does all its work by calling ops. Tensors that it uses and that are not among its
// arguments are the model's weights, or its state if it writes to them.
using Function = std::function<std::vector<IValue>(const std::vector<IValue>&)>;

// What all the planners of one model share.
class Workspace {
 public:
  // Packing moves weights, so whatever reads one outside a plan holds this meanwhile.
  std::shared_lock<std::shared_mutex> hold_weights() { return std::shared_lock(weights_mutex_); }

 private:
  friend class Planner;

  struct Arena {
    Memory memory;
    size_t bytes = 0;
    Device device = kCPU;
  };

  Arena take_arena(size_t bytes, Device device);
  void return_arena(Arena arena);

  std::shared_mutex weights_mutex_;
  PackedWeights weights_;
  ArrangedWeights gpu_weights_;
  std::mutex arenas_mutex_;
  std::vector<Arena> idle_arenas_;
};

// Any number of threads may use one planner at once.
class Planner {
 public:
  Planner(Function function, Workspace& workspace)
      : function_(std::move(function)), workspace_(workspace) {}

  // Gives what the function would. It gives nothing, and does nothing, where there is no plan: for
  // a function that needs a tensor's values or that throws, or for shapes that keep changing.
  std::optional<std::vector<IValue>> try_run(const std::vector<IValue>& inputs, Profiler* profiler);

 private:
  struct CachedPlan;
  using Cached = std::shared_ptr<const CachedPlan>;

  Cached find(const InputValues& values);
  Cached make(const std::vector<IValue>& inputs, const InputValues& values);
  bool is_worth_planning();

  Function function_;
  Workspace& workspace_;
  std::atomic<uint64_t> hits_ = 0;
  std::mutex mutex_;           // held only to look at the members below
  std::vector<Cached> plans_;  // the most recently used comes first
  uint64_t misses_ = 0;
  bool packs_weights_ = false;
};

}  // namespace taper::plan
