// Every optimizer and option, parameter groups, a user's own optimizer, checkpoints and schedulers.
//
// `optimizers save FOLDER` and `optimizers load FOLDER` split the part on checkpoints in two, so
// that one library can load what the other saved. Both print the same lines.
#include <algorithm>
#include <functional>
#include <memory>
#include <sstream>
#include <vector>

#include "show.h"

namespace {

using namespace torch::optim;
using torch::Tensor;
using torch::serialize::InputArchive;
using torch::serialize::OutputArchive;
using Parameters = std::vector<Tensor>;

// A small regression. One parameter is 0-d, one gets no gradient, and in float32 one is transposed.
struct Problem {
  explicit Problem(torch::Dtype dtype = torch::kFloat) {
    torch::manual_seed(1);
    x = torch::randn({12, 7}, dtype);
    y = torch::randn({12, 5}, dtype);
    parameters = {torch::randn({5, 7}, dtype).t() / 3, torch::randn({5}, dtype),
                  torch::ones({}, dtype), torch::ones({2}, dtype)};
    if (dtype == torch::kDouble) parameters[0] = parameters[0].contiguous();
    for (Tensor& parameter : parameters) parameter.requires_grad_();
  }

  Tensor loss() const {
    const Tensor error = (x.matmul(parameters[0]) + parameters[1]).tanh() * parameters[2] - y;
    return (error * error).mean();
  }

  void train(Optimizer& optimizer, int steps) {
    for (int i = 0; i < steps; ++i) {
      optimizer.step([&] {
        ++evaluations;
        optimizer.zero_grad();
        Tensor value = loss();
        value.backward();
        return value;
      });
    }
  }

  void report(const std::string& label) const {
    for (const Tensor& parameter : parameters) show(label, parameter);
  }

  Tensor x, y;
  Parameters parameters;
  int evaluations = 0;
};

struct SignOptions : OptimizerCloneableOptions<SignOptions> {
  SignOptions(double lr = 0.1) : lr_(lr) {}
  TORCH_ARG(double, lr);

 public:
  void serialize(InputArchive& archive) override {
    c10::IValue value;
    archive.read("lr", value);
    lr(value.toDouble());
  }
  void serialize(OutputArchive& archive) const override { archive.write("lr", c10::IValue(lr())); }
  double get_lr() const override { return lr(); }
  void set_lr(const double rate) override { lr(rate); }
};

struct SignState : OptimizerCloneableParamState<SignState> {
  TORCH_ARG(Tensor, total);

 public:
  void serialize(InputArchive& archive) override { archive.read("total", total_); }
  void serialize(OutputArchive& archive) const override { archive.write("total", total_); }
};

// Steps against the sign of the sum of all gradients so far.
class Sign : public Optimizer {
 public:
  Sign(Parameters parameters, const SignOptions& defaults)
      : Optimizer({OptimizerParamGroup(std::move(parameters))},
                  std::make_unique<SignOptions>(defaults)) {}

  Tensor step(LossClosure closure = nullptr) override {
    Tensor loss = closure ? closure() : Tensor();
    const torch::NoGradGuard no_grad;
    for (OptimizerParamGroup& group : param_groups_) {
      for (Tensor& parameter : group.params()) {
        if (!parameter.grad().defined()) continue;
        void* const key = parameter.unsafeGetTensorImpl();
        if (state_.find(key) == state_.end()) {
          auto state = std::make_unique<SignState>();
          state->total(torch::zeros_like(parameter));
          state_[key] = std::move(state);
        }
        Tensor& total = static_cast<SignState&>(*state_[key]).total();
        total += parameter.grad();
        parameter.add_(total.sign(), -static_cast<SignOptions&>(group.options()).lr());
      }
    }
    return loss;
  }

