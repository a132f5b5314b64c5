// A model's weights on a GPU, in the layouts that its kernels read fastest. All plans share them.
#pragma once

#include <unordered_map>

#include "plan/graph.h"

namespace taper::plan {

// Nothing may read the model's weights, except through a finished plan, while `arrange` runs.
class ArrangedWeights {
 public:
  // Where nothing needs the original, it gives up its memory. False if there is no weight.
  bool arrange(Graph& graph);

 private:
  struct Entry {
    std::weak_ptr<Storage> original;
    uint64_t writes = 0;
    Geometry geometry;
    Dims strides;
    std::weak_ptr<std::byte> memory;
  };

  Tensor find_or_arrange(const Graph& graph, const View& weight, const Dims& strides);

  std::unordered_multimap<const Storage*, Entry> entries_;
};

}  // namespace taper::plan
