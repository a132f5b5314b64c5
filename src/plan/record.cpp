#include "plan/record.h"

#include <algorithm>
#include <unordered_map>

#include "ops/primitives.h"

namespace taper::plan {
namespace {

// One plan serves an input at any offset in its storage. Recording at a far offset exposes an op
// that depends on it, as `as_strided` can: its view then starts before the input.
constexpr int64_t kInputOffset = int64_t{1} << 40;

class Recorder final : public Observer {
 public:
  Tensor add_input(size_t index, const Tensor& input) {
    const size_t bytes = extent(input.sizes(), input.strides()) * input.element_size();
    const auto storage =
        std::make_shared<Storage>(kInputOffset * input.element_size() + bytes, nullptr);
    current_[storage] = graph_.add_buffer({.kind = Buffer::kInput, .bytes = bytes, .input = index});
    return tensor_on(storage, input.scalar_type(), {input.sizes(), input.strides(), kInputOffset});
  }

  void observe(PrimitivePtr primitive, TensorList inputs, TensorList outputs) override {
    if (std::ranges::all_of(outputs, [](const Tensor& output) { return output.numel() == 0; })) {
      return;
    }
    Node node{.primitive = std::move(primitive), .origin = origin_};
    for (const Tensor& input : inputs) node.inputs.push_back(view_of(input));
    for (const Tensor& output : outputs) {
      node.outputs.push_back(written_view(output, node.primitive->traits().updates_outputs));
    }
    graph_.append(std::move(node));
  }

  void begin_call(std::string description) override { origin_ = std::move(description); }
  bool defers_kernels() const override { return true; }

  Graph finish(const std::vector<IValue>& values) {
    std::vector<Result> results;
    for (const IValue& value : values) {
      if (value.isList() || value.isTuple()) throw ValueNeeded();
      const bool is_tensor = value.isTensor() && value.toTensor().defined();
      results.push_back(is_tensor ? Result{owned_by_caller(view_of(value.toTensor()))}
                                  : Result{{}, value});
    }
    graph_.set_results(std::move(results));
    return std::move(graph_);
  }

 private:
  View view_of(const Tensor& tensor) {
    if (!tensor.defined()) return {};
    const TensorImpl& impl = tensor.impl();
    const auto [entry, is_new] = current_.try_emplace(impl.storage);
    if (is_new) entry->second = graph_.add_buffer(buffer_for(impl.storage));
    View view{entry->second, impl.dtype, impl.geometry};
    if (graph_.buffer(view.buffer).kind == Buffer::kInput) {
      view.geometry.offset -= kInputOffset;
      if (view.geometry.offset < 0) throw ValueNeeded();
    }
    return view;
  }

  static Buffer buffer_for(const StoragePtr& storage) {
    if (storage->is_shape_only()) return {.bytes = storage->bytes()};
    return {.kind = storage->is_exposed() ? Buffer::kState : Buffer::kConstant,
            .bytes = storage->bytes(),
            .storage = storage};
  }

  View written_view(const Tensor& tensor, bool keeps_elements) {
    View view = view_of(tensor);
    Buffer& buffer = graph_.buffer(view.buffer);
    if (buffer.kind == Buffer::kConstant) buffer.kind = Buffer::kState;
    const bool is_used = !buffer.writers.empty() || !buffer.readers.empty();
    if (buffer.kind == Buffer::kTemporary && is_used && !keeps_elements &&
        graph_.fills_buffer(view)) {
      view.buffer = graph_.add_buffer({.bytes = buffer.bytes});
      current_[tensor.impl().storage] = view.buffer;
    }
    return view;
  }

  // A result never shares memory with the model, which the caller could otherwise overwrite.
  View owned_by_caller(View view) {
    if (!graph_.buffer(view.buffer).storage) return view;
    const Geometry& geometry = view.geometry;
    View copy = graph_.add_temporary(
        view.dtype, {geometry.sizes, dense_strides_like(geometry.sizes, geometry.strides)});
    if (copy.numel() > 0) graph_.append({make_primitive(Copy{}), {std::move(view)}, {copy}});
    return copy;
  }

  Graph graph_;
  std::string origin_;
  // The buffer that holds each storage's latest contents.
  std::unordered_map<StoragePtr, BufferId> current_;
};

}  // namespace

std::optional<Graph> record(const Function& function, const std::vector<IValue>& inputs) {
  Recorder recorder;
  const ObserverScope scope(&recorder);
  try {
    std::vector<IValue> shapes = inputs;
    for (size_t i = 0; i < shapes.size(); ++i) {
      if (shapes[i].isTensor()) shapes[i] = recorder.add_input(i, inputs[i].toTensor());
    }
    return recorder.finish(function(shapes));
  } catch (const Error&) {
    // If the fault is the function's own, calling it directly reports it, and first makes the
    // writes that come before it.
    return std::nullopt;
  }
}

}  // namespace taper::plan
