// L-BFGS, which estimates the loss's curvature from its latest steps.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "taper/nn/arg.h"
#include "taper/optim/record.h"

namespace taper::optim {

struct TAPER_API LBFGSOptions : detail::BuiltInOptions<LBFGSOptions> {
  LBFGSOptions(double lr = 1);
  TORCH_ARG(double, lr);
  TORCH_ARG(int64_t, max_iter) = 20;
  // Calls of the closure in one step. The default is a quarter more than `max_iter`.
  TORCH_ARG(std::optional<int64_t>, max_eval);
  TORCH_ARG(double, tolerance_grad) = 1e-7;
  TORCH_ARG(double, tolerance_change) = 1e-9;
  TORCH_ARG(int64_t, history_size) = 100;
  // "strong_wolfe", or none for steps of a fixed length.
  TORCH_ARG(std::optional<std::string>, line_search_fn);
  detail::Fields fields() override;
};

// The state of all the parameters, taken as one vector. It is kept under the first one's key.
struct TAPER_API LBFGSParamState : detail::BuiltInState<LBFGSParamState> {
  TORCH_ARG(int64_t, func_evals) = 0;
  TORCH_ARG(int64_t, n_iter) = 0;
  TORCH_ARG(double, t) = 0;  // the last step was t * d
  TORCH_ARG(double, prev_loss) = 0;
  TORCH_ARG(Tensor, d);
  TORCH_ARG(Tensor, H_diag);  // the scale of the first guess at the inverse Hessian
  TORCH_ARG(Tensor, prev_flat_grad);
  TORCH_ARG(std::deque<Tensor>, old_dirs);  // how each step changed the gradient
  TORCH_ARG(std::deque<Tensor>, old_stps);
  TORCH_ARG(std::deque<Tensor>, ro);                  // 1 / dot(old_dirs[i], old_stps[i])
  TORCH_ARG(std::optional<std::vector<Tensor>>, al);  // libtorch's scratch space, unused here
  detail::Fields fields() override;
};

// It takes one group of parameters.
class TAPER_API LBFGS : public Optimizer {
 public:
  explicit LBFGS(const std::vector<OptimizerParamGroup>& param_groups,
                 const LBFGSOptions& defaults = {});
  explicit LBFGS(std::vector<Tensor> params, const LBFGSOptions& defaults = {});

  // Takes up to `max_iter` steps, and gives the loss from before the first.
  Tensor step(LossClosure closure) override;
  void save(taper::serialize::OutputArchive& archive) const override;
  void load(taper::serialize::InputArchive& archive) override;
};

}  // namespace taper::optim
