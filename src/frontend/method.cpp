// jit::Method: a call, from the caller's values to results that the caller owns.
#include "formats/script/reader.h"
#include "frontend/arguments.h"
#include "frontend/inputs.h"
#include "frontend/loaded_model.h"
#include "ops/geometry.h"

namespace taper::jit {
namespace {

struct How {
  Pace pace = Pace::kPlanned;
  Profile* profile = nullptr;
};

// Copies the model's own tensors, which the caller or a later call could otherwise change. It gives
// nothing if there are none.
ivalue::Replacement with_weights_copied(const IValue& value, LoadedModel& model) {
  return ivalue::with_leaves_replaced(value, [&](const IValue& leaf) -> ivalue::Replacement {
    if (!leaf.isTensor()) return {};
    const Tensor& tensor = leaf.toTensor();
    if (!tensor.defined() || !tensor.impl().storage->belongs_to_model()) return {};
    const auto lock = model.executor->workspace().hold_weights();
    return tensor.clone();
  });
}

// Brings the inputs to the model's device. Only a 0-d tensor on the CPU may be elsewhere, as in
// PyTorch, and a copy then stands in for it.
class PlacedInputs {
 public:
  PlacedInputs(const Method::Impl& method, std::vector<IValue>& inputs) {
    if constexpr (!kHasAccelerators) return;
    const LoadedModel& model = *method.model;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].isTensor() && !is_elsewhere(inputs[i], model.device)) continue;
      const auto place = [&](const IValue& leaf) -> ivalue::Replacement {
        if (!is_elsewhere(leaf, model.device)) return {};
        return stand_in(
            leaf.toTensor(), model.device,
            model.exported ? model.info.inputs[i].name : method.function.parameters[i].name);
      };
      if (auto placed = ivalue::with_leaves_replaced(inputs[i], place))
        inputs[i] = std::move(*placed);
    }
  }

  void write_back() const {
    for (const auto& [original, copy, writes] : stand_ins_) {
      if (copy.impl().storage->writes() != writes) original.copy_(copy);
    }
  }

 private:
  struct StandIn {
    Tensor original;
    Tensor copy;
    uint64_t writes;  // of the copy, when it was made
  };

  Tensor stand_in(const Tensor& tensor, Device device, const std::string& name) {
    TAPER_CHECK(goes_with_any_device(tensor), "input \"", name, "\": expected a tensor on ", device,
                ", where the model is, got one on ", tensor.device(), "; move it with to(\"",
                device, "\")");
    Tensor copy = tensor.to(device);
    stand_ins_.push_back({tensor, copy, copy.impl().storage->writes()});
    return copy;
  }

  std::vector<StandIn> stand_ins_;
};

std::vector<IValue> execute(const Method::Impl& method, std::vector<IValue> inputs, How how) {
  plan::Executor& executor = *method.model->executor;
  std::vector<IValue> results = how.pace == Pace::kInterpreted
                                    ? executor.interpret(method.function, std::move(inputs))
                                    : executor.run(method.function, std::move(inputs), how.profile);
  for (IValue& result : results) {
    if (auto copy = with_weights_copied(result, *method.model)) result = std::move(*copy);
  }
  return results;
}

std::vector<IValue> run(const Method::Impl& method, std::vector<IValue> inputs, How how) {
  const PlacedInputs placed(method, inputs);
  const DefaultDeviceScope scope(method.model->device);
  std::vector<IValue> results;
  if (kHasAutograd && GradMode::is_enabled()) {
    const auto at_pace = [&](const std::vector<IValue>& values, Pace pace) {
      return execute(method, values, {pace, how.profile});
    };
    results = run_with_gradients(method, inputs, how.pace, at_pace);
  } else {
    // Unlike NoGradGuard, this keeps the program from turning recording on.
    const InferenceMode no_recording;
    results = execute(method, std::move(inputs), how);
  }
  placed.write_back();
  return results;
}

std::vector<IValue> run_exported(const Method::Impl& method, const std::vector<IValue>& inputs,
                                 How how) {
  const frontend::PreparedInputs prepared(*method.model, inputs);
  std::vector<IValue> results = run(method, prepared.values(), how);
  prepared.write_back();
  return results;
}

IValue run_scripted(const Method::Impl& method, const std::vector<IValue>& inputs,
                    const Kwargs& keywords, How how) {
  return std::move(
      run(method, frontend::bind_arguments(method.function, method.module, inputs, keywords), how)
          .front());
}

void append_leaves(const IValue& value, std::vector<IValue>& leaves) {
  const auto parts = ivalue::parts_of(value);
  if (!parts) return leaves.push_back(value);
  const size_t step = value.isGenericDict() ? 2 : 1;
  for (size_t i = step - 1; i < parts->size(); i += step) append_leaves((*parts)[i], leaves);
}

// A message may quote a string from the model's file.
template <class Call>
auto with_printable_errors(const Call& call) try {
  return call();
} catch (const Error& error) {
  error.rethrow_with(printable(error.what()));
  __builtin_unreachable();  // g++ ignores [[noreturn]] on a virtual call
}

std::vector<IValue> run_flat(const Method::Impl& method, const std::vector<IValue>& inputs,
                             How how) {
  return with_printable_errors([&] {
    if (method.model->exported) return run_exported(method, inputs, how);
    std::vector<IValue> leaves;
    append_leaves(run_scripted(method, frontend::nest_arguments(method.function, inputs), {}, how),
                  leaves);
    return leaves;
  });
}

}  // namespace

IValue Method::Impl::call(const std::vector<IValue>& inputs, const Kwargs& keywords) const {
  return with_printable_errors([&] {
    if (!model->exported) return run_scripted(*this, inputs, keywords, {});
    return model->exported->result.unflatten(
        run_exported(*this, frontend::flatten_arguments(*model, inputs, keywords), {}));
  });
}

IValue Method::operator()(const std::vector<IValue>& inputs, const Kwargs& keywords) const {
  return impl_->call(inputs, keywords);
}

std::vector<IValue> Method::call_flat(const std::vector<IValue>& inputs, Profile* profile) const {
  return run_flat(*impl_, inputs, {.profile = profile});
}

std::vector<IValue> Method::interpret(const std::vector<IValue>& inputs) const {
  return run_flat(*impl_, inputs, {.pace = Pace::kInterpreted});
}

const std::string& Method::name() const { return impl_->name; }

MethodInfo Method::info() const {
  if (impl_->model->exported) return impl_->model->info;
  return formats::script::describe_method(impl_->function);
}

}  // namespace taper::jit
