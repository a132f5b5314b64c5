// Places a graph's temporaries in one block of memory.
#pragma once

#include <vector>

#include "plan/graph.h"

namespace taper::plan {

struct ArenaLayout {
  size_t bytes = 0;
  std::vector<size_t> offsets;  // by buffer; meaningful for temporaries that are not results
};

// Buffers that are never alive together share memory, and a node that allows it overwrites an input
// that it is the last to read.
ArenaLayout lay_out_arena(const Graph& graph);

}  // namespace taper::plan
