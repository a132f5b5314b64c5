#include "plan/arranged_weights.h"

#include <algorithm>

#include "ops/convolution_primitive.h"
#include "ops/primitives.h"

namespace taper::plan {
namespace {

// Whether each reader takes all of the buffer as its weight, in the same way.
bool is_only_use(const Graph& graph, const View& weight) {
  const Buffer& buffer = graph.buffer(weight.buffer);
  return !buffer.is_result && graph.fills_buffer(weight) &&
         std::ranges::all_of(buffer.readers, [&](NodeId id) {
           const Node& node = graph.node(id);
           return node.as<Convolution>() != nullptr &&
                  node.inputs[Convolution::kWeight] == weight &&
                  std::ranges::count(node.inputs, weight.buffer, &View::buffer) == 1;
         });
}

// For memory that its owner keeps, as `Storage::Rebuild` gets it.
Tensor tensor_at(std::byte* address, const Tensor& like, const Geometry& geometry) {
  const auto storage =
      std::make_shared<Storage>(like.nbytes(), Memory(Memory(), address), like.device());
  return tensor_on(storage, like.dtype(), geometry);
}

}  // namespace

Tensor ArrangedWeights::find_or_arrange(const Graph& graph, const View& weight,
                                        const Dims& strides) {
  const StoragePtr& original = graph.buffer(weight.buffer).storage;
  const Dims& sizes = weight.geometry.sizes;
  for (auto [at, end] = entries_.equal_range(original.get()); at != end; ++at) {
    const Entry& entry = at->second;
    const Memory memory = entry.memory.lock();
    if (memory && entry.writes == original->writes() && entry.geometry == weight.geometry &&
        entry.strides == strides) {
      const size_t bytes = weight.numel() * elementSize(weight.dtype);
      return tensor_on(std::make_shared<Storage>(bytes, memory, graph.device()), weight.dtype,
                       {sizes, strides});
    }
  }
  Tensor arranged = new_tensor(sizes, strides, TensorOptions(weight.dtype).device(graph.device()));
  launch(Copy{}, graph.constant(weight), arranged);
  entries_.emplace(original.get(), Entry{original, original->writes(), weight.geometry, strides,
                                         Storage::pin(arranged.impl().storage)});
  if (original->can_surrender() && is_only_use(graph, weight)) {
    original->surrender([arranged, geometry = weight.geometry](std::byte* memory) {
      run_now(PrimitiveOf(Copy{}), arranged, tensor_at(memory, arranged, geometry));
    });
  }
  return arranged;
}

bool ArrangedWeights::arrange(Graph& graph) {
  std::erase_if(entries_, [](const auto& entry) {
    return entry.second.original.expired() || entry.second.memory.expired();
  });
  bool has_weights = false;
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    const auto* convolution = graph.node(id).as<Convolution>();
    if (convolution == nullptr) continue;
    Node node = graph.node(id);
    View& weight = node.inputs[Convolution::kWeight];
    if (!graph.is_constant(weight)) continue;
    has_weights = true;
    const Dims& sizes = weight.geometry.sizes;
    const Dims strides = convolution->kernels.is_depthwise ? cpu::depthwise_weight_strides(sizes)
                                                           : channels_last_strides(sizes);
    if (weight.dtype != kFloat || same_layout(sizes, weight.geometry.strides, strides)) continue;
    weight = graph.add_constant(find_or_arrange(graph, weight, strides));
    graph.replace(id, std::move(node));
  }
  return has_weights;
}

}  // namespace taper::plan
