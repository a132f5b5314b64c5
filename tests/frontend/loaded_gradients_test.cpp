// When a loaded model records, and that its plans see every change of a weight. The gradients
// themselves are in tests/python/test_fine_tuning.py.
#include <sstream>

#include "support.h"
#include "taper/optim.h"
#include "taper/taper.h"

namespace taper::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

jit::Module fixture(const char* name) {
  return load(str(TAPER_SOURCE_DIR "/tests/formats/", name));
}

// Its weight is [[1, 2], [3, 4]].
jit::Module linear() { return fixture("tally.pt").attr("layer").toModule(); }

Tensor call(const jit::Module& model, const Tensor& x = ones({2})) {
  return model.forward({x}).toTensor();
}

bool is_planned(const Tensor& result) {
  return result.grad_fn()->name() == "the call of a loaded model";
}

TEST(LoadedGradients, RecordOnlyOnceABackwardPassComes) {
  const jit::Module model = linear();
  const Tensor x = tensor_of({5, 6}, {2}).requires_grad_();
  EXPECT_TRUE(is_planned(call(model, x)));
  const Tensor y = call(model, x);
  ASSERT_TRUE(is_planned(y));
  y.sum().backward();
  EXPECT_THAT(values_of(x.grad()), ElementsAre(4, 6));
  EXPECT_THAT(values_of(model.parameters()[0].grad()), ElementsAre(5, 6, 5, 6));
  EXPECT_THAT([&] { y.sum().backward(); }, fails_with("second time"));
  EXPECT_FALSE(is_planned(call(model, x)));
  const NoGradGuard no_grad;
  EXPECT_FALSE(call(model, x).requires_grad());
}

TEST(LoadedGradients, ACallWithEffectsHasThemOnce) {
  const jit::Module scripted = fixture("tally.pt");
  call(scripted).sum().backward();
  EXPECT_EQ(scripted.attr("calls").toInt(), 1);

  for (const bool has_plan : {false, true}) {
    const jit::Module exported = fixture("counter.pt2");
    const Tensor total = zeros({2, 2});
    const auto count = [&] {
      return exported.get_method("forward").call_flat({ones({2, 3}), total, ones({2, 2})})[0];
    };
    if (const NoGradGuard no_grad; has_plan) count();
    count().toTensor().sum().backward();
    EXPECT_THAT(values_of(exported.buffers()[0]), ElementsAre(has_plan ? 4 : 2));
    EXPECT_THAT(values_of(total), testing::Each(has_plan ? 2 : 1));
  }
}

TEST(LoadedGradients, FlowThroughChainedCallsAndRunHooksOnce) {
  const jit::Module model = linear();
  const Tensor weight = model.parameters()[0];
  int hook_calls = 0;
  weight.register_hook([&](const Tensor& /*gradient*/) { ++hook_calls; });
  const Tensor loss = call(model, call(model)).sum();
  const Tensor first = autograd::grad({loss}, {weight}, {}, true, /*create_graph=*/true)[0];
  EXPECT_THAT(values_of(first), ElementsAre(7, 11, 9, 13));
  EXPECT_EQ(hook_calls, 1);
  first.sum().backward();
  EXPECT_THAT(values_of(weight.grad()), ElementsAre(4, 4, 4, 4));
}

TEST(LoadedGradients, OutliveTheirModelAndItsChanges) {
  jit::Module model = linear();
  const Tensor x = ones({2}).requires_grad_();
  const Tensor y = call(model, x);
  model.setattr("weight", zeros({2, 2}));
  model = {};
  y.sum().backward();
  EXPECT_THAT(values_of(x.grad()), ElementsAre(4, 6));
}

TEST(LoadedGradients, NoticeAWriteBeforeBackward) {
  const jit::Module model = linear();
  const Tensor y = call(model);
  model.parameters()[0].detach().add_(1);
  EXPECT_THAT([&] { y.sum().backward(); }, fails_with("inplace"));
}

TEST(LoadedGradients, NeverReplayOtherValues) {
  const jit::Module model = linear();
  std::array buffer{1.0F, 2.0F};
  const Tensor y = call(model, from_blob(buffer.data(), {2}));
  buffer.fill(0);
  y.sum().backward();
  EXPECT_THAT(values_of(model.parameters()[0].grad()), ElementsAre(1, 2, 1, 2));

  const jit::Module changed = linear();
  const Tensor z = call(changed);
  changed.parameters()[0].data().add_(1);
  EXPECT_THAT([&] { z.sum().backward(); }, fails_with("call the model again"));
}

