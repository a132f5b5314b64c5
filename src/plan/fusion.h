// What all fusions need: a producer whose work may move into the one node that reads it.
#pragma once

#include <optional>

#include "plan/graph.h"

namespace taper::plan {

// The node that computes `input` for `consumer` alone, which reads it through no other view, and
// that would give the same value if it ran in the consumer's place.
std::optional<NodeId> private_producer(const Graph& graph, NodeId consumer, const View& input);

}  // namespace taper::plan
