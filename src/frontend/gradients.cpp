#include "frontend/gradients.h"

#include <algorithm>

#include "autograd/node.h"
#include "frontend/loaded_model.h"
#include "frontend/value_copier.h"
#include "program/interpreter.h"
#include "program/trial.h"

namespace taper::jit {

// Values with containers of their own, which later changes do not reach.
struct Snapshot {
  explicit Snapshot(ArrayRef<IValue> originals) {
    ValueCopier copier([&](const IValue& original, IValue copy) {
      if (original.isTensor()) tensors.push_back(original.toTensor());
      if (original.isList()) watch(original, original.list_data().changes);
      if (original.isGenericDict()) watch(original, original.dict_data().changes);
      if (original.isObject()) watch(original, original.toObject()->changes);
      return copy;
    });
    values = copier.copy_all(originals);
  }

  void watch(const IValue& container, ArrayRef<ivalue::Changes> changes) {
    containers.emplace(ivalue::identity_of(container), container);
    for (const ivalue::Changes& each : changes) counts.emplace_back(&each.count, each.count);
  }

  bool is_stale() const {
    return std::ranges::any_of(counts, [](auto count) { return *count.first != count.second; });
  }

  // Whether the originals hold this container or storage.
  bool holds(const void* address) const {
    return containers.contains(address) || std::ranges::any_of(tensors, [&](const Tensor& tensor) {
             return tensor.impl().storage.get() == address;
           });
  }

  bool requires_grad() const { return std::ranges::any_of(tensors, &Tensor::requires_grad); }

  std::vector<IValue> values;
  std::vector<Tensor> tensors;
  std::map<const void*, IValue> containers;  // the originals
  std::vector<std::pair<const uint64_t*, uint64_t>> counts;
};

namespace {

using autograd::Step;
using Replace = std::function<Tensor(const Tensor&)>;

std::pair<const void*, const void*> key_of(const Method::Impl& method) {
  return {ivalue::identity_of(method.module), &method.function};
}

void replace_tensors(std::vector<IValue>& results, const Replace& replace) {
  const auto of_leaf = [&](const IValue& leaf) -> ivalue::Replacement {
    if (!leaf.isTensor() || !autograd::is_differentiable(leaf.toTensor())) return {};
    return replace(leaf.toTensor());
  };
  for (IValue& result : results) {
    if (auto replaced = ivalue::with_leaves_replaced(result, of_leaf))
      result = std::move(*replaced);
  }
}

// A backward pass reads them outside any call, so no plan may pack them in place.
void keep_originals(const LoadedModel& model, const Snapshot& state) {
  const auto lock = model.executor->workspace().hold_weights();
  for (const Tensor& tensor : state.tensors) tensor.impl().storage->keep_original();
}

// Stands for a whole call. Its inputs are the tensors of the arguments, then those of the module.
class PlannedCall final : public Step {
 public:
  PlannedCall(const Method::Impl& method, const Snapshot& arguments,
              std::shared_ptr<const Snapshot> state)
      : Step(kept_inputs(arguments, *state)),
        model_(method.model),
        program_(method.model->lasting_program),
        function_(method.function),
        device_(method.model->device),
        takes_module_(!method.model->exported),
        state_(std::move(state)) {
    // An argument may later get this step into its history, so the step must not hold it.
    ValueCopier copier([&](const IValue& original, IValue copy) -> IValue {
      if (!original.isTensor()) return copy;
      return placeholders_.emplace_back(untracked_alias(original.toTensor()));
    });
    arguments_ = copier.copy_all(arguments.values);
    for (const Snapshot* snapshot : {&arguments, state_.get()}) {
      for (const Tensor& tensor : snapshot->tensors) {
        if (!tensor.defined()) continue;
        const StoragePtr& storage = tensor.impl().storage;
        data_versions_.emplace_back(storage, storage->version(Route::kData));
      }
    }
  }

  std::string name() const override { return "the call of a loaded model"; }

