#include "plan/planner.h"

namespace taper::plan {

struct Planner::State {
  Function function;
};

Planner::Planner(Function function) : state_(new State{std::move(function)}) {}
Planner::~Planner() = default;

std::vector<IValue> Planner::run(const std::vector<IValue>& inputs, Profile* /*profile*/) {
  return run_directly(inputs);
}

std::vector<IValue> Planner::run_directly(const std::vector<IValue>& inputs) {
  return state_->function(inputs);
}

}  // namespace taper::plan
