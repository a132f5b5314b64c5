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
      : function_(std::move(function)),
        planner_(
            [this](const std::vector<IValue>& inputs) {
              ++calls_;
              return std::vector<IValue>{function_(inputs[0].toTensor())};
            },
            workspace_) {}

  Tensor operator()(const Tensor& input) {
    if (const auto results = planner_.try_run({input}, nullptr)) return results->front().toTensor();
    const auto lock = workspace_.hold_weights();
    return function_(input);
  }
  int calls() const { return calls_; }

  // Checks the plan against a direct call, and gives the names of its steps.
  std::vector<std::string> steps(const Tensor& input) {
    const Tensor expected = function_(input.clone());
    Profile profile;
    plan::Profiler profiler(profile);
    const Tensor actual = planner_.try_run({input}, &profiler).value()[0].toTensor();
    EXPECT_TRUE(is_close(actual, values_of(expected), 1e-5, 1e-5));
    EXPECT_TRUE(same_layout(expected.sizes(), actual.strides(), expected.strides()));
    std::vector<std::string> names;
    for (const StepTiming& step : profile) names.push_back(step.name);
    return names;
  }

 private:
  std::function<Tensor(Tensor)> function_;
  std::atomic<int> calls_ = 0;
  plan::Workspace workspace_;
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

TEST(Planner, KeepsChannelsLastThroughVolumesAndTransposedConvolutions) {
  const Tensor flat = random_tensor({4, 3, 1, 3, 3});
  const Tensor deep = random_tensor({4, 4, 2, 2, 2});
  const Tensor bias = random_tensor({4});
  Planned model([&](const Tensor& x) {
    const Tensor y = conv3d(conv3d(x, flat, bias).relu(), deep).relu();
    return max_pool3d(conv_transpose3d(y, deep, bias, 2), 2).mean({2, 3, 4});
  });
  EXPECT_THAT(model.steps(random_tensor({1, 3, 4, 7, 7})),
              ElementsAre("conv 3x3 + bias + clamp", "conv 2x2", "conv 2x2 + residual + clamp",
                          "conv 1x1 + bias", "rearrange", "max_pool", "mean"));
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

TEST(Planner, KeepsNoLongRepetitionOfATablesRows) {
  const Tensor table = random_tensor({2, 64});
  Planned model([&](const Tensor& x) { return x + embedding(table, zeros({x.size(0)}, kLong)); });
  EXPECT_THAT(model.steps(random_tensor({4, 64})), ElementsAre("add"));
  EXPECT_THAT(model.steps(random_tensor({400, 64})), ElementsAre("embedding", "add"));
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
    return state.clone();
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

TEST(Planner, ComputesSmallValuesThatFollowFromShapes) {
  Planned model(
      [](const Tensor& x) { return x.view({(full({}, x.size(0)) / 2).item<int64_t>(), 2}) + 1; });
  EXPECT_THAT(model.steps(ones({6})), ElementsAre("add"));
}

TEST(Planner, NeverTakesTheValueOfStateAsKnown) {
  const Tensor count = zeros({1});
  Planned model([&](const Tensor& x) {
    const Tensor result = x + count.item();
    count.add_(1);
    return result.clone();
  });
  for (const double calls : {0, 1, 2})
    EXPECT_THAT(values_of(model(zeros({1}))), ElementsAre(calls));
}

TEST(Planner, KeepsHugeTermsOutOfEpilogues) {
  const Tensor weight = random_tensor({4, 4});
  const Tensor bias = random_tensor({4});
  Planned model([&](const Tensor& x) { return linear(x, weight, bias) + 0x1.8p23 - 0x1.8p23; });
  EXPECT_THAT(model.steps(random_tensor({3, 4}) * 5),
              ElementsAre("linear + bias", "add + subtract"));
}

TEST(Planner, PacksTheSlicesOfAWeightInPlace) {
  const Tensor weight = random_tensor({96, 16});
  const std::vector<double> before = values_of(weight);
  Planned model([&](const Tensor& x) {
    return linear(linear(x, weight.slice(0, 0, 32)).slice(1, 0, 16), weight.slice(0, 32));
  });
  const void* memory = weight.const_data_ptr();
  model.steps(random_tensor({3, 16}));
  EXPECT_NE(weight.const_data_ptr(), memory);
  EXPECT_EQ(values_of(weight), before);
}

TEST(Planner, KeepsDerivedWeightsApart) {
  const Tensor weight = random_tensor({20, 8});
  Planned model([&](const Tensor& x) { return linear(x, weight * (x.size(0) / 2)); });
  for (const int64_t rows : {2, 3, 4, 2}) model.steps(random_tensor({rows, 8}));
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