  void derive(Backward& pass) override {
    const bool creates_graph = GradMode::is_enabled();
    if (const std::shared_ptr<LoadedModel> model = model_.lock()) model->calls.note_backward();
    TAPER_CHECK(
        !was_written_through_data(),
        "a tensor of the model or an argument changed between the call and its first backward ",
        "pass; call the model again, since it records from now on");
    std::vector<Tensor> stand_ins;
    std::vector<Tensor> wanted;
    for (size_t i = 0; i < inputs.size(); ++i) {
      stand_ins.push_back(stand_in(pass.input(i), pass.wants(i)));
      if (pass.wants(i)) wanted.push_back(stand_ins.back());
    }
    const std::vector<Tensor> results = replay(stand_ins);
    std::vector<Tensor> roots;
    std::vector<Tensor> gradients;
    for (size_t i = 0; i < results.size(); ++i) {
      if (!results[i].requires_grad() || !pass.gradient(i).defined()) continue;
      roots.push_back(results[i]);
      gradients.push_back(pass.gradient(i));
    }
    if (roots.empty()) return;
    std::vector<Tensor> found = autograd::grad(roots, wanted, gradients, std::nullopt,
                                               creates_graph, /*allow_unused=*/true);
    for (size_t i = 0, next = 0; i < inputs.size(); ++i) {
      if (pass.wants(i) && found[next++].defined()) pass.give(i, std::move(found[next - 1]));
    }
  }

  void release() override {
    Step::release();
    state_ = nullptr;
    arguments_.clear();
    placeholders_.clear();
    data_versions_.clear();
  }

 private:
  static Inputs kept_inputs(const Snapshot& arguments, const Snapshot& state) {
    Inputs kept;
    kept.reserve(arguments.tensors.size() + state.tensors.size());
    for (const Snapshot* snapshot : {&arguments, &state}) {
      for (const Tensor& tensor : snapshot->tensors) {
        // The caller may refill or free a buffer of its own, unnoticed.
        const bool may_change =
            snapshot == &arguments && tensor.defined() && tensor.impl().storage->is_exposed();
        kept.emplace_back(autograd::edge_of(tensor), tensor).kept =
            autograd::KeptTensor(may_change ? tensor.detach().clone() : tensor);
      }
    }
    return kept;
  }

  // A kept tensor overlooks writes through `data()`, but a replay would give another result.
  bool was_written_through_data() const {
    return std::ranges::any_of(data_versions_, [](const auto& entry) {
      return entry.first->version(Route::kData) != entry.second;
    });
  }

  // Each has a step of its own, at which the inner pass stops. Otherwise it would run the tensor's
  // hooks, and count twice what reaches a weight through an argument.
  static Tensor stand_in(const Tensor& kept, bool is_wanted) {
    if (GradMode::is_enabled()) return make_view(kept, kept.impl().geometry);
    return untracked_alias(kept).set_requires_grad(is_wanted);
  }

  // The differentiable results, with recording.
  std::vector<Tensor> replay(const std::vector<Tensor>& stand_ins) const {
    if (const std::shared_ptr<LoadedModel> model = model_.lock()) keep_originals(*model, *state_);
    std::map<const void*, Tensor> by_identity;
    for (const std::vector<Tensor>* tensors : {&placeholders_, &state_->tensors}) {
      for (const Tensor& tensor : *tensors)
        by_identity.emplace(&tensor.impl(), stand_ins[by_identity.size()]);
    }
    ValueCopier copier([&](const IValue& original, IValue copy) -> IValue {
      const auto found = by_identity.find(ivalue::identity_of(original));
      return found == by_identity.end() ? std::move(copy) : found->second;
    });
    // An exported program has its weights among its constants.
    program::Function function = function_;
    function.constants = copier.copy_all(function.constants);
    std::vector<IValue> values = copier.copy_all(arguments_);
    if (takes_module_) values.insert(values.begin(), copier.copy(state_->values[0]));

    const DefaultDeviceScope scope(device_);
    const InferenceMode records(false);
    std::vector<IValue> results = interpret(function, std::move(values));
    std::vector<Tensor> tensors;
    replace_tensors(results, [&](const Tensor& result) { return tensors.emplace_back(result); });
    TAPER_CHECK(tensors.size() == outputs.size(), "the model gives ", outputs.size(),
                " results without recording and ", tensors.size(),
                " with it; call it again, since it records from now on");
    return tensors;
  }