  void save(OutputArchive& archive) const override {
    torch::optim::serialize<SignState, SignOptions>(archive, *this);
  }
  void load(InputArchive& archive) override {
    torch::optim::serialize<SignState, SignOptions>(archive, *this);
  }
};

struct Case {
  std::string name;
  std::function<std::unique_ptr<Optimizer>(const Parameters&)> make;
  torch::Dtype dtype;
};

template <class Kind, class Options>
Case make_case(const char* name, const Options& options, torch::Dtype dtype = torch::kFloat) {
  return {name, [=](const Parameters& all) { return std::make_unique<Kind>(all, options); }, dtype};
}

std::vector<Case> cases() {
  const auto wolfe = LBFGSOptions().max_iter(3).line_search_fn("strong_wolfe");
  // LBFGS magnifies rounding, and libtorch's takes no transposed parameter.
  constexpr auto kDouble = torch::kDouble;
  return {
      make_case<SGD>("sgd", 0.3),
      make_case<SGD>("sgd_decay", SGDOptions(0.3).weight_decay(0.1)),
      make_case<SGD>("sgd_momentum", SGDOptions(0.3).momentum(0.8).dampening(0.4)),
      make_case<SGD>("sgd_nesterov",
                     SGDOptions(0.3).momentum(0.8).nesterov(true).weight_decay(0.1)),
      make_case<Adam>("adam", AdamOptions()),
      make_case<Adam>("adam_decay", AdamOptions(0.1).weight_decay(0.2).eps(0.01), kDouble),
      make_case<Adam>("adam_amsgrad", AdamOptions(0.1).betas({0.6, 0.5}).amsgrad(true)),
      make_case<AdamW>("adamw", AdamWOptions(0.1)),
      make_case<AdamW>(
          "adamw_amsgrad",
          AdamWOptions(0.1).betas({0.6, 0.5}).eps(0.01).weight_decay(0.5).amsgrad(true)),
      make_case<RMSprop>("rmsprop", RMSpropOptions()),
      make_case<RMSprop>("rmsprop_centered", RMSpropOptions().alpha(0.8).centered(true).eps(0.01)),
      make_case<RMSprop>("rmsprop_momentum", RMSpropOptions().momentum(0.7).weight_decay(0.1)),
      make_case<RMSprop>("rmsprop_all",
                         RMSpropOptions(0.02).momentum(0.7).weight_decay(0.1).centered(true)),
      make_case<Adagrad>("adagrad", AdagradOptions()),
      make_case<Adagrad>(
          "adagrad_all",
          AdagradOptions(0.3).lr_decay(0.2).weight_decay(0.1).initial_accumulator_value(0.5).eps(
              0.01)),
      make_case<LBFGS>("lbfgs", LBFGSOptions(0.5).max_iter(2).history_size(3), kDouble),
      make_case<LBFGS>("lbfgs_single", LBFGSOptions(0.5).max_iter(1).history_size(1), kDouble),
      make_case<LBFGS>("lbfgs_max_eval", LBFGSOptions(0.3).max_eval(2), kDouble),
      make_case<LBFGS>("lbfgs_flat", LBFGSOptions(0.5).tolerance_grad(0.03), kDouble),
      make_case<LBFGS>("lbfgs_stalled", LBFGSOptions(0.5).tolerance_change(0.02), kDouble),
      make_case<LBFGS>("lbfgs_wolfe", LBFGSOptions(wolfe).history_size(2), kDouble),
      make_case<LBFGS>("lbfgs_wolfe_short", LBFGSOptions(wolfe).lr(0.001).max_eval(20), kDouble),
      make_case<LBFGS>("lbfgs_wolfe_long", LBFGSOptions(wolfe).lr(40).max_eval(20), kDouble),
      make_case<Sign>("sign", SignOptions(0.05)),
  };
}

void every_optimizer() {
  for (const Case& each : cases()) {
    Problem problem(each.dtype);
    const auto optimizer = each.make(problem.parameters);
    problem.train(*optimizer, 6);
    problem.report(each.name);
    show(each.name + " evaluations", problem.evaluations);
    show(each.name + " states", static_cast<double>(optimizer->state().size()));
  }
}

// The keys of states are addresses in libtorch, so only those of the first state's fields show.
std::string layout_of(InputArchive& archive, bool has_addresses = false) {
  std::vector<std::string> keys = archive.keys();
  std::sort(keys.begin(), keys.end());
  std::string layout;
  for (const std::string& key : keys) {
    InputArchive nested;
    c10::IValue value;
    if (key == "al") continue;  // libtorch's scratch space
    if (archive.try_read(key, nested)) {
      if (has_addresses) return layout_of(nested);
      layout += key + " { " + layout_of(nested, key == "state") + "} ";
    } else {
      archive.read(key, value);
      layout += key + "=" + (value.isList() ? "List" : value.tagKind()) + " ";
    }
  }
  return layout;
}

// The checkpoint goes into an optimizer with another rate and no state.
void checkpoints(const std::string& mode, const std::string& folder) {
  for (const Case& each : cases()) {
    // libtorch cannot save an LBFGS whose history is not full.
    if (each.name.find("lbfgs") == 0 && each.name != "lbfgs_single" && each.name != "lbfgs_wolfe") {
      continue;
    }
    Problem problem(each.dtype);
    auto optimizer = each.make(problem.parameters);
    problem.train(*optimizer, 3);
    const std::string path = folder + "/" + each.name + ".pt";
    std::stringstream stream;
    if (mode == "save") torch::save(*optimizer, path);
    if (mode.empty()) torch::save(*optimizer, stream);

    optimizer = each.make(problem.parameters);
    optimizer->param_groups()[0].options().set_lr(0);
    InputArchive archive;
    mode.empty() ? archive.load_from(stream) : archive.load_from(path);
    archive >> *optimizer;
    show(each.name + " layout", layout_of(archive));
    problem.train(*optimizer, 2);
    show(each.name + " resumed", problem.parameters[0]);
  }
}

template <class State>
State& state_of(Optimizer& optimizer, const Tensor& parameter) {
  return static_cast<State&>(*optimizer.state().at(parameter.unsafeGetTensorImpl()));
}

void groups_and_states() {
  Problem problem;
  const Parameters& all = problem.parameters;
  std::vector<OptimizerParamGroup> groups;
  groups.emplace_back(Parameters{all[0]});
  groups.emplace_back(Parameters{all[1]},
                      std::make_unique<AdamOptions>(AdamOptions().betas({0.5, 0.6}).amsgrad(true)));
  Adam adam(groups, AdamOptions(0.05).weight_decay(0.1));
  const auto& defaults = static_cast<AdamOptions&>(adam.defaults());
  show("inherits all", static_cast<AdamOptions&>(adam.param_groups()[0].options()) == defaults);
  problem.train(adam, 2);
  adam.add_param_group({{all[2], all[3]}, std::make_unique<AdamOptions>(0.2)});
  static_cast<AdamOptions&>(adam.param_groups()[0].options()).eps() = 0.1;
  problem.train(adam, 2);
  problem.report("groups");
  for (const OptimizerParamGroup& group : adam.param_groups()) {
    const auto& options = dynamic_cast<const AdamOptions&>(group.options());
    show("group's options", torch::tensor({options.lr(), std::get<1>(options.betas()),
                                           options.eps(), options.weight_decay()}));
    show("equals defaults", options == defaults);
  }
  auto& state = state_of<AdamParamState>(adam, all[1]);
  show("step", static_cast<double>(state.step()));
  show("exp_avg", state.exp_avg());
  show("exp_avg_sq", state.exp_avg_sq());
  show("max_exp_avg_sq", state.max_exp_avg_sq());
  show("no max_exp_avg_sq", state_of<AdamParamState>(adam, all[0]).max_exp_avg_sq());
  const auto copy = adam.state()[all[1].unsafeGetTensorImpl()]->clone();
  show("equal states", state == static_cast<AdamParamState&>(*copy));
  show("unequal states", state == state_of<AdamParamState>(adam, all[0]));
  show_throws("in two groups", [&] { adam.add_param_group(Parameters{all[0]}); });

  // A group's rate of 1e-3 counts as not given, and a user's options do not count at all.
  SGD sgd({{{all[0]}, std::make_unique<SGDOptions>(1e-3)},
           {{all[1]}, std::make_unique<SGDOptions>(0.2)}},
          SGDOptions(0.5).momentum(0.9));
  for (auto& group : sgd.param_groups()) show("sgd's rate", group.options().get_lr());
  Sign sign({all[0]}, 0.5);
  sign.add_param_group({{all[1]}, std::make_unique<SignOptions>(0.2)});
  show("sign's rate", sign.param_groups()[1].options().get_lr());

  show("step without a closure", adam.step());
  adam.zero_grad(/*set_to_none=*/false);
  show("zeroed", all[1].grad());
  adam.zero_grad();
  show("dropped", all[1].grad());

  // SGD's update does not count as a write to what a graph has saved, but Adam's does.
  const Tensor loss = problem.loss();
  loss.backward({}, /*retain_graph=*/true);
  sgd.step();
  show_throws("backward after sgd", [&] { loss.backward({}, /*retain_graph=*/true); });
  adam.step();
  show_throws("backward after adam", [&] { loss.backward(); });
}

void bad_options() {
  const Parameters all = Problem().parameters;
  show_throws("rate", [&] { SGD(all, -1); });
  show_throws("nesterov", [&] { SGD(all, SGDOptions(1).nesterov(true)); });
  show_throws("betas", [&] { Adam(all, AdamOptions().betas({0.9, 1})); });
  show_throws("eps", [&] { AdamW(all, AdamWOptions().eps(-1)); });
  show_throws("alpha", [&] { RMSprop(all, RMSpropOptions().alpha(-1)); });
  show_throws("lr_decay", [&] { Adagrad(all, AdagradOptions().lr_decay(-1)); });
  show_throws("not a leaf", [&] { SGD(Parameters{all[0] * 2}, 1); });
  show_throws("no closure", [&] { LBFGS(all).step(nullptr); });
  show_throws("two groups", [&] { LBFGS({OptimizerParamGroup(all), OptimizerParamGroup(all)}); });
}

class Warmup : public LRScheduler {
 public:
  using LRScheduler::LRScheduler;

