// Epilogue fusion. A convolution computes activation(sum * scale + bias + residual), and takes over
// each following elementwise step that still fits that form. Batch norm is a multiply and an add.
#include <algorithm>
#include <cmath>
#include <functional>

#include "ops/convolution_primitive.h"
#include "ops/primitives.h"
#include "plan/fusion.h"
#include "plan/passes.h"
#include "plan/rebase.h"

namespace taper::plan {
namespace {

using cpu::Algebra;
using cpu::Chain;

bool is_channels_last(const View& view) {
  const Geometry& geometry = view.geometry;
  return view.dtype == kFloat &&
         same_layout(geometry.sizes, geometry.strides, channels_last_strides(geometry.sizes));
}

// Tries to add one elementwise step to one convolution, on copies of both.
class Fusion {
 public:
  Fusion(Graph& graph, const Node& producer, const Node& consumer, size_t position)
      : graph_(graph),
        consumer_(consumer),
        chain_(consumer.as<Elementwise>()->chain),
        step_(chain_.steps[0]),
        position_(position),
        sum_(consumer.inputs[step_.arguments[position].index]),
        fused_(producer),
        convolution_(*producer.as<Convolution>()) {}

  std::optional<Node> attempt() {
    if (convolution_.activation.kernel != nullptr || !graph_.fills_buffer(sum_))
      return std::nullopt;
    const std::optional<View> output = in_convolution_shape(consumer_.outputs[0]);
    if (!output || !is_channels_last(*output) || !absorb_step()) return std::nullopt;
    fused_.primitive = make_primitive(convolution_);
    fused_.outputs = {*output};
    return std::move(fused_);
  }

 private:
  std::optional<View> in_convolution_shape(const View& operand) const {
    return rebase(fused_.outputs[0], sum_, operand);
  }

  bool absorb_step() {
    if (step_.kernel->arity == 1) {
      convolution_.activation = {step_.kernel, step_.parameters};
      return true;
    }
    if (step_.kernel->arity != 2 || fused_.inputs[Convolution::kResidual].present()) return false;
    const Chain::Source other = step_.arguments[1 - position_];
    if (other.kind == Chain::Source::kConstant) {
      return absorb_affine(std::vector<float>(channels(), chain_.constants[other.index].toFloat()));
    }
    const std::optional<View> operand = in_convolution_shape(consumer_.inputs[other.index]);
    if (!operand || operand->dtype != kFloat || operand->buffer == sum_.buffer) return false;
    if (is_per_channel_constant(*operand)) return absorb_affine(channel_values(*operand, 1, 0));
    if (step_.kernel->algebra != Algebra::kAdd || !is_channels_last(*operand)) return false;
    fused_.inputs[Convolution::kResidual] = *operand;
    return true;
  }

  bool absorb_affine(const std::vector<float>& values) {
    const Algebra algebra = step_.kernel->algebra;
    const bool adds = algebra == Algebra::kAdd || (algebra == Algebra::kSubtract && position_ == 0);
    View& scale = fused_.inputs[Convolution::kScale];
    View& bias = fused_.inputs[Convolution::kBias];
    // Regrouping a huge term could overflow, or round away the rest of the sum.
    const bool is_moderate =
        std::ranges::all_of(values, [](float x) { return std::abs(x) <= 0x1p12F; });
    if ((!adds && algebra != Algebra::kMultiply) || !is_moderate ||
        (bias.present() && !graph_.is_constant(bias))) {
      return false;
    }
    const auto update = [&](View& term, float identity, const auto& combine) {
      std::vector<float> combined = channel_values(term, 0, identity);
      std::ranges::transform(combined, values, combined.begin(), combine);
      const Tensor tensor = new_tensor({channels()}, TensorOptions(kFloat).device(graph_.device()));
      copy_bytes({kCPU, combined.data()}, {graph_.device(), write_operand(tensor).data},
                 tensor.nbytes());
      term = graph_.add_constant(tensor);
    };
    if (adds) {
      const float sign = algebra == Algebra::kAdd ? 1 : -1;
      update(bias, 0, [&](float a, float b) { return a + sign * b; });
    } else {
      update(scale, 1, std::multiplies());
      if (bias.present()) update(bias, 0, std::multiplies());
    }
    return true;
  }

  int64_t channels() const { return fused_.outputs[0].geometry.sizes[1]; }

  bool is_per_channel_constant(const View& view) const {
    for (size_t dim = 0; dim < view.geometry.sizes.size(); ++dim) {
      if (dim != 1 && view.geometry.sizes[dim] != 1 && view.geometry.strides[dim] != 0)
        return false;
    }
    return graph_.is_constant(view);
  }

  std::vector<float> channel_values(const View& view, size_t channel_dim, float if_absent) const {
    std::vector<float> values(channels(), if_absent);
    if (!view.present()) return values;
    const Tensor constant = readable(graph_.constant(view));
    const auto* data = constant.const_data_ptr<float>();
    for (size_t c = 0; c < values.size(); ++c) {
      values[c] = data[c * view.geometry.strides[channel_dim]];
    }
    return values;
  }

  Graph& graph_;
  const Node& consumer_;
  const Chain& chain_;
  const Chain::Step& step_;
  size_t position_;
  const View& sum_;  // the convolution's result, as the consumer sees it
  Node fused_;
  Convolution convolution_;
};

void try_to_fuse(Graph& graph, NodeId id) {
  const Node& consumer = graph.node(id);
  const Chain& chain = consumer.as<Elementwise>()->chain;
  if (chain.compute != kFloat || chain.steps.size() != 1 || !graph.is_pure(consumer.outputs[0])) {
    return;
  }
  const Chain::Step& step = chain.steps[0];
  for (size_t position = 0; position < step.kernel->arity; ++position) {
    if (step.arguments[position].kind != Chain::Source::kInput) continue;
    const View& input = consumer.inputs[step.arguments[position].index];
    const std::optional<NodeId> producer = private_producer(graph, id, input);
    if (!producer || input.dtype != kFloat || graph.node(*producer).as<Convolution>() == nullptr) {
      continue;
    }
    if (auto fused = Fusion(graph, graph.node(*producer), consumer, position).attempt()) {
      graph.remove(*producer);
      graph.replace(id, std::move(*fused));
      return;
    }
  }
}

}  // namespace

void fuse_epilogues(Graph& graph) {
  for (NodeId id = 0; id < graph.node_count(); ++id) {
    if (is_fusible_chain(graph, id)) try_to_fuse(graph, id);
  }
}

}  // namespace taper::plan
