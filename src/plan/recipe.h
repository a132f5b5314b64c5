// Recipe: how one result of a recorded function is put together again in each call.
#pragma once

#include <vector>

#include "plan/guard.h"

namespace taper::plan {

struct Recipe {
  enum Kind : uint8_t {
    kConstant,  // `value`
    kInput,     // the input value number `index`
    kTensor,    // the plan's result number `index`
    kAssembly,  // a container like `value`, of `parts`
  };

  Kind kind = kConstant;
  size_t index = 0;
  IValue value;
  std::vector<Recipe> parts;
};

std::vector<IValue> follow(const std::vector<Recipe>& recipes, const InputValues& inputs,
                           const std::vector<Tensor>& tensors);

}  // namespace taper::plan
