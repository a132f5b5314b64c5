// Planner: runs a function of tensors through plans, one for each signature of its inputs.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "taper/ivalue.h"
#include "taper/profile.h"

namespace taper::plan {

// A function that does all its work by calling ops. Tensors that it uses and that are not among its
// arguments are the model's weights, or its state if it writes to them.
using Function = std::function<std::vector<IValue>(const std::vector<IValue>&)>;

// Any number of threads may use one planner at once.
class Planner {
 public:
  explicit Planner(Function function);
  ~Planner();
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;

  // Gives what the function would. One that needs a tensor's values to go on is called directly.
  std::vector<IValue> run(const std::vector<IValue>& inputs, Profile* profile = nullptr);

  // Calls the function, while no plan is packing the weights that it reads.
  std::vector<IValue> run_directly(const std::vector<IValue>& inputs);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace taper::plan
