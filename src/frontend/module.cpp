// jit::Module: a model from a file, run through the planner.
#include "taper/module.h"

#include "core/check.h"
#include "formats/model.h"
#include "frontend/inputs.h"
#include "plan/planner.h"

namespace taper {

ModelInfo inspect(const std::string& path) { return formats::describe_model(path); }

namespace jit {

struct Module::Impl {
  explicit Impl(formats::Model loaded)
      : model(std::move(loaded)), planner([this](const std::vector<IValue>& inputs) {
          return program::interpret(model.program, inputs);
        }) {}

  const formats::Model model;
  plan::Planner planner;
};

namespace {

Module::Impl& loaded(const std::shared_ptr<Module::Impl>& impl) {
  TAPER_CHECK(impl != nullptr, "this Module is empty; assign it the result of jit::load");
  return *impl;
}

template <class Run>
std::vector<IValue> call(const formats::Model& model, const std::vector<IValue>& inputs,
                         const Run& run) {
  const frontend::PreparedInputs prepared(model, inputs);
  try {
    std::vector<IValue> results = run(prepared.values());
    prepared.write_back();
    return results;
  } catch (const Error& error) {
    // An op may quote a string from the model's file.
    fail(printable(error.what()));
  }
}

}  // namespace

IValue Module::forward(const std::vector<IValue>& inputs) const {
  const formats::Model& model = loaded(impl_).model;
  return model.result.unflatten(forward_flat(frontend::flatten_arguments(model, inputs)));
}

std::vector<IValue> Module::forward_flat(const std::vector<IValue>& inputs,
                                         Profile* profile) const {
  Impl& impl = loaded(impl_);
  return call(impl.model, inputs,
              [&](const std::vector<IValue>& values) { return impl.planner.run(values, profile); });
}

std::vector<IValue> Module::interpret(const std::vector<IValue>& inputs) const {
  Impl& impl = loaded(impl_);
  return call(impl.model, inputs,
              [&](const std::vector<IValue>& values) { return impl.planner.run_directly(values); });
}

const ModelInfo& Module::info() const { return loaded(impl_).model.info; }

Module load(const std::string& path) {
  return Module(std::make_shared<Module::Impl>(formats::read_model(path)));
}

}  // namespace jit
}  // namespace taper
