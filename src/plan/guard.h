// Guard: what a plan took for granted, and must still hold when it runs.
#pragma once

#include <utility>
#include <vector>

#include "plan/graph.h"

namespace taper::plan {

// Every value in a call's inputs, each followed by its parts. A plan knows its inputs by these
// numbers.
using InputValues = std::vector<const IValue*>;

// Gives nothing if the inputs are too many, or nested too deeply, to be worth a plan.
std::optional<InputValues> list_values(const std::vector<IValue>& inputs);

class Guard {
 public:
  explicit Guard(const InputValues& inputs);

  // The plan holds only while the count stays as it is now.
  void watch(std::shared_ptr<const uint64_t> count);
  void watch_weights(const Graph& recorded);

  bool matches(const InputValues& inputs) const;
  bool is_stale() const;

 private:
  // Of a tensor, its dtype, device and layout. Of a container, its kind and length. Else the value
  // itself.
  struct Input {
    IValue value;
    size_t parts = 0;
    ScalarType dtype = kFloat;
    Device device = kCPU;
    std::optional<Geometry> geometry;
  };

  static bool matches(const Input& expected, const IValue& input);

  std::vector<Input> inputs_;
  std::vector<std::pair<StoragePtr, uint64_t>> weight_writes_;
  // State may be written, but `set_data` may not move its tensor.
  std::vector<std::pair<StoragePtr, uint64_t>> state_moves_;
  std::vector<std::pair<std::shared_ptr<const uint64_t>, uint64_t>> counts_;
};

}  // namespace taper::plan
