#include "plan/arena.h"

#include <algorithm>
#include <map>

#include "core/check.h"
#include "ops/convolution_primitive.h"
#include "ops/primitives.h"

namespace taper::plan {
namespace {

// Always takes the lowest gap that fits, so that a model keeps returning to memory that is in
// cache.
class FirstFit {
 public:
  size_t take(size_t bytes) {
    size_t offset = 0;
    for (const auto& [start, end] : taken_) {
      if (start - offset >= bytes) break;
      offset = end;
    }
    TAPER_CHECK(offset + bytes < kMostBytes, "out of memory: the model needs more than ",
                kMostBytes, " bytes for its intermediate values");
    taken_.emplace(offset, offset + bytes);
    peak_ = std::max(peak_, offset + bytes);
    return offset;
  }

  void release(size_t offset) { taken_.erase(offset); }
  size_t peak() const { return peak_; }

 private:
  static constexpr size_t kMostBytes = size_t{1} << 60;

  std::map<size_t, size_t> taken_;
  size_t peak_ = 0;
};

class ArenaBuilder {
 public:
  explicit ArenaBuilder(const Graph& graph)
      : graph_(graph), last_use_(graph.buffer_count()), is_alive_(graph.buffer_count(), false) {
    layout_.offsets.resize(graph.buffer_count());
    for (NodeId id = 0; id < graph.node_count(); ++id) {
      for_each_temporary(id, [&](BufferId buffer) { last_use_[buffer] = id; });
    }
  }

  ArenaLayout build() && {
    for (NodeId id = 0; id < graph_.node_count(); ++id) {
      reuse_dying_input(id);
      for_each_temporary(id, [&](BufferId buffer) {
        if (is_alive_[buffer]) return;
        const auto bytes = static_cast<int64_t>(graph_.buffer(buffer).bytes);
        layout_.offsets[buffer] = space_.take(round_up(std::max<int64_t>(bytes, 1), kAlignment));
        is_alive_[buffer] = true;
      });
      for_each_temporary(id, [&](BufferId buffer) {
        if (last_use_[buffer] == id && !handed_on(id, buffer)) {
          space_.release(layout_.offsets[buffer]);
        }
      });
    }
    layout_.bytes = space_.peak();
    return std::move(layout_);
  }

 private:
  bool is_in_arena(const View& view) const {
    return view.present() && graph_.buffer(view.buffer).kind == Buffer::kTemporary &&
           !graph_.buffer(view.buffer).is_result;
  }

  template <class Function>
  void for_each_temporary(NodeId id, const Function& function) const {
    for (const std::vector<View>* views : {&graph_.node(id).inputs, &graph_.node(id).outputs}) {
      for (const View& view : *views) {
        if (is_in_arena(view)) function(view.buffer);
      }
    }
  }

  // Whether the buffer's place now belongs to the node's output.
  bool handed_on(NodeId id, BufferId buffer) const {
    const View& output = graph_.node(id).outputs[0];
    return output.buffer != buffer && is_in_arena(output) &&
           layout_.offsets[output.buffer] == layout_.offsets[buffer];
  }

  // These kernels read each element of that input just before they write the same of the output.
  static bool may_overwrite(const Node& node, size_t input) {
    return node.as<Elementwise>() != nullptr ||
           (node.as<Convolution>() != nullptr && input == Convolution::kResidual);
  }

  void reuse_dying_input(NodeId id) {
    const Node& node = graph_.node(id);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const View& input = node.inputs[i];
      const View& output = node.outputs[0];
      if (may_overwrite(node, i) && is_in_arena(input) && is_in_arena(output) &&
          is_alive_[input.buffer] && last_use_[input.buffer] == id && graph_.is_pure(output) &&
          input.dtype == output.dtype && graph_.fills_buffer(input) &&
          same_layout(input.geometry.sizes, input.geometry.strides, output.geometry.strides) &&
          std::ranges::count(node.inputs, input.buffer, &View::buffer) == 1) {
        layout_.offsets[output.buffer] = layout_.offsets[input.buffer];
        is_alive_[output.buffer] = true;
        return;
      }
    }
  }

  const Graph& graph_;
  std::vector<NodeId> last_use_;
  std::vector<bool> is_alive_;
  FirstFit space_;
  ArenaLayout layout_;
};

}  // namespace

ArenaLayout lay_out_arena(const Graph& graph) { return ArenaBuilder(graph).build(); }

}  // namespace taper::plan
