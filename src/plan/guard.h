// Guard: what a plan took for granted, and must still hold when it runs.
#pragma once

#include <utility>
#include <vector>

#include "plan/graph.h"

namespace taper::plan {

class Guard {
 public:
  // Whether a guard can describe these: they are tensors, numbers, strings and None.
  static bool covers(const std::vector<IValue>& inputs);

  explicit Guard(const std::vector<IValue>& inputs);
  void watch_weights(const Graph& recorded);

  bool matches(const std::vector<IValue>& inputs) const;
  bool weights_changed() const;

 private:
  // A tensor's dtype and layout, or else the value itself.
  struct Input {
    bool is_tensor = false;
    ScalarType dtype = kFloat;
    Geometry geometry;
    IValue value;
  };

  std::vector<Input> inputs_;
  std::vector<std::pair<StoragePtr, uint64_t>> weight_writes_;
};

}  // namespace taper::plan
