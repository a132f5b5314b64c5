// Makes a graph by running a function on shape-only tensors.
#pragma once

#include <optional>
#include <vector>

#include "plan/graph.h"
#include "plan/planner.h"
#include "plan/recipe.h"

namespace taper::plan {

struct Recording {
  Graph graph;
  std::vector<Recipe> results;
};

// Gives nothing if the function needs more than the shapes of its inputs, or throws. The guard
// learns of the attributes that were read.
std::optional<Recording> record(const Function& function, const std::vector<IValue>& inputs,
                                Guard& guard);

}  // namespace taper::plan