TEST(LoadedGradients, AreAbsentFromAFrozenModel) {
  const jit::Module model = linear();
  const jit::Module frozen = jit::freeze(model);
  EXPECT_FALSE(call(frozen).requires_grad());
  EXPECT_TRUE(call(model).requires_grad());
  EXPECT_TRUE(call(model.clone()).requires_grad());
  const Tensor x = ones({2}).requires_grad_();
  call(frozen, x).sum().backward();
  EXPECT_THAT(values_of(x.grad()), ElementsAre(4, 6));
  model.train();
  EXPECT_THAT([&] { jit::freeze(model); }, fails_with("eval()"));
}

// Each fills the weight with the value.
using Route = void (*)(const Tensor& weight, float value);
constexpr Route kRoutes[]{
    [](const Tensor& weight, float value) {
      const NoGradGuard no_grad;
      weight.fill_(value);
    },
    [](const Tensor& weight, float value) {
      const InferenceMode inference;
      weight.view({-1}).fill_(value);
    },
    [](const Tensor& weight, float value) { weight.data().fill_(value); },
    [](const Tensor& weight, float value) { weight.set_data(full({2, 2}, value)); },
    [](const Tensor& weight, float value) { std::fill_n(weight.data_ptr<float>(), 4, value); },
    [](const Tensor& weight, float value) {
      for (int i = 0; i < 4; ++i) weight.accessor<float, 2>()[i / 2][i % 2] = value;
    },
    [](const Tensor& weight, float value) {
      std::stringstream stream;
      save(full({2, 2}, value), stream);
      Tensor handle = weight;
      load(handle, stream);
    },
    [](const Tensor& weight, float value) {
      weight.mutable_grad() = weight.detach() - value;
      optim::SGD({weight}, 1.0).step();
    }};

TEST(LoadedWeights, NoPairOfRoutesLeavesAStalePlan) {
  for (const bool in_grad_mode : {false, true}) {
    for (const Route& first : kRoutes) {
      for (const Route& second : kRoutes) {
        SCOPED_TRACE(str("routes ", &first - kRoutes, " and ", &second - kRoutes));
        const jit::Module model = linear();
        const auto result = [&] {
          const AutoGradMode mode(in_grad_mode);
          return values_of(call(model));
        };
        EXPECT_THAT(result(), ElementsAre(3, 7));
        const Tensor weight = model.parameters()[0];
        first(weight, 4);
        EXPECT_THAT(result(), ElementsAre(8, 8));
        second(weight, 5);
        EXPECT_THAT(result(), ElementsAre(10, 10));
      }
    }
  }
}

TEST(LoadedWeights, APlanSeesAKeptPointerAndANewLayout) {
  const NoGradGuard no_grad;
  const jit::Module model = linear();
  const Tensor weight = model.parameters()[0];
  call(model);
  weight.set_data(weight.t());
  EXPECT_THAT(values_of(call(model)), ElementsAre(4, 6));
  auto* const elements = weight.data_ptr<float>();
  call(model);
  elements[0] = 0;
  EXPECT_THAT(values_of(call(model)), ElementsAre(3, 6));
  weight.set_data(weight.t());
  EXPECT_THAT(values_of(call(model)), ElementsAre(2, 7));
}

TEST(Modules, AreMadeCopiedAndShown) {
  const jit::Module inner("Inner");
  inner.register_parameter("weight", ones({2}), /*is_buffer=*/false);
  const jit::Module outer("Outer");
  outer.register_module("inner", inner);
  const jit::Module twin = outer.clone();
  inner.register_buffer("count", zeros({}));
  EXPECT_TRUE(twin.buffers().empty());
  std::stringstream stream;
  outer.save(stream);
  EXPECT_EQ(jit::load(stream).named_buffers().at(0).name, "inner.count");
  EXPECT_THAT([&] { outer._save_for_mobile(stream); }, fails_with("lite"));

  const jit::Module model = fixture("tally.pt");
  EXPECT_THAT([&] { model.register_buffer("new", ones({1})); }, fails_with("cannot gain"));
  EXPECT_THAT([&] { outer.register_module("loaded", model); }, fails_with("on its own"));
  const jit::Module copy = model.copy();
  copy.setattr("gain", 2.0);
  EXPECT_THAT(values_of(call(copy)), ElementsAre(6, 14));
  EXPECT_THAT(values_of(call(model)), ElementsAre(3, 7));
  EXPECT_TRUE(copy.children()[0] == model.children()[0]);
  EXPECT_EQ(model.children()[0].type()->name()->name(), "Linear");
  EXPECT_THAT(model.dump_to_str(true, true, false),
              testing::AllOf(HasSubstr("\n    gain = 1.\n"), HasSubstr("\n        weight = ...\n"),
                             HasSubstr("(key: str) -> Dict[str, int]")));
}

}  // namespace
}  // namespace taper::test
