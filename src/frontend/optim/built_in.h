// What the built-in optimizers all check and fetch.
#pragma once

#include <initializer_list>
#include <memory>
#include <utility>

#include "taper/optim/optimizer.h"

namespace taper::optim {

// Takes options, each with its name.
void check_not_negative(std::initializer_list<std::pair<const char*, double>> options);

// Calls the closure with gradients on, whatever the caller's mode.
Tensor evaluate(const Optimizer::LossClosure& closure);

[[noreturn]] void fail_foreign(const char* what);

template <class Options>
Options& options_of(OptimizerParamGroup& group) {
  auto* options = dynamic_cast<Options*>(&group.options());
  if (options == nullptr) fail_foreign("options");
  return *options;
}

// Makes the state if the parameter has none.
template <class State>
State& state_of(Optimizer& optimizer, const Tensor& parameter) {
  std::unique_ptr<OptimizerParamState>& slot = optimizer.state()[parameter.unsafeGetTensorImpl()];
  if (!slot) slot = std::make_unique<State>();
  auto* state = dynamic_cast<State*>(slot.get());
  if (state == nullptr) fail_foreign("state");
  return *state;
}

}  // namespace taper::optim
