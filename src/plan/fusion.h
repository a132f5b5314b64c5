// What all fusions need: a producer whose work may move into the one node that reads it.
#pragma once

#include <optional>

#include "plan/graph.h"

namespace taper::plan {

// The node that computes `input` for `consumer` alone, which reads it through no other view, and
// that would give the same value if it ran in the consumer's place.
std::optional<NodeId> private_producer(const Graph& graph, NodeId consumer, const View& input);

// Whether it is an elementwise node that runs on the graph's device. One that does not would take
// whatever it was fused with to the CPU.
bool is_fusible_chain(const Graph& graph, NodeId id);

}  // namespace taper::plan
