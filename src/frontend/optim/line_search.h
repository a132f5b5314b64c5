// Finding a step length that meets the strong Wolfe conditions: the loss falls enough, and its
// slope flattens enough. The search is PyTorch's, trial for trial.
#pragma once

#include <functional>

#include "taper/tensor.h"

namespace taper::optim {

// The loss at one length of step along a direction.
struct Trial {
  double length = 0;
  double loss = 0;
  double slope = 0;
  Tensor gradient;
};

// `start` has length 0. `reach` is the most that any element moves in a step of length 1.
Trial search_line(const std::function<Trial(double length)>& attempt, const Trial& start,
                  double first_length, double reach);

}  // namespace taper::optim
