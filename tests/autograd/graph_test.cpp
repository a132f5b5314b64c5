// What only taper's own graph can show: its depth, its memory, and threads.
#include <thread>

#include "autograd/node.h"
#include "support.h"

namespace taper {
namespace {

using autograd::AutogradContext;
using autograd::variable_list;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::weak_ptr<Storage> storage_of(const Tensor& tensor) { return tensor.impl().storage; }

struct Keeper : autograd::Function<Keeper> {
  static Tensor forward(AutogradContext* context, const Tensor& x) {
    Tensor y = x.exp();
    context->save_for_backward({x, y});
    return y;
  }
  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    return {gradients[0] * context->get_saved_variables()[1]};
  }
};

TEST(Graph, AMillionStepsNeitherOverflowNorLeak) {
  constexpr int kSteps = 1'000'000;
  const Tensor x = ones({1}, kDouble).requires_grad_();
  Tensor y = x + 1;
  const std::weak_ptr<autograd::Node> first = y.grad_fn();
  for (int i = 0; i < kSteps / 2; ++i) y = y.neg() + x * 0;
  y.backward();
  EXPECT_EQ(x.grad().item<double>(), 1);
  y.reset();
  EXPECT_TRUE(first.expired());
}

TEST(Graph, FreesWhatItKeptAfterAPassOrWithTheResult) {
  for (const bool runs_backward : {false, true}) {
    Tensor hidden = ones({3}).requires_grad_().exp();
    const std::weak_ptr<Storage> kept = storage_of(hidden);
    Tensor loss = Keeper::apply(hidden).sum();
    hidden.reset();
    EXPECT_FALSE(kept.expired());
    runs_backward ? loss.backward() : loss.reset();
    EXPECT_TRUE(kept.expired());
  }
}

TEST(Graph, HasNoCycleThroughWritesOrGradients) {
  std::weak_ptr<Storage> of_leaf;
  std::weak_ptr<Storage> of_result;
  {
    const Tensor x = ones({3}).requires_grad_();
    const Tensor y = x.sin();
    y.retain_grad();
    y[0].add_(x[1] * y[2].clone());
    y.square().sum().backward({}, true, /*create_graph=*/true);
    of_leaf = storage_of(x);
    of_result = storage_of(y);
  }
  EXPECT_TRUE(of_leaf.expired());
  EXPECT_TRUE(of_result.expired());
}

TEST(Graph, ThreadsAddToOneLeaf) {
  const Tensor x = ones({64}).requires_grad_();
  const auto train = [&] {
    for (int i = 0; i < 500; ++i) (x * 2).sum().backward();
  };
  std::thread other(train);
  train();
  other.join();
  EXPECT_TRUE((x.grad() == 2000).all().item<bool>());
}

TEST(Graph, NeverChangesAGradientThatTheCallerHolds) {
  const Tensor x = ones({2}).requires_grad_();
  const Tensor given = ones({2});
  (x + x + x.view({2})).backward(given);
  x.grad().mul_(2);
  EXPECT_EQ(given.sum().item<float>(), 2);
  EXPECT_EQ(x.grad().sum().item<float>(), 12);
}

TEST(Graph, NamesTheStepThatGivesANaN) {
  const Tensor x = zeros({1}).requires_grad_();
  const autograd::DetectAnomalyGuard detect;
  EXPECT_THAT([&] { (x.sqrt() * 0).backward(); }, ThrowsMessage<Error>(HasSubstr("nan values")));
}

}  // namespace
}  // namespace taper