 private:
  std::vector<double> get_lrs() override {
    std::vector<double> rates = get_current_lrs();
    for (double& rate : rates) rate += 0.1 * step_count_;
    return rates;
  }
};

// Shows the rates of both groups after each step.
template <class Make, class Step>
void schedule(const std::string& label, const Make& make, const Step& step) {
  const Parameters all = Problem().parameters;
  SGD optimizer({all[0]}, 1);
  optimizer.add_param_group({{all[1]}, std::make_unique<SGDOptions>(4)});
  auto scheduler = make(optimizer);
  std::string rates;
  for (const float metric :
       {5.F, 4.F, 3.9F, 4.2F, 3.F, 3.1F, 6.F, 6.1F, 2.9F, 7.F, 7.F, 7.F, 7.F}) {
    step(scheduler, metric);
    for (auto& group : optimizer.param_groups()) {
      rates += std::to_string(group.options().get_lr()) + " ";
    }
  }
  show(label, rates);
}

void schedulers() {
  const auto step = [](LRScheduler& scheduler, float /*metric*/) { scheduler.step(); };
  schedule("StepLR", [](SGD& sgd) { return StepLR(sgd, 3, 0.5); }, step);
  schedule("StepLR's default", [](SGD& sgd) { return StepLR(sgd, 5); }, step);
  schedule("Warmup", [](SGD& sgd) { return Warmup(sgd); }, step);

  using Plateau = ReduceLROnPlateauScheduler;
  const auto observe = [](Plateau& scheduler, float metric) { scheduler.step(metric); };
  for (const auto mode : {Plateau::min, Plateau::max}) {
    for (const auto kind : {Plateau::rel, Plateau::abs}) {
      schedule("plateau", [&](SGD& sgd) { return Plateau(sgd, mode, 0.5, 1, 0.2, kind); }, observe);
    }
  }
  const auto with_all = [](SGD& sgd) {
    return Plateau(sgd, Plateau::min, 0.5, 0, 1e-4, Plateau::rel, 2, {0, 1.5}, 0.2, true);
  };
  schedule("plateau with floors", with_all, observe);
  show_throws("factor", [&] {
    schedule("", [](SGD& sgd) { return Plateau(sgd, Plateau::min, 1); }, observe);
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3) {
    checkpoints(argv[1], argv[2]);
    return 0;
  }
  every_optimizer();
  groups_and_states();
  bad_options();
  schedulers();
  checkpoints("", "");
}
