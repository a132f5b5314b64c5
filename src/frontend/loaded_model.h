// What the modules and methods of one loaded file share.
#pragma once

#include "formats/model.h"
#include "plan/executor.h"

namespace taper::jit {

struct LoadedModel : formats::Model {
  explicit LoadedModel(formats::Model&& model) : formats::Model(std::move(model)) {}

  plan::Executor executor;
};

struct Method::Impl {
  std::shared_ptr<LoadedModel> model;
  IValue module;
  std::string name;
  const program::Function& function;
};

}  // namespace taper::jit
