// L-BFGS, on the parameters of a group taken as one vector.
#include "taper/optim/lbfgs.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"
#include "frontend/optim/built_in.h"
#include "frontend/optim/fields.h"
#include "frontend/optim/line_search.h"
#include "taper/grad_mode.h"
#include "taper/ops/joins.h"
#include "taper/optim/serialize.h"

namespace taper::optim {
namespace {

// A step along which the gradient changed less says nothing reliable about the curvature.
constexpr double kLeastCurvature = 1e-10;

double inner(const Tensor& a, const Tensor& b) { return dot(a, b).item<double>(); }
double largest(const Tensor& vector) { return vector.abs().max().item<double>(); }

int64_t most_evaluations(const LBFGSOptions& options) {
  return options.max_eval().value_or(options.max_iter() + options.max_iter() / 4);
}

// The loss, as a function of the vector.
class Objective {
 public:
  Objective(const std::vector<Tensor>& parameters, const Optimizer::LossClosure& closure,
            int64_t& all_evaluations)
      : parameters_(parameters), closure_(closure), all_evaluations_(all_evaluations) {}

  int64_t evaluations() const { return evaluations_; }

  Tensor loss() {
    ++evaluations_;
    ++all_evaluations_;
    Tensor loss = evaluate(closure_);
    TAPER_CHECK(loss.defined(), "expected the closure to return the loss, got an undefined tensor");
    return loss;
  }

  // Of the latest loss.
  Tensor gradient() const {
    std::vector<Tensor> parts;
    parts.reserve(parameters_.size());
    for (const Tensor& parameter : parameters_) {
      const Tensor& part = parameter.grad();
      parts.push_back(part.defined() ? part.reshape(-1) : parameter.new_zeros(parameter.numel()));
    }
    return cat(parts);
  }

  void move(const Tensor& direction, double length) const {
    int64_t offset = 0;
    for (const Tensor& parameter : parameters_) {
      const Tensor part = direction.narrow(0, offset, parameter.numel());
      parameter.add_(part.view(parameter.sizes()), length);
      offset += parameter.numel();
    }
  }

  // Tries steps along the direction, and leaves the parameters where they were.
  Trial search(const Tensor& direction, const Trial& start, double first_length) {
    std::vector<Tensor> origin;
    origin.reserve(parameters_.size());
    for (const Tensor& parameter : parameters_) origin.push_back(parameter.clone());
    const auto attempt = [&](double length) {
      move(direction, length);
      Trial trial{.length = length, .loss = loss().item<double>(), .gradient = gradient()};
      trial.slope = inner(trial.gradient, direction);
      for (size_t i = 0; i < origin.size(); ++i) parameters_[i].copy_(origin[i]);
      return trial;
    };
    return search_line(attempt, start, first_length, largest(direction));
  }

