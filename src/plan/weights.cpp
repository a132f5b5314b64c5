#include "plan/weights.h"

#include <algorithm>
#include <set>

#include "backends/cpu/copy.h"
#include "core/dispatch.h"
#include "ops/convolution_primitive.h"
#include "ops/embedding_primitive.h"

namespace taper::plan {
namespace {

// A weight, as one kernel takes it.
struct Use {
  View weight;
  int64_t groups = 1;
  friend bool operator==(const Use&, const Use&) = default;
};

bool can_pack(const View& weight) { return compute_type(weight.dtype) == kFloat; }

// The node's one use of the buffer, if it can do without the original once that is packed.
std::optional<Use> packed_use(const Node& node, BufferId buffer) {
  const auto* convolution = node.as<Convolution>();
  if (convolution != nullptr ? convolution->kernels.is_depthwise : node.as<Embedding>() == nullptr)
    return std::nullopt;
  const View& weight =
      convolution != nullptr ? node.inputs[Convolution::kWeight] : node.inputs[Embedding::kTable];
  if (weight.buffer != buffer || !can_pack(weight) ||
      std::ranges::count(node.inputs, buffer, &View::buffer) != 1)
    return std::nullopt;
  return Use{weight, convolution != nullptr ? convolution->groups : 1};
}

// The uses of a buffer, if together they cover each of its elements once and all take a packed
// weight. There are several where one weight holds the projections of queries, keys and values.
std::vector<Use> uses_that_tile(const Graph& graph, BufferId id) {
  const Buffer& buffer = graph.buffer(id);
  std::vector<Use> uses;
  for (const NodeId reader : buffer.readers) {
    const std::optional<Use> use = packed_use(graph.node(reader), id);
    if (!use || buffer.is_result) return {};
    if (std::ranges::count(uses, *use) == 0) uses.push_back(*use);
  }
  std::ranges::sort(uses, {}, [](const Use& use) { return use.weight.geometry.offset; });
  int64_t covered = 0;
  for (const auto& [weight, groups] : uses) {
    if (weight.geometry.offset != covered || weight.dtype != uses[0].weight.dtype ||
        !is_dense(weight.geometry.sizes, weight.geometry.strides))
      return {};
    covered += weight.numel();
  }
  return !uses.empty() && covered * elementSize(uses[0].weight.dtype) == buffer.bytes
             ? uses
             : std::vector<Use>();
}

using Packed = std::shared_ptr<cpu::PackedWeight>;

// The packed forms take the storage's memory, and stand in for it.
std::vector<Packed> pack_in_place(const Graph& graph, const std::vector<Use>& uses) {
  std::vector<Packed> packed;
  packed.reserve(uses.size());
  for (const auto& [weight, groups] : uses)
    packed.push_back(
        std::make_shared<cpu::PackedWeight>(weight.geometry.sizes, groups, weight.dtype));
  Storage::Rebuild rebuild = [packed, uses](std::byte* memory) {
    for (size_t i = 0; i < uses.size(); ++i) {
      Operand weight = describe(uses[i].weight);
      weight.data = memory + uses[i].weight.geometry.offset * elementSize(weight.dtype);
      packed[i]->unpack(weight);
    }
  };
  // All the memory is found first, so that a failure leaves the weight as it was.
  std::vector<Memory> aside(uses.size());
  for (size_t i = 0; i < uses.size(); ++i)
    aside[i] = packed[i]->prepare_in_place(read_operand(graph.constant(uses[i].weight)));
  for (size_t i = 0; i < uses.size(); ++i)
    packed[i]->pack_in_place(read_operand(graph.constant(uses[i].weight)), aside[i]);
  const Memory memory = graph.buffer(uses[0].weight.buffer).storage->surrender(std::move(rebuild));
  for (const Packed& each : packed) each->keep_alive(memory);
  return packed;
}

View depthwise_weight(Graph& graph, const View& weight) {
  const Dims& sizes = weight.geometry.sizes;
  const Tensor arranged = new_tensor(sizes, cpu::depthwise_weight_strides(sizes),
                                     TensorOptions(weight.dtype).device(kCPU));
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
      if (auto packed = entry.packed.lock(); packed && packed->dtype() == weight.dtype)
        return packed;
    }
  }
  return nullptr;
}

std::shared_ptr<const cpu::PackedWeight> PackedWeights::find_or_pack(const Graph& graph,
                                                                     const View& weight,
                                                                     int64_t groups) {
  const StoragePtr& storage = graph.buffer(weight.buffer).storage;
  if (auto packed = find(storage, weight, groups)) return packed;
  std::vector<Use> uses =
      storage->can_surrender() ? uses_that_tile(graph, weight.buffer) : std::vector<Use>();
  std::vector<Packed> packed;
  if (uses.empty()) {
    uses = {{weight, groups}};
    packed = {std::make_shared<cpu::PackedWeight>(weight.geometry.sizes, groups, weight.dtype)};
    packed[0]->pack(read_operand(graph.constant(weight)));
  } else {
    packed = pack_in_place(graph, uses);
  }
  for (size_t i = 0; i < uses.size(); ++i) {
    const auto& [view, view_groups] = uses[i];
    const auto equal =
        storage->belongs_to_model() ? nullptr : find_equal(*packed[i], view, view_groups);
    entries_.emplace(storage.get(), Entry{storage, storage->writes(), view.geometry, view_groups,
                                          equal ? equal : packed[i]});
  }
  return find(storage, weight, groups);
}

// Each plan computes anew what a program derives from its weights, as weight norm does, and all but
// the first can drop theirs.
std::shared_ptr<const cpu::PackedWeight> PackedWeights::find_equal(const cpu::PackedWeight& packed,
                                                                   const View& weight,
                                                                   int64_t groups) const {
  for (const auto& [storage, entry] : entries_) {
    if (!entry.storage.expired() || entry.geometry != weight.geometry || entry.groups != groups)
      continue;
    if (auto other = entry.packed.lock();
        other && other->dtype() == packed.dtype() && other->has_same_values(packed))
      return other;
  }
  return nullptr;
}

void PackedWeights::pack_convolution(Graph& graph, NodeId id) {
  Node node = graph.node(id);
  Convolution convolution = *node.as<Convolution>();
  View& weight = node.inputs[Convolution::kWeight];
  if (!graph.is_constant(weight) || !can_pack(weight)) return;
  if (convolution.kernels.is_depthwise) {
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
  if (!graph.is_constant(table) || !can_pack(table)) return;
  embedding.packed = find(graph.buffer(table.buffer).storage, table, 1);
  if (!embedding.packed) return;
  table.buffer = kNoBuffer;
  node.primitive = make_primitive(std::move(embedding));
  graph.replace(id, std::move(node));
}

bool PackedWeights::pack(Graph& graph) {
  // Of the entries that outlived their storage, one for each packed weight is enough.
  std::set<const cpu::PackedWeight*> kept;
  std::erase_if(entries_, [&](const auto& entry) {
    const auto packed = entry.second.packed.lock();
    return !packed || (entry.second.storage.expired() && !kept.insert(packed.get()).second);
  });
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
