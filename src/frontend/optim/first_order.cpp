// The updates of SGD, Adam, AdamW, RMSprop and Adagrad. Each tensor that changes takes one pass,
// and none needs a temporary: what two passes share, such as a decayed gradient, both compute.
#include "taper/optim/first_order.h"

#include <cmath>

#include "core/check.h"
#include "frontend/optim/built_in.h"
#include "frontend/optim/fields.h"
#include "frontend/optim/pass.h"
#include "taper/grad_mode.h"
#include "taper/optim/serialize.h"

namespace taper::optim {
namespace {

using detail::Field;
using detail::Fields;
using taper::serialize::InputArchive;
using taper::serialize::OutputArchive;

// A parameter's gradient, plus `weight_decay` times the parameter.
struct Gradient {
  const Tensor& parameter;
  const Tensor& raw;
  double weight_decay;

  Value in(Pass& pass) const {
    return weight_decay == 0 ? pass[raw] : pass[raw] + pass[parameter] * weight_decay;
  }
};

// The tensor, which starts as zeros like the parameter.
const Tensor& buffer(Tensor& tensor, const Tensor& parameter) {
  if (!tensor.defined()) tensor = zeros_like(parameter);
  return tensor;
}

// total = total * decay + gradient * weight
void accumulate(const Tensor& total, double decay, const Gradient& gradient, double weight) {
  Pass pass({total, gradient.raw, gradient.parameter});
  pass.store(total, pass[total] * decay + gradient.in(pass)*weight);
}

// total = total * decay + gradient² * weight
void accumulate_square(const Tensor& total, double decay, const Gradient& gradient, double weight) {
  Pass pass({total, gradient.raw, gradient.parameter});
  const Value value = gradient.in(pass);
  pass.store(total, pass[total] * decay + value * weight * value);
}

// parameter = parameter * shrinkage - direction * rate
void descend(Pass& pass, const Tensor& parameter, const Value& direction, double rate,
             double shrinkage = 1) {
  pass.store(parameter, pass[parameter] * shrinkage - direction * rate);
}

void descend_along(const Tensor& direction, const Tensor& parameter, double rate) {
  Pass pass({parameter, direction});
  descend(pass, parameter, pass[direction], rate);
}

void update_sgd(Optimizer& optimizer, const SGDOptions& options, const Tensor& key) {
  // As in libtorch, a graph that saved the parameter does not notice this update.
  const Tensor parameter = key.data();
  const Gradient gradient{parameter, key.grad(), options.weight_decay()};
  if (options.momentum() == 0) {
    Pass pass({parameter, gradient.raw});
    return descend(pass, parameter, gradient.in(pass), options.lr());
  }
  Tensor& velocity = state_of<SGDParamState>(optimizer, key).momentum_buffer();
  const double weight = velocity.defined() ? 1 - options.dampening() : 1;
  accumulate(buffer(velocity, parameter), options.momentum(), gradient, weight);
  if (!options.nesterov()) return descend_along(velocity, parameter, options.lr());
  Pass pass({parameter, gradient.raw, velocity});
  descend(pass, parameter, gradient.in(pass) + pass[velocity] * options.momentum(), options.lr());
}

template <class Options, class State>
void update_adam(Optimizer& optimizer, const Options& options, const Tensor& parameter) {
  constexpr bool kShrinks = std::is_same_v<Options, AdamWOptions>;
  auto& state = state_of<State>(optimizer, parameter);
  const Gradient gradient{parameter, parameter.grad(), kShrinks ? 0 : options.weight_decay()};
  const auto [beta1, beta2] = options.betas();
  const Tensor& average = buffer(state.exp_avg(), parameter);
  const Tensor& square = buffer(state.exp_avg_sq(), parameter);
  accumulate(average, beta1, gradient, 1 - beta1);
  accumulate_square(square, beta2, gradient, 1 - beta2);
  const Tensor& scale = options.amsgrad() ? buffer(state.max_exp_avg_sq(), parameter) : square;
  if (options.amsgrad()) {
    Pass pass({scale, square});
    pass.store(scale, pass[scale].maximum(pass[square]));
  }
  // The averages start at zero, and the corrections for that go into the rate and eps.
  const auto steps = static_cast<double>(++state.step());
  const double root = std::sqrt(1 - std::pow(beta2, steps));
  const double rate = options.lr() * root / (1 - std::pow(beta1, steps));
  Pass pass({parameter, average, scale});
  descend(pass, parameter, pass[average] / (pass[scale].sqrt() + options.eps() * root), rate,
          kShrinks ? 1 - options.lr() * options.weight_decay() : 1);
}

void update_rmsprop(Optimizer& optimizer, const RMSpropOptions& options, const Tensor& parameter) {
  auto& state = state_of<RMSpropParamState>(optimizer, parameter);
  const Gradient gradient{parameter, parameter.grad(), options.weight_decay()};
  const double alpha = options.alpha();
  const bool coasts = options.momentum() > 0;
  // The others stand in for buffers that the options do without.
  const Tensor& square = buffer(state.square_avg(), parameter);
  const Tensor& average = options.centered() ? buffer(state.grad_avg(), parameter) : square;
  const Tensor& velocity = coasts ? buffer(state.momentum_buffer(), parameter) : parameter;
  accumulate_square(square, alpha, gradient, 1 - alpha);
  if (options.centered()) accumulate(average, alpha, gradient, 1 - alpha);
  ++state.step();

  Pass pass({velocity, parameter, gradient.raw, square, average});
  const Value variance =
      options.centered() ? pass[square] - pass[average] * pass[average] : pass[square];
  const Value direction = gradient.in(pass) / (variance.sqrt() + options.eps());
  if (!coasts) return descend(pass, parameter, direction, options.lr());
  pass.store(velocity, pass[velocity] * options.momentum() + direction);
  descend_along(velocity, parameter, options.lr());
}

AdagradParamState& adagrad_state(Optimizer& optimizer, const Tensor& parameter) {
  auto& state = state_of<AdagradParamState>(optimizer, parameter);
  const auto& defaults = static_cast<const AdagradOptions&>(optimizer.defaults());
  if (!state.sum().defined()) state.sum(full_like(parameter, defaults.initial_accumulator_value()));
  return state;
}

void update_adagrad(Optimizer& optimizer, const AdagradOptions& options, const Tensor& parameter) {
  AdagradParamState& state = adagrad_state(optimizer, parameter);
  const Gradient gradient{parameter, parameter.grad(), options.weight_decay()};
  const Tensor& sum = state.sum();
  accumulate_square(sum, 1, gradient, 1);
  const double rate = options.lr() / (1 + static_cast<double>(state.step()++) * options.lr_decay());
  Pass pass({parameter, gradient.raw, sum});
  descend(pass, parameter, gradient.in(pass) / (pass[sum].sqrt() + options.eps()), rate);
}

template <class Options>
Tensor step_with(void (*update)(Optimizer&, const Options&, const Tensor&), Optimizer& optimizer,
                 const Optimizer::LossClosure& closure) {
  Tensor loss = closure ? evaluate(closure) : Tensor();
  const NoGradGuard no_grad;
  for (OptimizerParamGroup& group : optimizer.param_groups()) {
    const Options& options = options_of<Options>(group);
    for (const Tensor& parameter : group.params()) {
      if (parameter.grad().defined()) update(optimizer, options, parameter);
    }
  }
  return loss;
}

template <class Options>
void check_adam(const Options& options) {
  check_not_negative(
      {{"lr", options.lr()}, {"eps", options.eps()}, {"weight_decay", options.weight_decay()}});
  const auto [first, second] = options.betas();
  TAPER_CHECK(first >= 0 && first < 1 && second >= 0 && second < 1,
              "expected betas of at least 0 and below 1, got ", first, " and ", second);
}

Field if_defined(const char* name, Tensor& tensor) {
  return {.name = name, .value = &tensor, .is_optional = true};
}

template <class Options>
Fields adam_options(Options& options) {
  return {{"lr", &options.lr()},
          {"betas", &options.betas()},
          {"eps", &options.eps()},
          {"weight_decay", &options.weight_decay()},
          {"amsgrad", &options.amsgrad()}};
}

template <class State>
Fields adam_state(State& state) {
  return {{"step", &state.step()},
          {"exp_avg", &state.exp_avg()},
          {"exp_avg_sq", &state.exp_avg_sq()},
          if_defined("max_exp_avg_sq", state.max_exp_avg_sq())};
}

}  // namespace

Fields SGDOptions::fields() {
  return {{"lr", &lr_},
          {"momentum", &momentum_},
          {"dampening", &dampening_},
          {"weight_decay", &weight_decay_},
          {"nesterov", &nesterov_}};
}

Fields SGDParamState::fields() { return {{"momentum_buffer", &momentum_buffer_}}; }

SGD::SGD(const std::vector<OptimizerParamGroup>& param_groups, const SGDOptions& defaults)
    : Optimizer(param_groups, std::make_unique<SGDOptions>(defaults)) {
  check_not_negative({{"lr", defaults.lr()},
                      {"momentum", defaults.momentum()},
                      {"weight_decay", defaults.weight_decay()}});
  TAPER_CHECK(!defaults.nesterov() || (defaults.momentum() > 0 && defaults.dampening() == 0),
              "expected momentum and no dampening with nesterov, got momentum ",
              defaults.momentum(), " and dampening ", defaults.dampening());
}

Fields AdamOptions::fields() { return adam_options(*this); }
Fields AdamParamState::fields() { return adam_state(*this); }

Adam::Adam(const std::vector<OptimizerParamGroup>& param_groups, const AdamOptions& defaults)
    : Optimizer(param_groups, std::make_unique<AdamOptions>(defaults)) {
  check_adam(defaults);
}

Fields AdamWOptions::fields() { return adam_options(*this); }
Fields AdamWParamState::fields() { return adam_state(*this); }

AdamW::AdamW(const std::vector<OptimizerParamGroup>& param_groups, const AdamWOptions& defaults)
    : Optimizer(param_groups, std::make_unique<AdamWOptions>(defaults)) {
  check_adam(defaults);
}

Fields RMSpropOptions::fields() {
  return {{"lr", &lr_},
          {"alpha", &alpha_},
          {"eps", &eps_},
          {"weight_decay", &weight_decay_},
          {"momentum", &momentum_},
          {"centered", &centered_}};
}

Fields RMSpropParamState::fields() {
  return {{"step", &step_},
          {"square_avg", &square_avg_},
          if_defined("momentum_buffer", momentum_buffer_),
          if_defined("grad_avg", grad_avg_)};
}

RMSprop::RMSprop(const std::vector<OptimizerParamGroup>& param_groups,
                 const RMSpropOptions& defaults)
    : Optimizer(param_groups, std::make_unique<RMSpropOptions>(defaults)) {
  check_not_negative({{"lr", defaults.lr()},
                      {"alpha", defaults.alpha()},
                      {"eps", defaults.eps()},
                      {"weight_decay", defaults.weight_decay()},
                      {"momentum", defaults.momentum()}});
}

Fields AdagradOptions::fields() {
  return {{"lr", &lr_},
          {"lr_decay", &lr_decay_},
          {"weight_decay", &weight_decay_},
          {"initial_accumulator_value", &initial_accumulator_value_},
          {"eps", &eps_}};
}

Fields AdagradParamState::fields() { return {{"step", &step_}, {"sum", &sum_}}; }

Adagrad::Adagrad(const std::vector<OptimizerParamGroup>& param_groups,
                 const AdagradOptions& defaults)
    : Optimizer(param_groups, std::make_unique<AdagradOptions>(defaults)) {
  check_not_negative({{"lr", defaults.lr()},
                      {"lr_decay", defaults.lr_decay()},
                      {"weight_decay", defaults.weight_decay()},
                      {"initial_accumulator_value", defaults.initial_accumulator_value()},
                      {"eps", defaults.eps()}});
  for (const OptimizerParamGroup& group : param_groups_) {
    for (const Tensor& parameter : group.params()) adagrad_state(*this, parameter);
  }
}

// The members that differ only in names.
#define TAPER_DEFINE_OPTIMIZER(Name, ...)                                                   \
  Name##Options::Name##Options(double lr) : lr_(lr) {}                                      \
  Name::Name(std::vector<Tensor> params, const Name##Options& defaults)                     \
      : Name({OptimizerParamGroup(std::move(params))}, defaults) {}                         \
  Tensor Name::step(LossClosure closure) { return step_with(__VA_ARGS__, *this, closure); } \
  void Name::save(OutputArchive& archive) const { detail::save_optimizer(archive, *this); } \
  void Name::load(InputArchive& archive) {                                                  \
    serialize<Name##ParamState, Name##Options>(archive, *this);                             \
  }

TAPER_DEFINE_OPTIMIZER(SGD, update_sgd)
TAPER_DEFINE_OPTIMIZER(Adam, update_adam<AdamOptions, AdamParamState>)
TAPER_DEFINE_OPTIMIZER(AdamW, update_adam<AdamWOptions, AdamWParamState>)
TAPER_DEFINE_OPTIMIZER(RMSprop, update_rmsprop)
TAPER_DEFINE_OPTIMIZER(Adagrad, update_adagrad)

}  // namespace taper::optim
