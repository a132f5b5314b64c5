// What optimizers do that libtorch's do not, and a checkpoint that libtorch wrote.
#include "taper/optim.h"

#include <sstream>

#include "support.h"
#include "taper/serialize.h"

namespace taper::optim {
namespace {

using test::fails_with;
using test::is_close;
using testing::AllOf;

// Each has a gradient of ones.
std::vector<Tensor> parameters(std::initializer_list<IntArrayRef> shapes,
                               ScalarType type = kFloat) {
  std::vector<Tensor> all;
  for (const IntArrayRef shape : shapes) {
    all.push_back(ones(shape, type).requires_grad_());
    all.back().mutable_grad() = ones(shape, type);
  }
  return all;
}

std::string saved(const Optimizer& optimizer) {
  std::ostringstream out;
  save(optimizer, out);
  return out.str();
}

void load_bytes(Optimizer& optimizer, const std::string& bytes) {
  load(optimizer, bytes.data(), bytes.size());
}

TEST(Optimizer, ListsEveryMismatchAndChangesNothing) {
  Adam source(parameters({{2}, {3, 4}, {5}, {1}}), 0.5);
  source.step();
  Adam target(parameters({{2}, {4, 3}, {6}}), 0.25);
  target.step();
  target.step();
  const std::string before = saved(target);
  EXPECT_THAT([&] { load_bytes(target, saved(source)); },
              AllOf(fails_with("group 0: expected 3 parameters, got 4"),
                    fails_with("parameter 1: misshapen exp_avg: expected [4, 3], got [3, 4]"),
                    fails_with("parameter 2: misshapen exp_avg_sq: expected [6], got [5]")));
  EXPECT_EQ(saved(target), before);

  source.add_param_group(parameters({{1}}));
  EXPECT_THAT([&] { load_bytes(target, saved(source)); },
              fails_with("expected 1 parameter groups, got 2"));
}

TEST(Optimizer, NamesTheFieldsOfAnotherKind) {
  RMSprop source(parameters({{2}}));
  source.step();
  Adam target(parameters({{2}}));
  EXPECT_THAT([&] { load_bytes(target, saved(source)); },
              AllOf(fails_with("group 0: missing betas"), fails_with("group 0: extra alpha"),
                    fails_with("parameter 0: missing exp_avg"),
                    fails_with("parameter 0: extra square_avg")));
  EXPECT_TRUE(target.state().empty());

  std::stringstream tensor;
  save(ones(2), tensor);
  EXPECT_THAT([&] { load(target, tensor); }, fails_with("expected an optimizer"));
}

TEST(Optimizer, KeepsReferencesToOptionsAcrossALoad) {
  SGD optimizer(parameters({{2}}), 0.5);
  const OptimizerOptions& options = optimizer.param_groups()[0].options();
  load_bytes(optimizer, saved(SGD(parameters({{2}}), 0.25)));
  EXPECT_EQ(options.get_lr(), 0.25);
}

// libtorch wrote the file after one step of this optimizer, at a rate of 0.5 and with amsgrad.
TEST(Optimizer, ResumesFromLibtorch) {
  const std::vector<Tensor> all = parameters({{2}});
  Adam optimizer(all);
  load(optimizer, TAPER_SOURCE_DIR "/tests/frontend/adam.pt");
  const auto& options = static_cast<AdamOptions&>(optimizer.param_groups()[0].options());
  EXPECT_TRUE(options == AdamOptions(0.5).amsgrad(true));
  const auto& state = static_cast<AdamParamState&>(*optimizer.state().at(&all[0].impl()));
  optimizer.step();
  EXPECT_EQ(state.step(), 2);
  EXPECT_TRUE(is_close(state.exp_avg(), {0.19, 0.19}, 1e-7));
  EXPECT_TRUE(is_close(all[0], {0.5, 0.5}, 1e-6));
}

TEST(Optimizer, TakesOptionsThatChangeAfterAStep) {
  const std::vector<Tensor> all = parameters({{2}});
  RMSprop optimizer(all, RMSpropOptions(0.1).alpha(0.75));
  optimizer.step();
  static_cast<RMSpropOptions&>(optimizer.param_groups()[0].options()).momentum(0.5).centered(true);
  optimizer.step();
  const double expected = 1 - 0.1 / 0.5 - 0.1 / std::sqrt(0.4375 - 0.25 * 0.25);
  EXPECT_TRUE(is_close(all[0], {expected, expected}, 1e-6));
}

TEST(Optimizer, AdagradTakesAGroupLater) {
  Adagrad optimizer(parameters({{1}}), AdagradOptions(1).initial_accumulator_value(3));
  const std::vector<Tensor> later = parameters({{1}});
  optimizer.add_param_group(later);
  optimizer.step();
  EXPECT_TRUE(is_close(later[0], {0.5}, 1e-6));
}

TEST(Optimizer, UpdatesSixteenBitsInFloat32) {
  const std::vector<Tensor> all = parameters({{2}}, kHalf);
  // In float16 eps is 0, and a gradient of 0 would give NaN.
  all[0].grad()[1].zero_();
  Adam(all, 0.5).step();
  EXPECT_TRUE(is_close(all[0], {0.5, 1}, 1e-3));
}

TEST(Optimizer, RefusesBadArguments) {
  const std::vector<Tensor> all = parameters({{2}});
  EXPECT_THAT([&] { Adam(all, NAN); }, fails_with("expected lr to be at least 0, got nan"));
  EXPECT_THAT([&] { SGD({Tensor()}, 1); }, fails_with("undefined tensor"));
  SGD optimizer(all, 1);
  EXPECT_THAT([&] { StepLR(optimizer, 0); }, fails_with("expected step_size to be at least 1"));
  optimizer.param_groups()[0].set_options(std::make_unique<AdamOptions>());
  EXPECT_THAT([&] { optimizer.step(); }, fails_with("options of another kind"));
  const auto loss = [] { return ones(1); };
  EXPECT_THAT([&] { LBFGS(all, LBFGSOptions().line_search_fn("wolfe")).step(loss); },
              fails_with("got \"wolfe\""));
  EXPECT_THAT([&] { LBFGS(std::vector<Tensor>()).step(loss); }, fails_with("got none"));
}

// Rosenbrock's function is least at (1, 1). libtorch cannot save a history that is not full.
TEST(Lbfgs, ResumesFromAShortHistory) {
  const Tensor point = test::tensor_of({-1.2, 1}, {2}, kDouble).requires_grad_();
  const auto loss = [&] {
    point.mutable_grad() = Tensor();
    Tensor value = (1 - point[0]).pow(2) + 100 * (point[1] - point[0].pow(2)).pow(2);
    value.backward();
    return value;
  };
  LBFGS first({point}, LBFGSOptions().max_iter(5).line_search_fn("strong_wolfe"));
  first.step(loss);
  LBFGS second({point});
  load_bytes(second, saved(first));
  const auto state = [&](LBFGS& optimizer) -> LBFGSParamState& {
    return static_cast<LBFGSParamState&>(*optimizer.state().at(&point.impl()));
  };
  EXPECT_FALSE(state(second).old_dirs().empty());
  EXPECT_TRUE(state(first) == state(second));
  for (int i = 0; i < 15; ++i) second.step(loss);
  EXPECT_TRUE(is_close(point, {1, 1}, 1e-4));

  LBFGS longer(parameters({{3}}));
  EXPECT_THAT([&] { load_bytes(longer, saved(first)); },
              fails_with("misshapen old_dirs: expected [3], got [2]"));
}

}  // namespace
}  // namespace taper::optim
