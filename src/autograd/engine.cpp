// The backward pass. It takes the steps from the newest to the oldest, so each has all of its
// gradients when its turn comes, and nothing recurses.
#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "autograd/node.h"
#include "core/check.h"

namespace taper {

Tensor Backward::gradient_or_zeros(size_t output) {
  const Shape& shape = output_shape(output);
  return gradient(output).defined() ? gradient(output) : zeros(shape.sizes, shape.options);
}

void Backward::give_zeros(size_t input) {
  const Shape& shape = input_shape(input);
  give(input, zeros({}, shape.options).expand(shape.sizes));
}

namespace autograd {
namespace {

constinit std::atomic<bool> detects_anomalies{false};

// Threads may train one model. Leaves are many and this is brief, so they share a few locks.
constinit std::array<std::mutex, 16> leaf_mutexes;

// As the gradient of a value of this shape.
Tensor conformed(Tensor gradient, const Shape& shape) {
  if (gradient.sizes() != shape.sizes) {
    TAPER_CHECK(broadcast_sizes(shape.sizes, gradient.sizes()) == gradient.sizes(),
                "expected a gradient of shape ", shape.sizes, ", got ", gradient);
    gradient = sum_to_size(gradient, shape.sizes);
  }
  const bool fits = gradient.scalar_type() == shape.options.dtype() &&
                    gradient.device() == shape.options.device();
  return fits ? gradient : gradient.to(shape.options);
}

void accumulate(Tensor& total, Tensor addend) {
  if (!total.defined()) {
    total = std::move(addend);
  } else if (is_sole_owner(total)) {
    total.add_(addend);
  } else {
    total = is_sole_owner(addend) ? addend.add_(total) : total + addend;
  }
}

// As in PyTorch, a new grad() has the tensor's layout, and an old one changes in place.
void add_to_grad(const Tensor& tensor, const Tensor& gradient) {
  TAPER_CHECK(gradient.sizes() == tensor.sizes(), "the shape of ", tensor,
              " changed after its gradient of shape ", gradient.sizes(), " was recorded");
  const std::lock_guard lock(
      leaf_mutexes[reinterpret_cast<uintptr_t>(&tensor.impl()) / 256 % leaf_mutexes.size()]);
  Tensor& grad = tensor.mutable_grad();
  if (grad.defined()) {
    grad = GradMode::is_enabled() || !tensor.is_leaf() ? grad + gradient : grad.add_(gradient);
  } else if (is_sole_owner(gradient) && gradient.scalar_type() == tensor.scalar_type() &&
             same_layout(tensor.sizes(), tensor.strides(), gradient.strides())) {
    grad = GradMode::is_enabled() ? gradient : gradient.detach();
  } else {
    grad = empty_like(tensor).copy_(gradient);
  }
}

class Pass final : public Backward {
 public:
  // Gradients go only towards the targets, if there are any.
  Pass(std::vector<Edge> targets, bool fills_grads, bool retains_graph)
      : targets_(std::move(targets)),
        captured_(targets_.size()),
        fills_grads_(fills_grads),
        retains_graph_(retains_graph) {}

  void start_from(const Tensor& root, Tensor gradient) {
    const Edge edge = edge_of(root);
    TAPER_CHECK(edge, "expected a tensor that requires grad, got ", root,
                ", which does not require grad and does not have a grad_fn");
    if (gradient.defined()) {
      TAPER_CHECK(gradient.is_complex() == root.is_complex(), "expected a gradient like ", root,
                  ", got ", gradient);
    } else {
      TAPER_CHECK(root.numel() == 1 && !root.is_complex(),
                  "grad can be implicitly created only for real scalar outputs, got ", root);
      gradient = ones_like(root);
    }
    accumulate(slot(edge), conformed(std::move(gradient), Shape(root)));
  }

