// Optimizer: groups of parameters, the options of each group, and a state for each parameter.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "taper/tensor.h"

namespace taper::serialize {
class InputArchive;
class OutputArchive;
}  // namespace taper::serialize

namespace taper::optim {

// What an optimizer remembers about one parameter. Each method throws unless it is overridden.
class TAPER_API OptimizerParamState {
 public:
  virtual ~OptimizerParamState() = default;
  virtual std::unique_ptr<OptimizerParamState> clone() const;
  virtual void serialize(taper::serialize::InputArchive& archive);
  virtual void serialize(taper::serialize::OutputArchive& archive) const;
};

// Each public method throws unless it is overridden.
class TAPER_API OptimizerOptions {
 public:
  virtual ~OptimizerOptions() = default;
  virtual std::unique_ptr<OptimizerOptions> clone() const;
  virtual void serialize(taper::serialize::InputArchive& archive);
  virtual void serialize(taper::serialize::OutputArchive& archive) const;
  virtual double get_lr() const;
  virtual void set_lr(double lr);

 private:
  friend class Optimizer;
  // Copies to `inherited` the options that differ from those of a new object. As in libtorch, only
  // the built-in optimizers' options do.
  virtual void override_in(OptimizerOptions& /*inherited*/) const {}
};

template <class Derived>
class OptimizerCloneableParamState : public OptimizerParamState {
  std::unique_ptr<OptimizerParamState> clone() const override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
};

template <class Derived>
class OptimizerCloneableOptions : public OptimizerOptions {
  std::unique_ptr<OptimizerOptions> clone() const override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
};

class TAPER_API OptimizerParamGroup {
 public:
  OptimizerParamGroup(std::vector<Tensor> params);
  OptimizerParamGroup(std::vector<Tensor> params, std::unique_ptr<OptimizerOptions> options);
  // The copy shares the parameters, and has options of its own.
  OptimizerParamGroup(const OptimizerParamGroup& other);
  OptimizerParamGroup(OptimizerParamGroup&& other) noexcept;
  OptimizerParamGroup& operator=(OptimizerParamGroup&& other) noexcept;
  ~OptimizerParamGroup();

  std::vector<Tensor>& params() { return params_; }
  const std::vector<Tensor>& params() const { return params_; }
  bool has_options() const;
  OptimizerOptions& options();
  const OptimizerOptions& options() const;
  void set_options(std::unique_ptr<OptimizerOptions> options);

 protected:
  std::vector<Tensor> params_;
  std::unique_ptr<OptimizerOptions> options_;
};

class TAPER_API Optimizer {
 public:
  // Computes the loss and its gradients again.
  using LossClosure = std::function<Tensor()>;
  // A parameter's key is its `unsafeGetTensorImpl()`.
  using States = std::unordered_map<void*, std::unique_ptr<OptimizerParamState>>;

  explicit Optimizer(const std::vector<OptimizerParamGroup>& param_groups,
                     std::unique_ptr<OptimizerOptions> defaults);
  explicit Optimizer(std::vector<Tensor> parameters, std::unique_ptr<OptimizerOptions> defaults);
  Optimizer(Optimizer&& other) noexcept;
  Optimizer& operator=(Optimizer&& other) noexcept;
  virtual ~Optimizer();

  // Updates the parameters that have a gradient. Gives the closure's loss, if there is a closure.
  virtual Tensor step(LossClosure closure = nullptr) = 0;
  void zero_grad(bool set_to_none = true);

  // An option that the group leaves at its usual value is taken from `defaults()`.
  void add_param_group(const OptimizerParamGroup& param_group);
  std::vector<OptimizerParamGroup>& param_groups() noexcept { return param_groups_; }
  const std::vector<OptimizerParamGroup>& param_groups() const noexcept { return param_groups_; }
  OptimizerOptions& defaults() noexcept;
  const OptimizerOptions& defaults() const noexcept;
  States& state() noexcept { return state_; }
  const States& state() const noexcept { return state_; }

  // These concern the first group.
  void add_parameters(const std::vector<Tensor>& parameters);
  std::vector<Tensor>& parameters();
  const std::vector<Tensor>& parameters() const;
  // The number of parameters in all groups.
  size_t size() const noexcept;

  // These do nothing unless they are overridden; see optim/serialize.h.
  virtual void save(taper::serialize::OutputArchive& archive) const;
  virtual void load(taper::serialize::InputArchive& archive);

  // For taper's own use. It expires when the optimizer is destroyed or moved.
  std::weak_ptr<void> presence();

 protected:
  std::vector<OptimizerParamGroup> param_groups_;
  States state_;
  std::unique_ptr<OptimizerOptions> defaults_;

 private:
  std::shared_ptr<void> presence_;
};

inline taper::serialize::OutputArchive& operator<<(taper::serialize::OutputArchive& archive,
                                                   const Optimizer& optimizer) {
  optimizer.save(archive);
  return archive;
}

inline taper::serialize::InputArchive& operator>>(taper::serialize::InputArchive& archive,
                                                  Optimizer& optimizer) {
  optimizer.load(archive);
  return archive;
}

}  // namespace taper::optim
