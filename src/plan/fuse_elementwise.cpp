// Elementwise fusion: a producer's chain goes in front of its only consumer's.
#include <algorithm>

#include "backends/compute/kernels/parameters.h"
#include "ops/primitives.h"
#include "plan/fusion.h"
#include "plan/passes.h"
#include "plan/rebase.h"

namespace taper::plan {
namespace {

using cpu::Chain;

// Each of these takes a tile, and together they must fit in the first-level cache.
constexpr size_t kMostSteps = 16;
constexpr size_t kMostInputs = 6;
static_assert(kMostSteps <= compute::kMostChainSteps && kMostInputs <= compute::kMostChainInputs);

class ChainBuilder {
 public:
  explicit ChainBuilder(ScalarType compute) { chain_.compute = compute; }

  Chain::Source input(const View& view) {
    const auto index = static_cast<size_t>(std::ranges::find(inputs_, view) - inputs_.begin());
    if (index == inputs_.size()) inputs_.push_back(view);
    return {Chain::Source::kInput, index};
  }

  // Appends a chain whose inputs come from `inputs`, and gives its result.
  Chain::Source append(const Chain& chain, const std::vector<Chain::Source>& inputs) {
    const size_t first_constant = chain_.constants.size();
    const size_t first_step = chain_.steps.size();
    chain_.constants.append(chain.constants);
    for (Chain::Step step : chain.steps) {
      for (size_t i = 0; i < step.kernel->arity; ++i) {
        Chain::Source& source = step.arguments[i];
        if (source.kind == Chain::Source::kInput) {
          source = inputs[source.index];
        } else {
          source.index += source.kind == Chain::Source::kStep ? first_step : first_constant;
        }
      }
      chain_.steps.push_back(step);
    }
    if (chain.steps.empty()) return inputs[0];
    return {Chain::Source::kStep, chain_.steps.size() - 1};
  }

  std::optional<Node> finish(const View& output) {
    if (chain_.steps.size() > kMostSteps || inputs_.size() > kMostInputs) return std::nullopt;
    return Node{make_primitive(Elementwise{std::move(chain_)}), std::move(inputs_), {output}};
  }

 private:
  Chain chain_;
  std::vector<View> inputs_;
};

std::optional<Node> join(const Node& producer, const Node& consumer, const View& link) {
  const Chain& first = producer.as<Elementwise>()->chain;
  const Chain& second = consumer.as<Elementwise>()->chain;
  const View& value = producer.outputs[0];
  // A narrower dtype rounds the value, and a broadcast would compute it many times.
  if (first.compute != link.dtype || second.compute != link.dtype || link.numel() > value.numel()) {
    return std::nullopt;
  }
  ChainBuilder builder(link.dtype);
  std::vector<Chain::Source> sources;
  for (const View& input : producer.inputs) {
    const std::optional<View> moved = rebase(link, value, input);
    if (!moved) return std::nullopt;
    sources.push_back(builder.input(*moved));
  }
  const Chain::Source result = builder.append(first, sources);
  sources.clear();
  for (const View& input : consumer.inputs) {
    sources.push_back(input == link ? result : builder.input(input));
  }
  builder.append(second, sources);
  return builder.finish(consumer.outputs[0]);
}

bool absorb_one_producer(Graph& graph, NodeId id) {
  for (const View& input : graph.node(id).inputs) {
    const std::optional<NodeId> producer = private_producer(graph, id, input);
    if (!producer || !is_fusible_chain(graph, *producer)) continue;
    if (std::optional<Node> joined = join(graph.node(*producer), graph.node(id), input)) {
      graph.remove(*producer);
      graph.replace(id, std::move(*joined));
      return true;
    }
  }
  return false;
}

}  // namespace

void fuse_elementwise(Graph& graph) {
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    bool may_grow = is_fusible_chain(graph, id);
    while (may_grow) may_grow = absorb_one_producer(graph, id);
  }
}

}  // namespace taper::plan