  std::vector<IValue> interpret(const program::Function& function,
                                std::vector<IValue> values) const {
    const std::shared_ptr<LoadedModel> model = model_.lock();
    return model ? model->executor->interpret(function, std::move(values))
                 : program::Interpreter().call(function, std::move(values));
  }

  // The model may come to hold a result, so the step must not hold the model.
  std::weak_ptr<LoadedModel> model_;
  std::shared_ptr<const program::Program> program_;
  const program::Function& function_;
  Device device_;
  bool takes_module_;
  std::shared_ptr<const Snapshot> state_;
  std::vector<IValue> arguments_;
  std::vector<Tensor> placeholders_;  // the tensors of those
  std::vector<std::pair<StoragePtr, uint64_t>> data_versions_;
};

// Nothing, if the call would have had an effect.
std::optional<std::vector<IValue>> try_plan(const std::vector<IValue>& inputs,
                                            const Snapshot& arguments, const Snapshot& state,
                                            const RunMethod& run) try {
  const InferenceMode no_recording;
  const program::Trial trial(
      [&](const void* address) { return arguments.holds(address) || state.holds(address); });
  return run(inputs, Pace::kPlanned);
} catch (const program::Trial::Effect&) {
  return std::nullopt;
}

void attach(const std::shared_ptr<Step>& step, const Snapshot& arguments,
            std::vector<IValue>& results) {
  replace_tensors(results, [&](const Tensor& result) {
    Tensor own = untracked_alias(result);
    autograd::add_output(step, own);
    const auto is_result = [&](const Tensor& argument) { return argument.is_same(result); };
    return result.impl().is_number || std::ranges::any_of(arguments.tensors, is_result) ? result
                                                                                        : own;
  });
}

}  // namespace

std::shared_ptr<const Snapshot> CallHistory::snapshot_of(const IValue& module) {
  const std::lock_guard lock(mutex_);
  // Each holds its module, and a program may call a new copy each time.
  constexpr size_t kMostModules = 64;
  if (snapshots_.size() > kMostModules) {
    snapshots_.clear();
    with_effects_.clear();
  }
  std::shared_ptr<const Snapshot>& snapshot = snapshots_[ivalue::identity_of(module)];
  if (!snapshot || snapshot->is_stale()) snapshot = std::make_shared<Snapshot>(module);
  return snapshot;
}

bool CallHistory::asks_for_recording(const Method::Impl& method) {
  const std::lock_guard lock(mutex_);
  return has_seen_backward_ || with_effects_.contains(key_of(method));
}

void CallHistory::note_effect(const Method::Impl& method) {
  const std::lock_guard lock(mutex_);
  with_effects_.insert(key_of(method));
}

void CallHistory::forget_effects() {
  const std::lock_guard lock(mutex_);
  with_effects_.clear();
}

std::vector<IValue> run_with_gradients(const Method::Impl& method,
                                       const std::vector<IValue>& inputs, Pace pace,
                                       const RunMethod& run) {
  LoadedModel& model = *method.model;
  const std::shared_ptr<const Snapshot> state = model.calls.snapshot_of(method.module);
  const Snapshot arguments(ArrayRef<IValue>(inputs).slice(model.exported ? 0 : 1));
  if (!state->requires_grad() && !arguments.requires_grad()) {
    const InferenceMode no_recording;
    return run(inputs, pace);
  }
  if (pace == Pace::kPlanned && !model.calls.asks_for_recording(method)) {
    if (std::optional<std::vector<IValue>> results = try_plan(inputs, arguments, *state, run)) {
      attach(std::make_shared<PlannedCall>(method, arguments, state), arguments, *results);
      return std::move(*results);
    }
    model.calls.note_effect(method);
  }
  keep_originals(model, *state);
  // A program may turn recording off, and then throw.
  const InferenceMode records(false);
  return run(inputs, Pace::kInterpreted);
}

}  // namespace taper::jit
