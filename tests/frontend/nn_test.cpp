// What is particular to taper's nn: its errors, and where it takes more than libtorch does.
#include "taper/nn.h"

#include "support.h"
#include "taper/ops/random.h"

namespace taper::nn {
namespace {

using ::testing::HasSubstr;

template <class Call>
void expect_error(const Call& call, const char* message) {
  EXPECT_THAT(call, ::testing::ThrowsMessage<Error>(HasSubstr(message)));
}

void expect_same(const Tensor& actual, const Tensor& expected) {
  ASSERT_EQ(actual.sizes().vec(), expected.sizes().vec());
  EXPECT_LT((actual - expected).abs().max().item<double>(), 1e-5);
}

struct Plain : Module {
  Tensor forward(const Tensor& input, double gain = 2) const { return input * gain; }
};

struct Parent : Cloneable<Parent> {
  void reset() override { register_module("child", std::make_shared<Plain>()); }
};

TEST(Module, ErrorsSayWhatToDo) {
  const Tensor input = ones({1, 2});
  expect_error([&] { Linear(nullptr)(input); }, "assign a module to it");
  expect_error([] { Plain().register_module("none", std::shared_ptr<Plain>()); },
               "expected a module for 'none', got null");
  expect_error([] { Plain().modules(); }, "make it with std::make_shared");
  expect_error([&] { AnyModule(Plain()).forward(input); }, "FORWARD_HAS_DEFAULT_ARGS");
  expect_error([&] { AnyModule(Plain()).forward(input, 2); },
               "expected an argument of type double, got int");
  expect_error([] { Sequential(ReLU())->at<TanhImpl>(0); },
               "of type torch::nn::TanhImpl, got torch::nn::ReLUImpl");
  expect_error([&] { BatchNorm1d(2)(input); }, "use a larger batch, or call eval()");
  Parent parent;
  parent.reset();
  expect_error([&] { parent.clone(); }, "derive it from torch::nn::Cloneable");
}

TEST(Module, ApplyMayAddChildren) {
  const auto root = std::make_shared<Plain>();
  root->register_module("first", ReLU());
  int visits = 0;
  root->apply([&](Module& module) {
    if (++visits < 20 && &module != root.get())
      root->register_module(std::to_string(visits), ReLU());
  });
  EXPECT_EQ(visits, 20);
}

TEST(ModuleList, ChildrenFollowAnInsertion) {
  ModuleList list{ReLU(), Tanh(), Sigmoid()};
  list->insert(0, Identity());
  EXPECT_EQ(list->children(), std::vector(list->begin(), list->end()));
  expect_error([&] { list->insert(5, ReLU()); }, "index 5 is out of range for 4 elements");
  EXPECT_EQ(list->children().size(), 4);
}

TEST(Conv, SamePaddingOfAnUnevenKernelKeepsTheSize) {
  Conv2d conv(Conv2dOptions(1, 1, {1, 3}).padding(kSame).padding_mode(kReplicate));
  const Tensor image = randn({1, 1, 4, 5});
  const Tensor padded =
      functional::pad(image, functional::PadFuncOptions({1, 1, 0, 0}).mode(kReplicate));
  expect_same(conv(image), functional::conv2d(padded, conv->weight) + conv->bias);
}

TEST(ConvTranspose, OutputSizeCountsTheDilation) {
  ConvTranspose1d conv(ConvTranspose1dOptions(1, 1, 3).stride(2).dilation(2));
  const int64_t reachable = 12;
  const int64_t too_large = 13;
  EXPECT_EQ(conv(ones({1, 1, 4}), IntArrayRef(reachable)).size(2), reachable);
  expect_error([&] { conv(ones({1, 1, 4}), IntArrayRef(too_large)); }, "from 11 to 12");
}

TEST(RecurrentCell, TakesOneRowWithoutAState) {
  GRUCell cell(3, 2);
  const Tensor row = randn({3});
  expect_same(cell(row), cell(row.unsqueeze(0))[0]);
}

TEST(MultiheadAttention, TakesAMaskForEachHeadAndValuesOfAnotherSize) {
  MultiheadAttention attention(MultiheadAttentionOptions(4, 2).kdim(3).vdim(5));
  const Tensor query = randn({2, 3, 4});
  const Tensor key = randn({6, 3, 3});
  const Tensor value = randn({6, 3, 5});
  const Tensor mask = randn({2, 6});
  const auto attend = [&](const Tensor& added, bool need_weights) {
    return std::get<0>(attention(query, key, value, Tensor(), need_weights, added));
  };
  expect_same(attend(mask.expand({6, 2, 6}), false), attend(mask, true));
}

TEST(Init, OrthogonalHoldsForALargeSquare) {
  const Tensor weight = init::orthogonal_(empty({300, 300}));
  expect_same(weight.mm(weight.t()), eye(300));
}

}  // namespace
}  // namespace taper::nn
