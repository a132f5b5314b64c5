// The methods of a tensor that concern its gradient.
#include "autograd/node.h"
#include "core/check.h"

namespace taper {
namespace {

using autograd::history_of;
using autograd::Step;

// Where a leaf's gradient arrives. The leaf owns it, so that its hooks last.
class LeafStep final : public Step {
 public:
  LeafStep() : Step({}) {}
  std::string name() const override { return "torch::autograd::AccumulateGrad"; }
  void derive(Backward& /*pass*/) override {}
};

const Tensor& as_tensor(const TensorBase& self) { return static_cast<const Tensor&>(self); }

Step::Output& output_for(const TensorBase& self, const char* call) {
  const autograd::Edge edge = autograd::edge_of(as_tensor(self));
  TAPER_CHECK(edge, call, ": expected a tensor that requires grad, got ", self);
  return edge.step->outputs[edge.output];
}

}  // namespace

const Tensor& TensorBase::set_requires_grad(bool on) const {
  TensorImpl& tensor = impl();
  if (on == requires_grad()) return as_tensor(*this);
  TAPER_CHECK(kHasAutograd,
              "this build from an op list only infers, so no tensor can require grad");
  TAPER_CHECK(is_leaf(), "only a leaf can stop requiring grad, and ", *this,
              " was computed; use detach()");
  TAPER_CHECK(!on || autograd::is_differentiable(as_tensor(*this)),
              "only floating-point and complex tensors can require grad, got ", *this);
  tensor.requires_grad = on;
  tensor.base = nullptr;
  tensor.unseen_base.reset();
  if (autograd::History& history = history_of(tensor); !history.edge) {
    autograd::install_tracker();
    history.edge = {std::make_shared<LeafStep>(), 0};
    history.edge.step->outputs.emplace_back(as_tensor(*this)).owner = impl_;
  }
  return as_tensor(*this);
}

bool TensorBase::is_leaf() const {
  return !requires_grad() || (!impl_->base && impl_->history->is_leaf);
}

std::shared_ptr<autograd::Node> TensorBase::grad_fn() const {
  return is_leaf() ? nullptr : autograd::edge_of(as_tensor(*this)).step;
}

const Tensor& TensorBase::grad() const {
  static const Tensor none;
  return impl().history ? impl_->history->grad : none;
}

Tensor& TensorBase::mutable_grad() const { return history_of(impl()).grad; }

void TensorBase::retain_grad() const { output_for(*this, "retain_grad").owner = impl_; }

bool TensorBase::retains_grad() const {
  return !is_leaf() && output_for(*this, "retains_grad").owner.lock() == impl_;
}

void TensorBase::backward() const { backward(Tensor()); }

void TensorBase::backward(const Tensor& gradient, std::optional<bool> retain_graph,
                          bool create_graph, std::optional<TensorList> inputs) const {
  TAPER_CHECK(!inputs || !inputs->empty(), "backward: expected at least one input, got none");
  autograd::backward({as_tensor(*this)}, {gradient}, retain_graph, create_graph,
                     inputs.value_or(TensorList()).vec());
}

unsigned TensorBase::add_hook(std::function<Tensor(const Tensor&)> hook) const {
  std::vector<autograd::Hook>& hooks = output_for(*this, "register_hook").hooks;
  hooks.push_back(std::move(hook));
  return unsigned(hooks.size() - 1);
}

void TensorBase::remove_hook(unsigned position) const {
  std::vector<autograd::Hook>& hooks = output_for(*this, "remove_hook").hooks;
  TAPER_CHECK(position < hooks.size(), "no hook has the position ", position);
  hooks[position] = nullptr;
}

Tensor TensorBase::data() const {
  Tensor alias = tensor_data();
  alias.impl().route = Route::kData;
  return alias;
}

Tensor TensorBase::variable_data() const { return data(); }
Tensor TensorBase::tensor_data() const { return untracked_alias(as_tensor(*this)); }

void TensorBase::set_data(const TensorBase& other) const {
  TAPER_CHECK(!requires_grad() || autograd::is_differentiable(as_tensor(other)),
              "expected floating-point or complex data for a tensor that requires grad, got ",
              other);
  const NoGradGuard no_grad;
  take_elements(as_tensor(*this), as_tensor(other));
}

Tensor& TensorBase::detach_() const {
  TensorImpl& tensor = impl();
  if (!is_leaf() && tensor.history) *tensor.history = {.grad = grad()};
  tensor.requires_grad = false;
  tensor.base = nullptr;
  tensor.unseen_base.reset();
  return const_cast<Tensor&>(as_tensor(*this));
}

}  // namespace taper
