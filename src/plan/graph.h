// Graph: the primitives that a function launched, and the memory that they read and write.
//
// Views leave no trace but strides. A write that replaces all of a temporary makes a new buffer, so
// most buffers have one writer and are pure values. The others (the model's state, a mutated input,
// a temporary written through a slice) are updated in place, in program order.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "taper/ivalue.h"

namespace taper::plan {

using BufferId = size_t;
using NodeId = size_t;
inline constexpr BufferId kNoBuffer = std::numeric_limits<BufferId>::max();

struct Buffer {
  enum Kind : uint8_t {
    kTemporary,
    kInput,     // starts at the first element of the input value number `input`
    kConstant,  // a weight, or a value folded from weights
    kState,     // the model's, but it may change between calls
  };

  Kind kind = kTemporary;
  size_t bytes = 0;
  size_t input = 0;
  StoragePtr storage;  // of a constant or of state
  bool is_result = false;
  // A node appears once for each of its operands in this buffer. Graph keeps these up to date.
  std::vector<NodeId> readers;
  std::vector<NodeId> writers;
};

// An absent operand has no buffer. Neither has a weight that was packed, which keeps its sizes.
struct View {
  BufferId buffer = kNoBuffer;
  ScalarType dtype = kFloat;
  Geometry geometry;

  bool present() const { return buffer != kNoBuffer; }
  int64_t numel() const { return element_count(geometry.sizes); }
  friend bool operator==(const View&, const View&) = default;
};

// A removed node has no primitive and no operands.
struct Node {
  PrimitivePtr primitive;
  std::vector<View> inputs;
  std::vector<View> outputs;
  std::string_view origin;  // the program's call, if the node stands for just one

  template <class P>
  const P* as() const {
    return primitive ? primitive->as<P>() : nullptr;
  }
};

class Graph {
 public:
  // Where its nodes run. Only inputs and results that no node touches may lie elsewhere.
  Device device() const { return device_; }
  void set_device(Device device) { device_ = device; }

  BufferId add_buffer(Buffer buffer);
  // A new temporary that `geometry` fills.
  View add_temporary(ScalarType dtype, Geometry geometry);
  // A new constant, with the tensor's storage.
  View add_constant(const Tensor& tensor);
  Buffer& buffer(BufferId id) { return buffers_[id]; }
  const Buffer& buffer(BufferId id) const { return buffers_[id]; }
  size_t buffer_count() const { return buffers_.size(); }

  // Nodes run in the order of their numbers.
  void append(Node node);
  // Gives the node that was there.
  Node replace(NodeId id, Node node);
  Node remove(NodeId id) { return replace(id, {}); }
  std::vector<Node> take_nodes();
  const Node& node(NodeId id) const { return nodes_[id]; }
  size_t node_count() const { return nodes_.size(); }

  const std::vector<View>& results() const { return results_; }
  void set_results(std::vector<View> results);

  bool is_constant(const View& view) const;
  // The tensor behind a view of a constant.
  Tensor constant(const View& view) const;
  // Whether the view reaches each byte of its buffer exactly once.
  bool fills_buffer(const View& view) const;
  // Whether this output is all of a temporary that no other node writes.
  bool is_pure(const View& output) const;
  // Whether a node after `after`, up to and including `until`, writes to the view's buffer.
  bool changes_between(const View& view, NodeId after, NodeId until) const;

 private:
  Device device_ = kCPU;
  std::vector<Buffer> buffers_;
  std::vector<Node> nodes_;
  std::vector<View> results_;
};

// The operand that a view describes, with no address. The view must outlive it.
inline Operand describe(const View& view) {
  return {nullptr, view.dtype, view.geometry.sizes, view.geometry.strides};
}

}  // namespace taper::plan