 private:
  const std::vector<Tensor>& parameters_;
  const Optimizer::LossClosure& closure_;
  int64_t& all_evaluations_;
  int64_t evaluations_ = 0;
};

void forget_history(LBFGSParamState& state) {
  state.H_diag(scalar_tensor(1, kLong));
  state.old_dirs().clear();
  state.old_stps().clear();
  state.ro().clear();
}

// Adds the last step, which led to `gradient`, to the history.
void remember_step(LBFGSParamState& state, const Tensor& gradient, int64_t history_size) {
  const Tensor change = gradient - state.prev_flat_grad();
  const Tensor step = state.d() * state.t();
  const Tensor curvature = dot(change, step);
  if (!(curvature.item<double>() > kLeastCurvature)) return;
  state.H_diag(curvature / dot(change, change));
  const auto append = [&](std::deque<Tensor>& history, const Tensor& entry) {
    history.push_back(entry);
    while (std::ssize(history) > history_size) history.pop_front();
  };
  append(state.old_dirs(), change);
  append(state.old_stps(), step);
  append(state.ro(), curvature.reciprocal());
}

// Minus the gradient, times the history's estimate of the inverse Hessian: the two-loop recursion.
Tensor descent_direction(const LBFGSParamState& state, const Tensor& gradient) {
  const std::deque<Tensor>& changes = state.old_dirs();
  const std::deque<Tensor>& steps = state.old_stps();
  TAPER_CHECK(changes.size() == steps.size() && state.ro().size() == steps.size(),
              "expected old_dirs, old_stps and ro of one length, got ", changes.size(), ", ",
              steps.size(), " and ", state.ro().size());
  Tensor direction = -gradient;
  std::vector<double> weights(steps.size());
  for (size_t i = steps.size(); i-- > 0;) {
    weights[i] = inner(steps[i], direction) * state.ro()[i].item<double>();
    direction.add_(changes[i], -weights[i]);
  }
  direction.mul_(state.H_diag());
  for (size_t i = 0; i < steps.size(); ++i) {
    const double weight = inner(changes[i], direction) * state.ro()[i].item<double>();
    direction.add_(steps[i], weights[i] - weight);
  }
  return direction;
}

// Sets the state's direction and the first length to try.
void plan_step(LBFGSParamState& state, const LBFGSOptions& options, const Trial& here) {
  const bool is_first = ++state.n_iter() == 1;
  if (is_first) {
    forget_history(state);
  } else {
    remember_step(state, here.gradient, options.history_size());
  }
  state.d(descent_direction(state, here.gradient));
  const double caution = is_first ? std::min(1.0, 1 / here.gradient.abs().sum().item<double>()) : 1;
  state.t(options.lr() * caution);
  state.prev_flat_grad(here.gradient);
  state.prev_loss(here.loss);
}

void check_options(const LBFGSOptions& options) {
  const std::optional<std::string>& search = options.line_search_fn();
  TAPER_CHECK(!search || *search == "strong_wolfe",
              "expected the line_search_fn \"strong_wolfe\" or none, got \"", *search, "\"");
  check_not_negative({{"history_size", static_cast<double>(options.history_size())}});
}

void check_one_group(const Optimizer& optimizer) {
  TAPER_CHECK(optimizer.param_groups().size() == 1, "expected one parameter group for LBFGS, got ",
              optimizer.param_groups().size());
}

}  // namespace

LBFGSOptions::LBFGSOptions(double lr) : lr_(lr) {}

detail::Fields LBFGSOptions::fields() {
  return {{"lr", &lr_},
          {"max_iter", &max_iter_},
          {.name = "max_eval", .value = &max_eval_, .is_optional = true},
          {"tolerance_grad", &tolerance_grad_},
          {"tolerance_change", &tolerance_change_},
          {"history_size", &history_size_},
          {.name = "line_search_fn", .value = &line_search_fn_, .is_optional = true}};
}

detail::Fields LBFGSParamState::fields() {
  using enum detail::Extent;
  constexpr bool kOptional = true;
  return {{"func_evals", &func_evals_},
          {"n_iter", &n_iter_},
          {"t", &t_},
          {"prev_loss", &prev_loss_},
          {"d", &d_, kGroup, kOptional},
          {"H_diag", &H_diag_, kNumber, kOptional},
          {"prev_flat_grad", &prev_flat_grad_, kGroup, kOptional},
          {"old_dirs", &old_dirs_, kGroup},
          {"old_stps", &old_stps_, kGroup},
          {"ro", &ro_, kNumber},
          {"al", detail::Unused(), kNumber, kOptional}};
}

LBFGS::LBFGS(const std::vector<OptimizerParamGroup>& param_groups, const LBFGSOptions& defaults)
    : Optimizer(param_groups, std::make_unique<LBFGSOptions>(defaults)) {
  check_one_group(*this);
  if (defaults.max_eval()) return;
  options_of<LBFGSOptions>(param_groups_[0]).max_eval(most_evaluations(defaults));
  static_cast<LBFGSOptions&>(*defaults_).max_eval(most_evaluations(defaults));
}

LBFGS::LBFGS(std::vector<Tensor> params, const LBFGSOptions& defaults)
    : LBFGS({OptimizerParamGroup(std::move(params))}, defaults) {}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
Tensor LBFGS::step(LossClosure closure) {
  TAPER_CHECK(closure != nullptr, "LBFGS requires a closure that computes the loss and gradients");
  check_one_group(*this);
  TAPER_CHECK(!parameters().empty(), "expected at least one parameter for LBFGS, got none");
  const LBFGSOptions& options = options_of<LBFGSOptions>(param_groups_[0]);
  check_options(options);
  auto& state = state_of<LBFGSParamState>(*this, parameters()[0]);

  const NoGradGuard no_grad;
  Objective objective(parameters(), closure, state.func_evals());
  Tensor first_loss = objective.loss();
  Trial here{.loss = first_loss.item<double>(), .gradient = objective.gradient()};
  for (int64_t left = options.max_iter(); left > 0; --left) {
    if (largest(here.gradient) <= options.tolerance_grad()) break;
    plan_step(state, options, here);
    here.length = 0;
    here.slope = inner(here.gradient, state.d());
    if (here.slope > -options.tolerance_change()) break;
    if (options.line_search_fn()) {
      here = objective.search(state.d(), here, state.t());
      state.t(here.length);
    }
    objective.move(state.d(), state.t());
    if (left == 1) break;
    if (!options.line_search_fn()) {
      here = {.loss = objective.loss().item<double>(), .gradient = objective.gradient()};
    }
    const bool stalled = largest(state.d()) * std::abs(state.t()) <= options.tolerance_change() ||
                         std::abs(here.loss - state.prev_loss()) < options.tolerance_change();
    if (stalled || objective.evaluations() >= most_evaluations(options)) break;
  }
  return first_loss;
}

void LBFGS::save(taper::serialize::OutputArchive& archive) const {
  detail::save_optimizer(archive, *this);
}

void LBFGS::load(taper::serialize::InputArchive& archive) {
  serialize<LBFGSParamState, LBFGSOptions>(archive, *this);
}

}  // namespace taper::optim
