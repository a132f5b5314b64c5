#include "plan/planner.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <shared_mutex>

#include "plan/guard.h"
#include "plan/passes.h"
#include "plan/plan.h"
#include "plan/record.h"
#include "plan/weights.h"

namespace taper::plan {
namespace {

constexpr size_t kMostPlans = 32;

struct CachedPlan {
  Guard guard;
  std::optional<Plan> plan;  // absent if the function could not be recorded
};

struct Arena {
  Memory memory;
  size_t bytes = 0;
};

// A plan assumes that writing one input leaves the others alone.
bool any_share_storage(const std::vector<IValue>& inputs) {
  std::vector<const Storage*> storages;
  for (const IValue& input : inputs) {
    if (input.isTensor()) storages.push_back(input.toTensor().impl().storage.get());
  }
  std::ranges::sort(storages);
  return std::ranges::adjacent_find(storages) != storages.end();
}

}  // namespace

struct Planner::State {
  Function function;

  // Packing moves weights, so it excludes direct calls. Finished plans are not affected.
  std::shared_mutex weights_mutex;
  PackedWeights weights;

  // Held only to look at these two lists.
  std::mutex mutex;
  std::vector<std::shared_ptr<const CachedPlan>> plans;  // the most recently used comes first
  std::vector<Arena> idle_arenas;

  std::shared_ptr<const CachedPlan> find(const std::vector<IValue>& inputs) {
    std::unique_lock lock(mutex);
    const auto found = std::ranges::find_if(
        plans, [&](const auto& cached) { return cached->guard.matches(inputs); });
    if (found == plans.end()) return nullptr;
    std::rotate(plans.begin(), found, found + 1);
    std::shared_ptr<const CachedPlan> cached = plans.front();
    lock.unlock();
    return cached->guard.weights_changed() ? nullptr : cached;
  }

  std::shared_ptr<const CachedPlan> find_or_make(const std::vector<IValue>& inputs) {
    if (auto cached = find(inputs)) return cached;
    const std::lock_guard weights_lock(weights_mutex);
    if (auto cached = find(inputs)) return cached;
    std::shared_ptr<const CachedPlan> cached = make(inputs);
    const std::lock_guard lock(mutex);
    std::erase_if(plans, [&](const auto& stale) { return stale->guard.matches(inputs); });
    if (plans.size() == kMostPlans) plans.pop_back();
    plans.insert(plans.begin(), cached);
    return cached;
  }

  std::shared_ptr<const CachedPlan> make(const std::vector<IValue>& inputs) {
    std::shared_ptr<CachedPlan> cached(new CachedPlan{Guard(inputs)});
    std::optional<Graph> graph = record(function, inputs);
    if (!graph) return cached;
    cached->guard.watch_weights(*graph);
    for (const auto pass : {remove_dead_nodes, fold_constants, choose_layouts, remove_copies,
                            fuse_epilogues, fuse_elementwise}) {
      pass(*graph);
    }
    weights.pack(*graph);
    cached->plan.emplace(std::move(*graph));
    return cached;
  }

  Arena take_arena(size_t bytes) {
    Arena arena;
    if (const std::lock_guard lock(mutex); !idle_arenas.empty()) {
      arena = std::move(idle_arenas.back());
      idle_arenas.pop_back();
    }
    if (arena.memory && arena.bytes >= bytes) return arena;
    arena = {};
    return {allocate(bytes), bytes};
  }

  void return_arena(Arena arena) {
    const std::lock_guard lock(mutex);
    idle_arenas.push_back(std::move(arena));
  }
};

Planner::Planner(Function function) : state_(new State{std::move(function)}) {}
Planner::~Planner() = default;

std::vector<IValue> Planner::run(const std::vector<IValue>& inputs, Profile* profile) {
  const std::shared_ptr<const CachedPlan> cached =
      Guard::covers(inputs) ? state_->find_or_make(inputs) : nullptr;
  if (cached && cached->plan && !(cached->plan->writes_inputs() && any_share_storage(inputs))) {
    Arena arena = state_->take_arena(cached->plan->arena_bytes());
    std::vector<IValue> results = cached->plan->run(inputs, arena.memory.get(), profile);
    state_->return_arena(std::move(arena));
    return results;
  }
  const auto began = std::chrono::steady_clock::now();
  std::vector<IValue> results = run_directly(inputs);
  if (profile != nullptr) {
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - began;
    *profile = {{.name = "interpreted, with no plan", .duration_us = time.count()}};
  }
  return results;
}

std::vector<IValue> Planner::run_directly(const std::vector<IValue>& inputs) {
  const std::shared_lock lock(state_->weights_mutex);
  return state_->function(inputs);
}

}  // namespace taper::plan
