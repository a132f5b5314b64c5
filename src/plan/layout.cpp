// Layout choice. A value that moves gets a new buffer, and its readers follow it there. For one
// that cannot, and for results, a copy restores the recorded layout.
#include <unordered_map>

#include "ops/primitives.h"
#include "plan/passes.h"
#include "plan/rebase.h"

namespace taper::plan {
namespace {

int64_t distinct_elements(const Geometry& geometry) {
  int64_t count = 1;
  for (size_t dim = 0; dim < geometry.sizes.size(); ++dim) {
    if (geometry.strides[dim] != 0) count *= geometry.sizes[dim];
  }
  return count;
}

class LayoutPass {
 public:
  explicit LayoutPass(Graph& graph) : graph_(graph), movable_(graph.buffer_count(), false) {
    for (NodeId id = 0; id < graph.node_count(); ++id) {
      for (const View& output : graph.node(id).outputs) {
        movable_[output.buffer] = graph.is_pure(output);
      }
    }
  }

  void run() {
    for (Node& node : graph_.take_nodes()) rewrite(std::move(node));
    for (const View& result : graph_.results()) {
      if (const auto move = moves_.find(result.buffer); move != moves_.end()) {
        restore(move->second);
      }
    }
  }

 private:
  struct Move {
    View from;
    View to;
    bool is_restored = false;
  };

  void rewrite(Node node) {
    std::vector<bool> followed(node.inputs.size());
    for (size_t i = 0; i < followed.size(); ++i) followed[i] = follow(node.inputs[i]);
    for (View& output : node.outputs) {
      if (!movable_[output.buffer]) continue;
      const Dims& sizes = output.geometry.sizes;
      Dims strides = preferred_strides(node, followed, output.geometry);
      if (same_layout(sizes, strides, output.geometry.strides)) continue;
      const View moved = graph_.add_temporary(output.dtype, {sizes, std::move(strides)});
      moves_.emplace(output.buffer, Move{output, moved});
      output = moved;
    }
    graph_.append(std::move(node));
  }

  // True if the view now reads a value that moved.
  bool follow(View& view) {
    const auto move = moves_.find(view.buffer);
    if (move == moves_.end()) return false;
    const std::optional<View> moved = rebase(view, move->second.from, move->second.to);
    if (moved) {
      view = *moved;
    } else {
      restore(move->second);
    }
    return moved.has_value();
  }

  void restore(Move& move) {
    if (move.is_restored) return;
    graph_.append({make_primitive(Copy{}), {move.to}, {move.from}});
    move.is_restored = true;
  }

  static Dims preferred_strides(const Node& node, const std::vector<bool>& followed,
                                const Geometry& output) {
    const LayoutPreference preference = node.primitive->traits().layout;
    if (preference == LayoutPreference::kAsRecorded || output.sizes.size() < 2) {
      return output.strides;
    }
    if (preference == LayoutPreference::kChannelsLast) return channels_last_strides(output.sizes);

    // The largest input leads, and among equals one that moved.
    std::pair<int64_t, bool> best{0, false};
    const Geometry* leader = nullptr;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Geometry& input = node.inputs[i].geometry;
      if (input.sizes.size() != output.sizes.size()) continue;
      const std::pair<int64_t, bool> rank{distinct_elements(input), followed[i]};
      if (rank > best) {
        best = rank;
        leader = &input;
      }
    }
    if (!best.second) return output.strides;
    return ordered_strides(output.sizes, dimension_order(leader->sizes, leader->strides));
  }

  Graph& graph_;
  std::vector<bool> movable_;
  std::unordered_map<BufferId, Move> moves_;
};

}  // namespace

void choose_layouts(Graph& graph) { LayoutPass(graph).run(); }

}  // namespace taper::plan
