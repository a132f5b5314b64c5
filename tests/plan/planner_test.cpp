// What the planner fuses, and what it must leave as the interpreter has it.
#include "plan/planner.h"

#include <atomic>
#include <thread>

#include "support.h"
#include "taper/taper.h"

namespace taper::test {
namespace {

using testing::ElementsAre;

class Planned {
 public:
  explicit Planned(std::function<Tensor(Tensor)> function)
      : function_(std::move(function)), planner_([this](const std::vector<IValue>& inputs) {
          ++calls_;
          return std::vector<IValue>{function_(inputs[0].toTensor())};
        }) {}

  Tensor operator()(const Tensor& input) { return planner_.run({input})[0].toTensor(); }
  int calls() const { return calls_; }

  // Checks the plan against a direct call, and gives the names of its steps.
  std::vector<std::string> steps(const Tensor& input) {
    const Tensor expected = function_(input.clone());
    Profile profile;
    const Tensor actual = planner_.run({input}, &profile)[0].toTensor();
    EXPECT_TRUE(is_close(actual, values_of(expected), 1e-5, 1e-5));
    EXPECT_TRUE(same_layout(expected.sizes(), actual.strides(), expected.strides()));
    std::vector<std::string> names;
    for (const StepTiming& step : profile) names.push_back(step.name);
    return names;
  }

 private:
  std::function<Tensor(Tensor)> function_;
  std::atomic<int> calls_ = 0;
  plan::Planner planner_;
};

TEST(Planner, FoldsBatchNormResidualAndActivationIntoConvolutions) {
  const Tensor dense = random_tensor({8, 3, 3, 3});
  const Tensor depthwise = random_tensor({8, 1, 3, 3});
  const Tensor any = random_tensor({8});
  const Tensor positive = any.abs() + 0.5;
  Planned block([&](const Tensor& x) {
    const auto norm = [&](const Tensor& y) {
      return batch_norm(y, positive, any, any, positive, false, 0, 1e-5, false);
    };
    const Tensor y = norm(conv2d(x, dense)).relu_();
    Tensor z = norm(conv2d(y, depthwise, any, 1, 1, 1, 8));
    return silu(z.add_(y)).mean({2, 3});
  });
  EXPECT_THAT(block.steps(random_tensor({2, 3, 9, 9})),
              ElementsAre("conv 3x3 + scale + bias + clamp",
                          "depthwise 3x3 + scale + bias + residual + silu", "mean"));
}

TEST(Planner, GivesResultsTheLayoutThatWasRecorded) {
  const Tensor weight = random_tensor({8, 3, 1, 1});
  Planned model([&](const Tensor& x) { return max_pool2d(conv2d(x, weight), 2); });
  EXPECT_THAT(model.steps(random_tensor({1, 3, 6, 6})),
              ElementsAre("conv 1x1", "max_pool", "copy"));
}

TEST(Planner, JoinsElementwiseStepsAndFoldsConstants) {
  const Tensor weight = random_tensor({5});
  Planned model([&](const Tensor& x) {
    const Tensor unused = x.cos();
    return (x * (weight.exp() + arange(5))).tanh().t().neg();
  });
  EXPECT_THAT(model.steps(random_tensor({4, 5})), ElementsAre("multiply + tanh + negate"));
}

TEST(Planner, KeepsOnePlanForEachSignature) {
  Planned model([](const Tensor& x) { return x.sum(0); });
  const Tensor x = random_tensor({4, 4});
  for (const Tensor& input : {x, x.t(), x.to(kDouble), x.slice(0, 0, 2), x.slice(0, 2), x}) {
    EXPECT_TRUE(is_close(model(input), values_of(input.sum(0)), 0));
  }
  EXPECT_EQ(model.calls(), 4);
}

TEST(Planner, SeesAWeightChange) {
  Tensor weight = random_tensor({32, 6});
  const Tensor original = weight.clone();
  const Tensor x = random_tensor({3, 6});
  Planned model([&](const Tensor& input) { return linear(input, weight); });
  const Tensor before = model(x);
  EXPECT_EQ(values_of(weight), values_of(original));
  weight.mul_(2);
  EXPECT_EQ(values_of(model(x)), values_of(before * 2));
  float* exposed = weight.data_ptr<float>();
  model(x);
  std::fill_n(exposed, weight.numel(), 0.0F);
  EXPECT_EQ(values_of(model(x)), values_of(before * 0));
}

TEST(Planner, SharesATiedWeightAmongPlans) {
  const Tensor table = random_tensor({70, 9});
  const Tensor original = table.clone();
  Planned model([&](const Tensor& ids) { return linear(embedding(table, ids), table); });
  for (const int64_t count : {3, 70}) {
    const Tensor ids = arange(70 - count, 70);
    EXPECT_TRUE(is_close(model(ids), values_of(linear(embedding(original, ids), original)), 1e-6));
  }
  EXPECT_THAT([&] { model(arange(68, 71)); }, fails_with("index 70"));
}

TEST(Planner, UpdatesStateAndInputsInPlace) {
  Tensor state = zeros({2, 3});
  Planned model([&](const Tensor& x) {
    state.select(0, 1).add_(x.mul_(2));
    return state;
  });
  const Tensor x = ones({3});
  const Tensor first = model(x);
  EXPECT_THAT(values_of(model(x)), ElementsAre(0, 0, 0, 6, 6, 6));
  EXPECT_THAT(values_of(first), ElementsAre(0, 0, 0, 2, 2, 2));
  EXPECT_THAT(values_of(x), ElementsAre(4, 4, 4));
  EXPECT_EQ(model.calls(), 1);
}

TEST(Planner, InterpretsWhatDependsOnValues) {
  Planned model([](const Tensor& x) { return x.sum().item<float>() > 0 ? x + 1 : x - 1; });
  EXPECT_THAT(values_of(model(ones({1}))), ElementsAre(2));
  EXPECT_THAT(values_of(model(-ones({1}))), ElementsAre(-2));
}

TEST(Planner, ServesManyThreadsAndShapes) {
  const Tensor weight = random_tensor({48, 16});
  const Tensor original = weight.clone();
  Planned model([&](const Tensor& x) { return linear(linear(x, weight).relu(), weight.t()); });
  const auto call = [&] {
    for (int64_t rows = 1; rows < 80; ++rows) {
      const Tensor x = random_tensor({rows % 40 + 1, 16});
      EXPECT_TRUE(
          is_close(model(x), values_of(linear(linear(x, original).relu(), original.t())), 1e-5));
    }
  };
  std::thread second(call);
  std::thread third(call);
  call();
  second.join();
  third.join();
}

}  // namespace
}  // namespace taper::test
