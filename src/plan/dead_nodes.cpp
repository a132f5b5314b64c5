#include <algorithm>

#include "plan/passes.h"

namespace taper::plan {

void remove_dead_nodes(Graph& graph) {
  for (NodeId id = graph.node_count(); id-- > 0;) {
    const Node& node = graph.node(id);
    if (!node.primitive || node.primitive->traits().has_effects) continue;
    const auto is_needed = [&](const View& output) {
      const Buffer& buffer = graph.buffer(output.buffer);
      return buffer.kind != Buffer::kTemporary || buffer.is_result ||
             std::ranges::any_of(buffer.readers, [&](NodeId reader) { return reader > id; });
    };
    if (std::ranges::none_of(node.outputs, is_needed)) graph.remove(id);
  }
}

}  // namespace taper::plan