  // The gradients of the targets.
  std::vector<Tensor> run() {
    if (!targets_.empty()) find_useful_steps();
    while (!pending_.empty()) {
      current_ = std::move(pending_.extract(std::prev(pending_.end())).mapped());
      Step& step = *current_.step.step;
      if (!is_useful(step)) continue;
      for (size_t i = 0; i < step.outputs.size(); ++i) deliver(i);
      bool is_wanted = false;
      for (size_t i = 0; i < step.inputs.size(); ++i) {
        if (!wants(i)) continue;
        is_wanted = is_wanted || i < input_count();
        if (i >= input_count()) give_zeros(i);
      }
      if (!is_wanted) continue;
      step.derive(*this);
      if (!retains_graph_) step.release();
    }
    return std::move(captured_);
  }

  Tensor& gradient(size_t output) override { return current_.gradients[output]; }
  size_t input_count() const override { return step().derived_count(); }

  bool wants(size_t input) const override {
    const Edge& edge = step().inputs[input].edge;
    return edge && is_useful(*edge.step);
  }

  const Shape& input_shape(size_t input) const override { return step().inputs[input].shape; }
  const Shape& output_shape(size_t output) const override { return step().outputs[output].shape; }

  Tensor input(size_t index) const override {
    return step().inputs[index].kept.restore(step(), step().inputs[index].edge);
  }

  Tensor output(size_t index) const override {
    const Step::Output& kept = step().outputs[index];
    const bool has_origin = !isIntegralType(kept.shape.options.dtype(), /*include_bool=*/true);
    return kept.kept.restore(step(), has_origin ? Edge(current_.step.step, index) : Edge());
  }

  void give(size_t input, Tensor addend) override {
    TAPER_CHECK(!detects_anomalies || !addend.ne(addend).any().item<bool>(), step().name(),
                " returned nan values as the gradient of its input ", input);
    accumulate(slot(step().inputs[input].edge), conformed(std::move(addend), input_shape(input)));
  }

  Tensor total(size_t input) override {
    Tensor& total = slot(step().inputs[input].edge);
    if (!total.defined()) total = zeros(input_shape(input).sizes, input_shape(input).options);
    if (!is_sole_owner(total) || !total.is_contiguous()) {
      total = total.clone(MemoryFormat::Contiguous);
    }
    return total;
  }

 private:
  struct Pending {
    Edge step;
    std::vector<Tensor> gradients;  // of its outputs
  };

  const Step& step() const { return *current_.step.step; }
  bool is_useful(const Step& step) const { return targets_.empty() || useful_.contains(&step); }

  Tensor& slot(const Edge& edge) {
    Pending& pending = pending_[edge.step->sequence];
    if (!pending.step) pending = {edge, std::vector<Tensor>(edge.step->outputs.size())};
    return pending.gradients[edge.output];
  }

  // Those through which a gradient can reach a target.
  void find_useful_steps() {
    uint64_t oldest = UINT64_MAX;
    for (size_t i = 0; i < targets_.size(); ++i) {
      useful_.insert(targets_[i].step.get());
      target_places_.emplace(targets_[i].step.get(), i);
      oldest = std::min(oldest, targets_[i].step->sequence);
    }
    std::vector<const Step*> reached;
    std::unordered_set<const Step*> seen;
    const auto reach = [&](const Edge& edge) {
      if (edge && edge.step->sequence > oldest && seen.insert(edge.step.get()).second) {
        reached.push_back(edge.step.get());
      }
    };
    for (const auto& [sequence, pending] : pending_) reach(pending.step);
    for (size_t next = 0; next < reached.size();) {
      for (const Step::Input& input : reached[next++]->inputs) reach(input.edge);
    }
    std::ranges::sort(reached, {}, &Step::sequence);
    for (const Step* step : reached) {
      for (const Step::Input& input : step->inputs) {
        if (useful_.contains(input.edge.step.get())) useful_.insert(step);
      }
    }
  }

