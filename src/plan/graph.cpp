#include "plan/graph.h"

#include <algorithm>
#include <utility>

namespace taper::plan {

BufferId Graph::add_buffer(Buffer buffer) {
  buffers_.push_back(std::move(buffer));
  return buffers_.size() - 1;
}

View Graph::add_temporary(ScalarType dtype, Geometry geometry) {
  const size_t bytes = element_count(geometry.sizes) * elementSize(dtype);
  return {add_buffer({.bytes = bytes}), dtype, std::move(geometry)};
}

View Graph::add_constant(const Tensor& tensor) {
  const TensorImpl& impl = tensor.impl();
  return {add_buffer(
              {.kind = Buffer::kConstant, .bytes = impl.storage->bytes(), .storage = impl.storage}),
          impl.dtype, impl.geometry};
}

void Graph::append(Node node) {
  nodes_.emplace_back();
  replace(nodes_.size() - 1, std::move(node));
}

Node Graph::replace(NodeId id, Node node) {
  Node old = std::exchange(nodes_[id], std::move(node));
  for (const View& input : old.inputs) {
    if (input.present()) std::erase(buffers_[input.buffer].readers, id);
  }
  for (const View& output : old.outputs) std::erase(buffers_[output.buffer].writers, id);
  for (const View& input : nodes_[id].inputs) {
    if (input.present()) buffers_[input.buffer].readers.push_back(id);
  }
  for (const View& output : nodes_[id].outputs) buffers_[output.buffer].writers.push_back(id);
  return old;
}

std::vector<Node> Graph::take_nodes() {
  for (Buffer& buffer : buffers_) {
    buffer.readers.clear();
    buffer.writers.clear();
  }
  std::erase_if(nodes_, [](const Node& node) { return !node.primitive; });
  return std::exchange(nodes_, {});
}

void Graph::set_results(std::vector<View> results) {
  results_ = std::move(results);
  for (const View& result : results_) buffers_[result.buffer].is_result = true;
}

bool Graph::is_constant(const View& view) const {
  return view.present() && buffers_[view.buffer].kind == Buffer::kConstant;
}

Tensor Graph::constant(const View& view) const {
  if (!view.present()) return {};
  return tensor_on(buffers_[view.buffer].storage, view.dtype, view.geometry);
}

bool Graph::fills_buffer(const View& view) const {
  return view.geometry.offset == 0 &&
         view.numel() * elementSize(view.dtype) == buffers_[view.buffer].bytes &&
         is_dense(view.geometry.sizes, view.geometry.strides);
}

bool Graph::is_pure(const View& output) const {
  const Buffer& buffer = buffers_[output.buffer];
  return buffer.kind == Buffer::kTemporary && buffer.writers.size() == 1 && fills_buffer(output) &&
         !nodes_[buffer.writers[0]].primitive->traits().updates_outputs &&
         std::ranges::all_of(buffer.readers, [&](NodeId id) { return id > buffer.writers[0]; });
}

bool Graph::changes_between(const View& view, NodeId after, NodeId until) const {
  return view.present() && std::ranges::any_of(buffers_[view.buffer].writers, [&](NodeId id) {
           return id > after && id <= until;
         });
}

}  // namespace taper::plan
