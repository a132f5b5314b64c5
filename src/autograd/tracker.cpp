// Adds a step to the graph for each primitive and each view.
#include <algorithm>
#include <cctype>

#include "autograd/node.h"
#include "autograd/views.h"
#include "core/check.h"
#include "core/primitive.h"

namespace taper::autograd {
namespace {

// After the primitive's own inputs come the earlier values of its outputs, where they matter.
class PrimitiveStep final : public Step {
 public:
  PrimitiveStep(PrimitivePtr primitive, Inputs all_inputs, size_t derived_count)
      : Step(std::move(all_inputs)), primitive_(std::move(primitive)), derived_(derived_count) {}

  // "log_softmax" becomes "LogSoftmaxBackward0".
  std::string name() const override {
    std::string name;
    bool starts_word = true;
    for (const unsigned char letter : std::string(primitive_->traits().name)) {
      if (std::isalnum(letter) != 0) name += char(starts_word ? std::toupper(letter) : letter);
      starts_word = std::isalnum(letter) == 0;
    }
    return name + "Backward0";
  }

  void derive(Backward& pass) override { primitive_->derive(pass); }
  size_t derived_count() const override { return derived_; }

 private:
  PrimitivePtr primitive_;
  size_t derived_;
};

bool has_alias_of(TensorList tensors, const Tensor& tensor) {
  return tensor.defined() && std::ranges::any_of(tensors, [&](const Tensor& other) {
           return other.defined() && other.is_alias_of(tensor);
         });
}

Step::Inputs sources_of(TensorList inputs, TensorList outputs, bool updates) {
  Step::Inputs sources = inputs_from(inputs);
  for (const Tensor& output : outputs) {
    if (output.defined()) check_overwritable(output);
    const auto is_output = [&](const Tensor& input) { return input.is_same(output); };
    // A view's base accounts for what the view held.
    const bool is_lost =
        output.requires_grad() && !output.impl().base && std::ranges::none_of(inputs, is_output);
    if (updates || is_lost) sources.emplace_back(edge_of(output), output);
  }
  return sources;
}

class GraphTracker final : public Tracker {
 public:
  void track(PrimitivePtr primitive, TensorList inputs, TensorList outputs,
             const std::function<void()>& write) override {
    if (std::ranges::none_of(outputs, is_differentiable)) return untracked(write);
    const bool updates = primitive->traits().updates_outputs;
    Step::Inputs sources = sources_of(inputs, outputs, updates);
    const size_t derived = updates ? sources.size() : inputs.size();
    Places wanted;
    for (size_t i = 0; i < derived; ++i) {
      if (sources[i].edge) wanted.add(i);
    }
    const Kept kept = wanted.empty() ? Kept() : primitive->kept(wanted);
    untracked([&] {
      for (size_t i = 0; i < derived; ++i) {
        if (!kept.inputs.has(i)) continue;
        const Tensor& input = i < inputs.size() ? inputs[i] : outputs[i - inputs.size()];
        sources[i].kept = KeptTensor(has_alias_of(outputs, input) ? input.clone() : input);
      }
      write();
    });
    const auto step = make_small<PrimitiveStep>(std::move(primitive), std::move(sources), derived);
    step->outputs.reserve(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      add_output(step, outputs[i]);
      if (kept.outputs.has(i)) step->outputs[i].kept = KeptTensor(outputs[i]);
    }
  }

  void track_view(const Tensor& parent, const Tensor& view, const Geometry& whole,
                  const Geometry& part) override {
    set_origin(view.impl(), view_edge(parent, view, whole, part));
  }

  void track_change(const Tensor& self, const Tensor& view) override {
    if (!view.requires_grad()) return;
    if (!self.impl().base) check_overwritable(self);
    set_origin(self.impl(), edge_of(view));
  }

 private:
  template <class Function>
  static void untracked(const Function& function) {
    const NoGradGuard no_grad;
    function();
  }
};

constinit GraphTracker tracker;

}  // namespace

void install_tracker() { Tracker::installed.store(&tracker, std::memory_order_relaxed); }

}  // namespace taper::autograd
