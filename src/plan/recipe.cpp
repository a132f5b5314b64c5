#include "plan/recipe.h"

#include "core/containers.h"

namespace taper::plan {

std::vector<IValue> follow(const std::vector<Recipe>& recipes, const InputValues& inputs,
                           const std::vector<Tensor>& tensors) {
  std::vector<IValue> values;
  values.reserve(recipes.size());
  for (const Recipe& recipe : recipes) {
    switch (recipe.kind) {
      case Recipe::kConstant: values.push_back(recipe.value); break;
      case Recipe::kInput: values.push_back(*inputs[recipe.index]); break;
      case Recipe::kTensor: values.emplace_back(tensors[recipe.index]); break;
      case Recipe::kAssembly:
        values.push_back(ivalue::with_parts(recipe.value, follow(recipe.parts, inputs, tensors)));
        break;
    }
  }
  return values;
}

}  // namespace taper::plan
