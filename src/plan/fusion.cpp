#include "plan/fusion.h"

#include <algorithm>

#include "backends/compute/functions.h"
#include "ops/primitives.h"

namespace taper::plan {

std::optional<NodeId> private_producer(const Graph& graph, NodeId consumer, const View& input) {
  const Buffer& buffer = graph.buffer(input.buffer);
  if (buffer.is_result || buffer.writers.size() != 1) return std::nullopt;
  const NodeId id = buffer.writers[0];
  const Node& producer = graph.node(id);
  const bool is_private =
      std::ranges::all_of(buffer.readers, [&](NodeId reader) { return reader == consumer; }) &&
      std::ranges::all_of(graph.node(consumer).inputs, [&](const View& other) {
        return other.buffer != input.buffer || other == input;
      });
  if (!is_private || producer.outputs.size() != 1 || !graph.is_pure(producer.outputs[0]) ||
      producer.outputs[0].dtype != input.dtype) {
    return std::nullopt;
  }
  const auto changes = [&](const View& view) { return graph.changes_between(view, id, consumer); };
  if (std::ranges::any_of(producer.inputs, changes)) return std::nullopt;
  return id;
}

bool is_fusible_chain(const Graph& graph, NodeId id) {
  const auto* elementwise = graph.node(id).as<Elementwise>();
  if (elementwise == nullptr) return false;
  if constexpr (kHasAccelerators) {
    const cpu::Chain& chain = elementwise->chain;
    return graph.device().is_cpu() ||
           std::ranges::all_of(chain.steps, [&](const cpu::Chain::Step& step) {
             return compute::has_function(*step.kernel, chain.compute);
           });
  }
  return true;
}

}  // namespace taper::plan
