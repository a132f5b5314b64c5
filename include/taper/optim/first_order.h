// The optimizers that update each element from its own gradient.
#pragma once

#include <tuple>

#include "taper/nn/arg.h"
#include "taper/optim/record.h"

namespace taper::optim {

struct TAPER_API SGDOptions : detail::BuiltInOptions<SGDOptions> {
  SGDOptions(double lr);
  TORCH_ARG(double, lr);
  TORCH_ARG(double, momentum) = 0;
  TORCH_ARG(double, dampening) = 0;
  TORCH_ARG(double, weight_decay) = 0;
  TORCH_ARG(bool, nesterov) = false;
  detail::Fields fields() override;
};

struct TAPER_API SGDParamState : detail::BuiltInState<SGDParamState> {
  TORCH_ARG(Tensor, momentum_buffer);
  detail::Fields fields() override;
};

class TAPER_API SGD : public Optimizer {
 public:
  explicit SGD(const std::vector<OptimizerParamGroup>& param_groups, const SGDOptions& defaults);
  explicit SGD(std::vector<Tensor> params, const SGDOptions& defaults);

  Tensor step(LossClosure closure = nullptr) override;
  void save(taper::serialize::OutputArchive& archive) const override;
  void load(taper::serialize::InputArchive& archive) override;
};

struct TAPER_API AdamOptions : detail::BuiltInOptions<AdamOptions> {
  using betas_t = std::tuple<double, double>;
  AdamOptions(double lr = 1e-3);
  TORCH_ARG(double, lr);
  TORCH_ARG(betas_t, betas) = { 0.9, 0.999 };
  TORCH_ARG(double, eps) = 1e-8;
  TORCH_ARG(double, weight_decay) = 0;
  TORCH_ARG(bool, amsgrad) = false;
  detail::Fields fields() override;
};

struct TAPER_API AdamParamState : detail::BuiltInState<AdamParamState> {
  TORCH_ARG(int64_t, step) = 0;
  TORCH_ARG(Tensor, exp_avg);
  TORCH_ARG(Tensor, exp_avg_sq);
  TORCH_ARG(Tensor, max_exp_avg_sq);
  detail::Fields fields() override;
};

class TAPER_API Adam : public Optimizer {
 public:
  explicit Adam(const std::vector<OptimizerParamGroup>& param_groups,
                const AdamOptions& defaults = {});
  explicit Adam(std::vector<Tensor> params, const AdamOptions& defaults = {});

  Tensor step(LossClosure closure = nullptr) override;
  void save(taper::serialize::OutputArchive& archive) const override;
  void load(taper::serialize::InputArchive& archive) override;
};

struct TAPER_API AdamWOptions : detail::BuiltInOptions<AdamWOptions> {
  using betas_t = std::tuple<double, double>;
  AdamWOptions(double lr = 1e-3);
  TORCH_ARG(double, lr);
  TORCH_ARG(betas_t, betas) = { 0.9, 0.999 };
  TORCH_ARG(double, eps) = 1e-8;
  TORCH_ARG(double, weight_decay) = 1e-2;
  TORCH_ARG(bool, amsgrad) = false;
  detail::Fields fields() override;
};

struct TAPER_API AdamWParamState : detail::BuiltInState<AdamWParamState> {
  TORCH_ARG(int64_t, step) = 0;
  TORCH_ARG(Tensor, exp_avg);
  TORCH_ARG(Tensor, exp_avg_sq);
  TORCH_ARG(Tensor, max_exp_avg_sq);
  detail::Fields fields() override;
};

// Adam, with a weight decay that shrinks the parameter and stays out of the averages.
class TAPER_API AdamW : public Optimizer {
 public:
  explicit AdamW(const std::vector<OptimizerParamGroup>& param_groups,
                 const AdamWOptions& defaults = {});
  explicit AdamW(std::vector<Tensor> params, const AdamWOptions& defaults = {});

  Tensor step(LossClosure closure = nullptr) override;
  void save(taper::serialize::OutputArchive& archive) const override;
  void load(taper::serialize::InputArchive& archive) override;
};

struct TAPER_API RMSpropOptions : detail::BuiltInOptions<RMSpropOptions> {
  RMSpropOptions(double lr = 1e-2);
  TORCH_ARG(double, lr);
  TORCH_ARG(double, alpha) = 0.99;
  TORCH_ARG(double, eps) = 1e-8;
  TORCH_ARG(double, weight_decay) = 0;
  TORCH_ARG(double, momentum) = 0;
  TORCH_ARG(bool, centered) = false;
  detail::Fields fields() override;
};

struct TAPER_API RMSpropParamState : detail::BuiltInState<RMSpropParamState> {
  TORCH_ARG(int64_t, step) = 0;
  TORCH_ARG(Tensor, square_avg);
  TORCH_ARG(Tensor, momentum_buffer);
  TORCH_ARG(Tensor, grad_avg);
  detail::Fields fields() override;
};

class TAPER_API RMSprop : public Optimizer {
 public:
  explicit RMSprop(const std::vector<OptimizerParamGroup>& param_groups,
                   const RMSpropOptions& defaults = {});
  explicit RMSprop(std::vector<Tensor> params, const RMSpropOptions& defaults = {});

  Tensor step(LossClosure closure = nullptr) override;
  void save(taper::serialize::OutputArchive& archive) const override;
  void load(taper::serialize::InputArchive& archive) override;
};

struct TAPER_API AdagradOptions : detail::BuiltInOptions<AdagradOptions> {
  AdagradOptions(double lr = 1e-2);
  TORCH_ARG(double, lr);
  TORCH_ARG(double, lr_decay) = 0;
  TORCH_ARG(double, weight_decay) = 0;
  TORCH_ARG(double, initial_accumulator_value) = 0;
  TORCH_ARG(double, eps) = 1e-10;
  detail::Fields fields() override;
};

struct TAPER_API AdagradParamState : detail::BuiltInState<AdagradParamState> {
  TORCH_ARG(Tensor, sum);
  TORCH_ARG(int64_t, step) = 0;
  detail::Fields fields() override;
};

class TAPER_API Adagrad : public Optimizer {
 public:
  explicit Adagrad(const std::vector<OptimizerParamGroup>& param_groups,
                   const AdagradOptions& defaults = {});
  explicit Adagrad(std::vector<Tensor> params, const AdagradOptions& defaults = {});

  Tensor step(LossClosure closure = nullptr) override;
  void save(taper::serialize::OutputArchive& archive) const override;
  void load(taper::serialize::InputArchive& archive) override;
};

}  // namespace taper::optim
