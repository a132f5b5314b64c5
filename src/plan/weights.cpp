#include "plan/weights.h"

#include <algorithm>

#include "backends/cpu/copy.h"
#include "ops/convolution_primitive.h"
#include "ops/embedding_primitive.h"

namespace taper::plan {
namespace {

// Whether the node can do without the original of this weight, once that is packed.
bool takes_packed(const Node& node, const View& weight) {
  size_t position = Embedding::kTable;
  if (const auto* convolution = node.as<Convolution>()) {
    if (convolution->is_depthwise) return false;
    position = Convolution::kWeight;
  } else if (node.as<Embedding>() == nullptr) {
    return false;
  }
  return node.inputs[position] == weight &&
         std::ranges::count(node.inputs, weight.buffer, &View::buffer) == 1;
}

std::shared_ptr<const cpu::PackedWeight> pack_weight(const Graph& graph, const View& weight,
                                                     int64_t groups) {
  const Buffer& buffer = graph.buffer(weight.buffer);
  const Tensor tensor = graph.constant(weight);
  auto packed = std::make_shared<cpu::PackedWeight>(tensor.sizes(), groups);
  const auto is_served = [&](NodeId reader) { return takes_packed(graph.node(reader), weight); };
  if (!buffer.storage->can_surrender() || !graph.fills_buffer(weight) ||
      !std::ranges::all_of(buffer.readers, is_served)) {
    packed->pack(read_operand(tensor));
    return packed;
  }
  Storage::Rebuild rebuild = [packed, geometry = weight.geometry](std::byte* memory) {
    packed->unpack({memory, kFloat, geometry.sizes, geometry.strides});
  };
  packed->pack_in_place(read_operand(tensor));
  packed->keep_alive(buffer.storage->surrender(std::move(rebuild)));
  return packed;
}

View depthwise_weight(Graph& graph, const View& weight) {
  const Dims& sizes = weight.geometry.sizes;
  const Tensor arranged = new_tensor(sizes, cpu::depthwise_weight_strides(sizes), kFloat);
  cpu::copy(read_operand(graph.constant(weight)), write_operand(arranged));
  return graph.add_constant(arranged);
}

}  // namespace

std::shared_ptr<const cpu::PackedWeight> PackedWeights::find(const StoragePtr& storage,
                                                             const View& weight,
                                                             int64_t groups) const {
  for (auto [at, end] = entries_.equal_range(storage.get()); at != end; ++at) {
    const Entry& entry = at->second;
    if (!entry.storage.expired() && entry.writes == storage->writes() &&
        entry.geometry == weight.geometry && entry.groups == groups) {
      if (auto packed = entry.packed.lock()) return packed;
    }
  }
  return nullptr;
}

std::shared_ptr<const cpu::PackedWeight> PackedWeights::find_or_pack(const Graph& graph,
                                                                     const View& weight,
                                                                     int64_t groups) {
  const StoragePtr& storage = graph.buffer(weight.buffer).storage;
  if (auto packed = find(storage, weight, groups)) return packed;
  auto packed = pack_weight(graph, weight, groups);
  entries_.emplace(storage.get(),
                   Entry{storage, storage->writes(), weight.geometry, groups, packed});
  return packed;
}

void PackedWeights::pack_convolution(Graph& graph, NodeId id) {
  Node node = graph.node(id);
  Convolution convolution = *node.as<Convolution>();
  View& weight = node.inputs[Convolution::kWeight];
  if (!graph.is_constant(weight) || weight.dtype != kFloat) return;
  if (convolution.is_depthwise) {
    weight = depthwise_weight(graph, weight);
  } else {
    convolution.packed = find_or_pack(graph, weight, convolution.groups);
    weight.buffer = kNoBuffer;
    node.primitive = make_primitive(std::move(convolution));
  }
  graph.replace(id, std::move(node));
}

// A language model's embedding table is often also the weight of its last product.
void PackedWeights::share_with_embedding(Graph& graph, NodeId id) const {
  Node node = graph.node(id);
  Embedding embedding = *node.as<Embedding>();
  View& table = node.inputs[Embedding::kTable];
  if (!graph.is_constant(table) || table.dtype != kFloat) return;
  embedding.packed = find(graph.buffer(table.buffer).storage, table, 1);
  if (!embedding.packed) return;
  table.buffer = kNoBuffer;
  node.primitive = make_primitive(std::move(embedding));
  graph.replace(id, std::move(node));
}

bool PackedWeights::pack(Graph& graph) {
  std::erase_if(entries_, [](const auto& entry) { return entry.second.packed.expired(); });
  bool packs = false;
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    if (graph.node(id).as<Convolution>() == nullptr) continue;
    packs = packs || graph.is_constant(graph.node(id).inputs[Convolution::kWeight]);
    pack_convolution(graph, id);
  }
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    if (graph.node(id).as<Embedding>() != nullptr) share_with_embedding(graph, id);
  }
  return packs;
}

}  // namespace taper::plan
