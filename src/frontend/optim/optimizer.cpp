// Optimizer and its groups, and the schedulers that change their learning rates.
#include "taper/optim/optimizer.h"

#include <cmath>
#include <cstdio>
#include <limits>

#include "core/check.h"
#include "frontend/optim/built_in.h"
#include "taper/grad_mode.h"
#include "taper/optim/schedulers.h"

namespace taper::optim {
namespace {

[[noreturn]] void fail_not_overridden(const char* method, const char* base) {
  fail("expected this optimizer's subclass of ", base, " to override ", method);
}

[[noreturn]] void fail_not_cloneable(const char* base) {
  fail("cannot clone this object; derive its class T from ", base, "<T>");
}

void check_optimizable(const std::vector<Tensor>& parameters, const Optimizer::States& states) {
  for (const Tensor& parameter : parameters) {
    TAPER_CHECK(parameter.defined(), "can't optimize an undefined tensor");
    TAPER_CHECK(parameter.is_leaf(), "can't optimize a non-leaf Tensor: ", parameter,
                " was computed from others; pass those, or detach it");
    TAPER_CHECK(!states.contains(parameter.unsafeGetTensorImpl()),
                "some parameters appear in more than one parameter group: ", parameter,
                " is already being optimized");
  }
}

void check_one_for_each_group(const Optimizer& optimizer, size_t count, const char* what) {
  TAPER_CHECK(count == optimizer.param_groups().size(), "expected ", what, " for each of ",
              optimizer.param_groups().size(), " parameter groups, got ", count);
}

}  // namespace

void check_not_negative(std::initializer_list<std::pair<const char*, double>> options) {
  for (const auto& [name, value] : options) {
    TAPER_CHECK(value >= 0, "expected ", name, " to be at least 0, got ", value);
  }
}

Tensor evaluate(const Optimizer::LossClosure& closure) {
  const AutoGradMode with_gradients(true);
  return closure();
}

void fail_foreign(const char* what) {
  fail("expected the ", what, " of this optimizer, got the ", what, " of another kind");
}

std::unique_ptr<OptimizerParamState> OptimizerParamState::clone() const {
  fail_not_cloneable("OptimizerCloneableParamState");
}

void OptimizerParamState::serialize(serialize::InputArchive& /*archive*/) {
  fail_not_overridden("serialize(InputArchive&)", "OptimizerParamState");
}

void OptimizerParamState::serialize(serialize::OutputArchive& /*archive*/) const {
  fail_not_overridden("serialize(OutputArchive&)", "OptimizerParamState");
}

std::unique_ptr<OptimizerOptions> OptimizerOptions::clone() const {
  fail_not_cloneable("OptimizerCloneableOptions");
}

void OptimizerOptions::serialize(serialize::InputArchive& /*archive*/) {
  fail_not_overridden("serialize(InputArchive&)", "OptimizerOptions");
}

void OptimizerOptions::serialize(serialize::OutputArchive& /*archive*/) const {
  fail_not_overridden("serialize(OutputArchive&)", "OptimizerOptions");
}

double OptimizerOptions::get_lr() const { fail_not_overridden("get_lr", "OptimizerOptions"); }
void OptimizerOptions::set_lr(double /*lr*/) { fail_not_overridden("set_lr", "OptimizerOptions"); }

OptimizerParamGroup::OptimizerParamGroup(std::vector<Tensor> params) : params_(std::move(params)) {}

OptimizerParamGroup::OptimizerParamGroup(std::vector<Tensor> params,
                                         std::unique_ptr<OptimizerOptions> options)
    : params_(std::move(params)), options_(std::move(options)) {}

OptimizerParamGroup::OptimizerParamGroup(const OptimizerParamGroup& other)
    : params_(other.params_), options_(other.options_ ? other.options_->clone() : nullptr) {}

OptimizerParamGroup::OptimizerParamGroup(OptimizerParamGroup&& other) noexcept = default;
OptimizerParamGroup& OptimizerParamGroup::operator=(OptimizerParamGroup&& other) noexcept = default;
OptimizerParamGroup::~OptimizerParamGroup() = default;

bool OptimizerParamGroup::has_options() const { return options_ != nullptr; }

OptimizerOptions& OptimizerParamGroup::options() {
  return const_cast<OptimizerOptions&>(std::as_const(*this).options());
}

const OptimizerOptions& OptimizerParamGroup::options() const {
  TAPER_CHECK(has_options(), "this parameter group has no options; call set_options first");
  return *options_;
}

void OptimizerParamGroup::set_options(std::unique_ptr<OptimizerOptions> options) {
  options_ = std::move(options);
}

Optimizer::Optimizer(const std::vector<OptimizerParamGroup>& param_groups,
                     std::unique_ptr<OptimizerOptions> defaults)
    : defaults_(std::move(defaults)) {
  TAPER_CHECK(defaults_ != nullptr, "expected default options for the optimizer, got null");
  for (const OptimizerParamGroup& group : param_groups) add_param_group(group);
}

Optimizer::Optimizer(std::vector<Tensor> parameters, std::unique_ptr<OptimizerOptions> defaults)
    : Optimizer({OptimizerParamGroup(std::move(parameters))}, std::move(defaults)) {}

Optimizer::Optimizer(Optimizer&& other) noexcept { *this = std::move(other); }

Optimizer& Optimizer::operator=(Optimizer&& other) noexcept {
  presence_ = other.presence_ = nullptr;
  param_groups_ = std::move(other.param_groups_);
  state_ = std::move(other.state_);
  defaults_ = std::move(other.defaults_);
  return *this;
}

std::weak_ptr<void> Optimizer::presence() {
  if (!presence_) presence_ = std::make_shared<bool>();
  return presence_;
}

Optimizer::~Optimizer() = default;

void Optimizer::zero_grad(bool set_to_none) {
  for (OptimizerParamGroup& group : param_groups_) {
    for (Tensor& parameter : group.params()) {
      if (!parameter.grad().defined()) continue;
      Tensor& gradient = parameter.mutable_grad();
      if (set_to_none) {
        gradient = Tensor();
        continue;
      }
      if (gradient.requires_grad()) gradient = gradient.detach();
      gradient.zero_();
    }
  }
}

void Optimizer::add_param_group(const OptimizerParamGroup& param_group) {
  check_optimizable(param_group.params(), state_);
  std::unique_ptr<OptimizerOptions> options = defaults_->clone();
  if (param_group.has_options()) param_group.options().override_in(*options);
  param_groups_.emplace_back(param_group.params(), std::move(options));
}

OptimizerOptions& Optimizer::defaults() noexcept { return *defaults_; }
const OptimizerOptions& Optimizer::defaults() const noexcept { return *defaults_; }

void Optimizer::add_parameters(const std::vector<Tensor>& parameters) {
  std::vector<Tensor>& present = this->parameters();
  present.insert(present.end(), parameters.begin(), parameters.end());
}

std::vector<Tensor>& Optimizer::parameters() {
  return const_cast<std::vector<Tensor>&>(std::as_const(*this).parameters());
}

const std::vector<Tensor>& Optimizer::parameters() const {
  TAPER_CHECK(!param_groups_.empty(), "this optimizer has no parameter group; add one first");
  return param_groups_[0].params();
}

size_t Optimizer::size() const noexcept {
  size_t count = 0;
  for (const OptimizerParamGroup& group : param_groups_) count += group.params().size();
  return count;
}

void Optimizer::save(serialize::OutputArchive& /*archive*/) const {}
void Optimizer::load(serialize::InputArchive& /*archive*/) {}

void LRScheduler::step() {
  const std::vector<double> rates = get_lrs();
  check_one_for_each_group(optimizer_, rates.size(), "a learning rate");
  for (size_t i = 0; i < rates.size(); ++i) optimizer_.param_groups()[i].options().set_lr(rates[i]);
  ++step_count_;
}

std::vector<double> LRScheduler::get_current_lrs() const {
  std::vector<double> rates;
  for (const auto& group : optimizer_.param_groups()) rates.push_back(group.options().get_lr());
  return rates;
}

StepLR::StepLR(Optimizer& optimizer, unsigned step_size, double gamma)
    : LRScheduler(optimizer), step_size_(step_size), gamma_(gamma) {
  TAPER_CHECK(step_size > 0, "expected step_size to be at least 1, got 0");
}

std::vector<double> StepLR::get_lrs() {
  std::vector<double> rates = get_current_lrs();
  if (step_count_ != 0 && step_count_ % step_size_ == 0) {
    for (double& rate : rates) rate *= gamma_;
  }
  return rates;
}

// With `max`, libtorch starts from the least positive number, so no negative metric improves.
ReduceLROnPlateauScheduler::ReduceLROnPlateauScheduler(Optimizer& optimizer, SchedulerMode mode,
                                                       float factor, int patience, double threshold,
                                                       ThresholdMode threshold_mode, int cooldown,
                                                       const std::vector<float>& min_lr, double eps,
                                                       bool verbose)
    : optimizer_(optimizer),
      mode_(mode),
      factor_(factor),
      patience_(patience),
      threshold_(threshold),
      threshold_mode_(threshold_mode),
      cooldown_(cooldown),
      floors_(min_lr),
      eps_(eps),
      verbose_(verbose),
      best_(mode == min ? std::numeric_limits<float>::max() : std::numeric_limits<float>::min()) {
  if (!min_lr.empty()) check_one_for_each_group(optimizer, min_lr.size(), "a min_lr");
  TAPER_CHECK(factor < 1, "expected a factor below 1, got ", double{factor});
}

void ReduceLROnPlateauScheduler::step(float metric) {
  ++steps_;
  const bool improved = improves(metric);
  if (improved) best_ = metric;
  bad_steps_ = improved || cooldown_left_ > 0 ? 0 : bad_steps_ + 1;
  if (cooldown_left_ > 0) --cooldown_left_;
  if (bad_steps_ <= patience_) return;
  reduce_rates();
  cooldown_left_ = cooldown_;
  bad_steps_ = 0;
}

bool ReduceLROnPlateauScheduler::improves(float metric) const {
  const bool relative = threshold_mode_ == rel;
  if (mode_ == min) return metric < (relative ? best_ * (1 - threshold_) : best_ - threshold_);
  // Python adds an absolute threshold here, but libtorch multiplies by it.
  return metric > best_ * (relative ? 1 + threshold_ : threshold_);
}

void ReduceLROnPlateauScheduler::reduce_rates() {
  std::vector<OptimizerParamGroup>& groups = optimizer_.param_groups();
  floors_.resize(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    const double rate = groups[i].options().get_lr();
    const double reduced = std::fmax(rate * factor_, floors_[i]);
    if (rate - reduced <= eps_) continue;
    groups[i].options().set_lr(reduced);
    if (verbose_) {
      std::printf("Epoch %d: reducing learning rate of group %zu to %.4g\n", steps_, i, reduced);
    }
  }
}

}  // namespace taper::optim
