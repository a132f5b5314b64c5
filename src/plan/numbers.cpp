// A trace keeps each Python number as a tensor of one element, which a chain would load for every
// tile. As one of the chain's own constants it costs nothing, and leaves room to fuse more.
#include <algorithm>
#include <span>

#include "ops/primitives.h"
#include "plan/passes.h"

namespace taper::plan {
namespace {

using cpu::Chain;

bool is_number(const Graph& graph, const View& view) {
  return graph.is_constant(view) && extent(view.geometry.sizes, view.geometry.strides) == 1;
}

Scalar number_in(const Graph& graph, View view) {
  view.geometry.sizes = view.geometry.strides = {};
  return graph.constant(view).item();
}

Node with_numbers_inline(const Graph& graph, const Node& node) {
  Chain chain = node.as<Elementwise>()->chain;
  std::vector<View> inputs;
  std::vector<Chain::Source> sources;
  for (const View& input : node.inputs) {
    if (is_number(graph, input)) {
      sources.push_back({Chain::Source::kConstant, chain.constants.size()});
      chain.constants.push_back(number_in(graph, input));
    } else {
      sources.push_back({Chain::Source::kInput, inputs.size()});
      inputs.push_back(input);
    }
  }
  for (Chain::Step& step : chain.steps) {
    for (Chain::Source& source : std::span(step.arguments).first(step.kernel->arity)) {
      if (source.kind == Chain::Source::kInput) source = sources[source.index];
    }
  }
  return {make_primitive(Elementwise{std::move(chain)}), std::move(inputs), node.outputs,
          node.origin};
}

}  // namespace

void inline_numbers(Graph& graph) {
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    const Node& node = graph.node(id);
    if (node.as<Elementwise>() == nullptr) continue;
    const auto numbers = std::ranges::count_if(
        node.inputs, [&](const View& input) { return is_number(graph, input); });
    // A chain keeps at least one input.
    if (numbers > 0 && numbers < std::ssize(node.inputs))
      graph.replace(id, with_numbers_inline(graph, node));
  }
}

}  // namespace taper::plan
