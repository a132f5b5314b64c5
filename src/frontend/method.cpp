// jit::Method: a call, from the caller's values to results that the caller owns.
#include "formats/script/reader.h"
#include "frontend/arguments.h"
#include "frontend/inputs.h"
#include "frontend/loaded_model.h"

namespace taper::jit {
namespace {

struct How {
  bool interprets = false;
  Profile* profile = nullptr;
};

// Copies the model's own tensors, which the caller or a later call could otherwise change. It gives
// nothing if there are none.
std::optional<IValue> with_weights_copied(const IValue& value, LoadedModel& model, int depth) {
  if (value.isTensor()) {
    const Tensor& tensor = value.toTensor();
    if (!tensor.defined() || !tensor.impl().storage->belongs_to_model()) return std::nullopt;
    const auto lock = model.executor->workspace().hold_weights();
    return tensor.clone();
  }
  TAPER_CHECK(depth < ivalue::kMostNesting, "a result is nested more than ", depth, " deep");
  const ArrayRef<IValue> parts = ivalue::parts_of(value).value_or(ArrayRef<IValue>());
  std::vector<IValue> changed;
  for (size_t i = 0; i < parts.size(); ++i) {
    std::optional<IValue> copy = with_weights_copied(parts[i], model, depth + 1);
    if (!copy) continue;
    if (changed.empty()) changed = parts.vec();
    changed[i] = std::move(*copy);
  }
  return changed.empty() ? std::nullopt
                         : std::optional(ivalue::with_parts(value, std::move(changed)));
}

std::vector<IValue> run(const Method::Impl& method, std::vector<IValue> inputs, How how) {
  plan::Executor& executor = *method.model->executor;
  const DefaultDeviceScope scope(method.model->device);
  std::vector<IValue> results = how.interprets
                                    ? executor.interpret(method.function, std::move(inputs))
                                    : executor.run(method.function, std::move(inputs), how.profile);
  for (IValue& result : results) {
    if (auto copy = with_weights_copied(result, *method.model, 0)) result = std::move(*copy);
  }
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
  fail(printable(error.what()));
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

IValue Method::operator()(const std::vector<IValue>& inputs, const Kwargs& keywords) const {
  return with_printable_errors([&] {
    const LoadedModel& model = *impl_->model;
    if (!model.exported) return run_scripted(*impl_, inputs, keywords, {});
    return model.exported->result.unflatten(
        run_exported(*impl_, frontend::flatten_arguments(model, inputs, keywords), {}));
  });
}

std::vector<IValue> Method::call_flat(const std::vector<IValue>& inputs, Profile* profile) const {
  return run_flat(*impl_, inputs, {.profile = profile});
}

std::vector<IValue> Method::interpret(const std::vector<IValue>& inputs) const {
  return run_flat(*impl_, inputs, {.interprets = true});
}

const std::string& Method::name() const { return impl_->name; }

MethodInfo Method::info() const {
  if (impl_->model->exported) return impl_->model->info;
  return formats::script::describe_method(impl_->function);
}

}  // namespace taper::jit
