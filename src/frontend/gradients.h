// Calls of a loaded model in grad mode.
//
// Most such calls never see a backward pass, and must cost no more than their plan. So a call that
// can be repeated runs its plan, and is interpreted with recording only if a gradient comes.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "taper/module.h"

namespace taper::jit {

struct Snapshot;

// What a model has learnt of its calls. Any number of threads may use it at once.
class CallHistory {
 public:
  std::shared_ptr<const Snapshot> snapshot_of(const IValue& module);

  // Whether to record at once, because of a backward pass, or of an effect in such a call.
  bool asks_for_recording(const Method::Impl& method);
  void note_backward() { has_seen_backward_ = true; }
  void note_effect(const Method::Impl& method);
  // After a change such as `eval`, a method may have none.
  void forget_effects();

 private:
  std::atomic<bool> has_seen_backward_ = false;
  std::mutex mutex_;
  std::map<const void*, std::shared_ptr<const Snapshot>> snapshots_;  // by module
  std::set<std::pair<const void*, const void*>> with_effects_;        // module and function
};

enum class Pace : uint8_t { kPlanned, kInterpreted };

// Runs the method on all its inputs, in the thread's grad mode.
using RunMethod = std::function<std::vector<IValue>(const std::vector<IValue>& inputs, Pace pace)>;

// Gives results through which gradients reach the inputs and the module's tensors.
std::vector<IValue> run_with_gradients(const Method::Impl& method,
                                       const std::vector<IValue>& inputs, Pace pace,
                                       const RunMethod& run);

}  // namespace taper::jit
