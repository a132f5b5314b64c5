// Planned: a function of one tensor that runs only through plans.
#pragma once

#include <atomic>

#include "harness.h"
#include "plan/planner.h"

namespace taper::test {

class Planned {
 public:
  explicit Planned(const std::function<Tensor(const Tensor&)>& function)
      : planner_(
            [this, function](const std::vector<IValue>& inputs) {
              ++recordings_;
              return std::vector<IValue>{function(inputs[0].toTensor())};
            },
            workspace_) {}

  // Throws if there is no plan.
  Tensor operator()(const Tensor& input) {
    return planner_.try_run({input}, nullptr).value()[0].toTensor();
  }
  int recordings() const { return recordings_; }

 private:
  std::atomic<int> recordings_ = 0;
  plan::Workspace workspace_;
  plan::Planner planner_;
};

}  // namespace taper::test
