// Makes a graph by running a function on shape-only tensors.
#pragma once

#include <optional>
#include <vector>

#include "plan/graph.h"
#include "plan/planner.h"

namespace taper::plan {

// Gives nothing if the function needs more than the shapes of its inputs, or throws.
std::optional<Graph> record(const Function& function, const std::vector<IValue>& inputs);

}  // namespace taper::plan
