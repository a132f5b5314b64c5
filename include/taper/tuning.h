// The calls with which libtorch programs prepare for inference. taper plans every model, so they
// change nothing.
#pragma once

#include <atomic>

#include "taper/module.h"

namespace taper {

inline void set_num_interop_threads(int /*threads*/) {}

namespace jit {

enum class FusionBehavior : uint8_t { STATIC, DYNAMIC };
using FusionStrategy = std::vector<std::pair<FusionBehavior, size_t>>;

// A copy whose weights require no gradients. It keeps all its attributes and methods.
TAPER_API Module freeze(const Module& module,
                        const std::optional<std::vector<std::string>>& preserved = std::nullopt,
                        bool optimize_numerics = true);
// Freezes the module, unless it is frozen.
TAPER_API Module optimize_for_inference(const Module& module,
                                        const std::vector<std::string>& other_methods = {});

inline void setGraphExecutorOptimize(bool /*on*/) {}
inline void setTensorExprFuserEnabled(bool /*on*/) {}
inline FusionStrategy setFusionStrategy(const FusionStrategy& strategy) { return strategy; }

struct [[maybe_unused]] GraphOptimizerEnabledGuard {
  explicit GraphOptimizerEnabledGuard(bool /*on*/) {}
};

// Programs assign to these two.
inline std::atomic<bool>& getProfilingMode() {
  static std::atomic<bool> on{true};
  return on;
}
inline std::atomic<bool>& getExecutorMode() {
  static std::atomic<bool> on{true};
  return on;
}

}  // namespace jit
}  // namespace taper
