#include "autograd/node.h"

#include <atomic>
#include <utility>

#include "autograd/views.h"
#include "core/check.h"

namespace taper::autograd {
namespace {

constinit std::atomic<uint64_t> last_sequence{0};

// While one edge is being dropped, the steps that this frees in turn wait here.
constinit thread_local std::vector<std::shared_ptr<Step>>* waiting_steps = nullptr;

uint64_t sequence_of(const TensorImpl& tensor) {
  return tensor.requires_grad ? tensor.history->edge.step->sequence : 0;
}

}  // namespace

Edge& Edge::operator=(Edge other) noexcept {
  step.swap(other.step);
  output = other.output;
  return *this;
}

void Edge::free_step() noexcept {
  if (waiting_steps != nullptr) {
    waiting_steps->push_back(std::move(step));
    return;
  }
  std::vector<std::shared_ptr<Step>> waiting;
  waiting_steps = &waiting;
  step = nullptr;
  while (!waiting.empty()) {
    step = std::move(waiting.back());
    waiting.pop_back();
    step = nullptr;
  }
  waiting_steps = nullptr;
}

KeptTensor::KeptTensor(const Tensor& tensor) {
  if (!tensor.defined()) return;
  alias_ = untracked_alias(tensor);
  version_ = tensor._version();
}

Tensor KeptTensor::restore(const Step& user, Edge origin) const {
  if (version_ < 0) return {};
  TAPER_CHECK(alias_.defined(), "tried to backward through the graph a second time, but the first ",
              "pass freed what ", user.name(), " had saved; give that pass retain_graph=true");
  TAPER_CHECK(alias_._version() == version_, "a tensor that ", user.name(),
              " needs for its gradient has been modified by an inplace operation: ", alias_,
              "; use the op without the underscore, or clone the tensor first");
  if (!origin || !GradMode::is_enabled()) return alias_;
  Tensor tracked = untracked_alias(alias_);
  set_origin(tracked.impl(), std::move(origin));
  return tracked;
}

Step::Step(Inputs its_inputs)
    : sequence(last_sequence.fetch_add(1, std::memory_order_relaxed) + 1),
      inputs(std::move(its_inputs)) {}

void Step::release() {
  for (Input& input : inputs) input.kept.release();
  for (Output& output : outputs) output.kept.release();
}

History& history_of(TensorImpl& tensor) {
  if (!tensor.history) tensor.history = make_small<History>();
  return *tensor.history;
}

Edge edge_of(const Tensor& tensor) {
  if (!kHasAutograd || !tensor.requires_grad()) return {};
  TensorImpl& impl = tensor.impl();
  const bool base_has_changed = impl.base && impl.base->requires_grad &&
                                history_of(impl).base_sequence != sequence_of(*impl.base);
  if (base_has_changed) {
    set_origin(impl, view_edge(Tensor(impl.base), tensor, impl.base->geometry, impl.geometry));
  }
  return impl.history->edge;
}

Step::Inputs inputs_from(TensorList tensors) {
  Step::Inputs inputs;
  inputs.reserve(tensors.size());
  for (const Tensor& tensor : tensors) inputs.emplace_back(edge_of(tensor), tensor);
  return inputs;
}

void set_origin(TensorImpl& tensor, Edge edge) {
  History& history = history_of(tensor);
  if (history.edge && !history.is_leaf) {
    // What retain_grad asked for is the gradient of the newest values.
    std::weak_ptr<TensorImpl>& owner = history.edge.step->outputs[history.edge.output].owner;
    if (owner.lock().get() == &tensor) edge.step->outputs[edge.output].owner = std::move(owner);
  }
  history.edge = std::move(edge);
  history.is_leaf = false;
  history.base_sequence = tensor.base ? sequence_of(*tensor.base) : 0;
  tensor.requires_grad = true;
}

void check_overwritable(const Tensor& tensor) {
  const TensorImpl& root = tensor.impl().base ? *tensor.impl().base : tensor.impl();
  TAPER_CHECK(!root.requires_grad || !root.history->is_leaf, tensor.impl().base ? "a view of " : "",
              "a leaf Variable that requires grad is being used in an in-place operation: ", tensor,
              "; hold a NoGradGuard to update it");
  TAPER_CHECK(
      root.unseen_base.expired(), "a view that was created in no_grad mode, or returned by a ",
      "Function, is being modified inplace with grad mode enabled: ", tensor, "; clone it first");
}

void add_output(const std::shared_ptr<Step>& step, const Tensor& tensor) {
  step->outputs.emplace_back(tensor);
  if (!is_differentiable(tensor)) return;
  TensorImpl& impl = tensor.impl();
  Edge edge(step, step->outputs.size() - 1);
  // A base that has since got another storage is no longer changed.
  if (impl.base && impl.base->storage != impl.storage) impl.base = nullptr;
  if (!impl.base) return set_origin(impl, std::move(edge));
  set_origin(*impl.base, write_edge(Tensor(impl.base), tensor, std::move(edge)));
}

bool is_sole_owner(const Tensor& tensor) {
  const StoragePtr& storage = tensor.impl().storage;
  return tensor.use_count() == 1 && storage.use_count() == 1 && !storage->is_exposed() &&
         is_dense(tensor.sizes(), tensor.strides());
}

}  // namespace taper::autograd