  // Hands the finished gradient of an output to its hooks, to the caller, and to its owner.
  void deliver(size_t index) {
    Tensor& gradient = current_.gradients[index];
    if (!gradient.defined()) return;
    const Step::Output& output = step().outputs[index];
    if (!output.hooks.empty()) gradient = densified(gradient);
    // A hook may add or remove hooks.
    for (const Hook& hook : std::vector(output.hooks)) {
      Tensor replacement = hook ? hook(gradient) : Tensor();
      if (!replacement.defined()) continue;
      TAPER_CHECK(
          replacement.sizes() == gradient.sizes() && replacement.dtype() == gradient.dtype(),
          "expected a hook to return ", gradient, ", got ", replacement);
      gradient = std::move(replacement);
    }
    bool is_target = targets_.empty();
    for (auto [place, end] = target_places_.equal_range(&step()); place != end; ++place) {
      if (targets_[place->second].output != index) continue;
      is_target = true;
      if (!fills_grads_) captured_[place->second] = densified(gradient);
    }
    const Tensor owner(output.owner.lock());
    if (!owner.requires_grad()) return;
    // A second handle keeps grad() from taking elements that the step still needs.
    if (!owner.is_leaf()) return add_to_grad(owner, Tensor(gradient));
    if (fills_grads_ && is_target) add_to_grad(owner, gradient);
  }

  std::vector<Edge> targets_;
  std::vector<Tensor> captured_;
  bool fills_grads_;
  bool retains_graph_;
  std::unordered_set<const Step*> useful_;
  std::unordered_multimap<const Step*, size_t> target_places_;
  std::map<uint64_t, Pending> pending_;
  Pending current_;
};

struct Request {
  const variable_list& roots;
  const variable_list& gradients;
  const variable_list& targets;
  std::optional<bool> retain_graph;
  bool create_graph;
  bool fills_grads;
};

variable_list run(const Request& request) {
  const auto& [roots, gradients, targets, retain_graph, create_graph, fills_grads] = request;
  TAPER_CHECK(gradients.empty() || gradients.size() == roots.size(),
              "expected a gradient for each of ", roots.size(), " tensors, got ", gradients.size());
  std::vector<Edge> edges;
  for (const Tensor& target : targets) {
    edges.push_back(edge_of(target));
    TAPER_CHECK(edges.back(), "expected inputs that require grad, got ", target);
    if (fills_grads) target.retain_grad();
  }
  const AutoGradMode mode(create_graph);
  Pass pass(std::move(edges), fills_grads, retain_graph.value_or(create_graph));
  for (size_t i = 0; i < roots.size(); ++i) {
    pass.start_from(roots[i], gradients.empty() ? Tensor() : gradients[i]);
  }
  return pass.run();
}

}  // namespace

void backward(const variable_list& tensors, const variable_list& grad_tensors,
              std::optional<bool> retain_graph, bool create_graph, const variable_list& inputs) {
  run({tensors, grad_tensors, inputs, retain_graph, create_graph, /*fills_grads=*/true});
}

variable_list grad(const variable_list& outputs, const variable_list& inputs,
                   const variable_list& grad_outputs, std::optional<bool> retain_graph,
                   bool create_graph, bool allow_unused) {
  TAPER_CHECK(!inputs.empty(), "grad: expected at least one input, got none");
  variable_list gradients =
      run({outputs, grad_outputs, inputs, retain_graph, create_graph, /*fills_grads=*/false});
  for (size_t i = 0; i < inputs.size(); ++i) {
    TAPER_CHECK(allow_unused || gradients[i].defined(), "input ", i, ", ", inputs[i],
                ", appears to not have been used in the graph; to accept that, set allow_unused");
  }
  return gradients;
}

bool AnomalyMode::is_enabled() { return detects_anomalies; }
void AnomalyMode::set_enabled(bool on, bool check_nan) { detects_anomalies = on && check_nan; }

}  // namespace autograd
}  // namespace taper
