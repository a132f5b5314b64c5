// Removal of copies, such as the `contiguous` that precedes a `view`.
#include "ops/primitives.h"
#include "plan/passes.h"
#include "plan/rebase.h"

namespace taper::plan {
namespace {

// A kernel that loses its contiguous dimension would only make the copy again itself.
bool is_as_fast(const Node& reader, const Geometry& before, const Geometry& after) {
  if (reader.as<Copy>() != nullptr) return true;
  if (reader.primitive->traits().layout == LayoutPreference::kChannelsLast &&
      after.sizes.size() >= 2 &&
      same_layout(after.sizes, after.strides, channels_last_strides(after.sizes))) {
    return true;
  }
  for (size_t dim = 0; dim < before.sizes.size(); ++dim) {
    if (before.sizes[dim] > 1 && before.strides[dim] == 1 && after.strides[dim] != 1) return false;
  }
  return true;
}

void try_to_remove(Graph& graph, NodeId id) {
  const View source = graph.node(id).inputs[0];
  const View copy = graph.node(id).outputs[0];
  if (source.dtype != copy.dtype || !graph.is_pure(copy) || graph.buffer(copy.buffer).is_result) {
    return;
  }
  std::vector<std::pair<NodeId, Node>> rewritten;
  for (const NodeId reader_id : graph.buffer(copy.buffer).readers) {
    if (graph.changes_between(source, id, reader_id)) return;
    Node reader = graph.node(reader_id);
    for (View& input : reader.inputs) {
      if (input.buffer != copy.buffer) continue;
      const std::optional<View> direct = rebase(input, copy, source);
      if (!direct || !is_as_fast(reader, input.geometry, direct->geometry)) return;
      input = *direct;
    }
    rewritten.emplace_back(reader_id, std::move(reader));
  }
  for (auto& [reader_id, reader] : rewritten) graph.replace(reader_id, std::move(reader));
  graph.remove(id);
}

}  // namespace

void remove_copies(Graph& graph) {
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    if (graph.node(id).as<Copy>() != nullptr) try_to_remove(graph, id);
  }
}

}  // namespace taper::plan
