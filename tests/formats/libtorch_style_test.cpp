// The spellings that libtorch programs use around modules and values.
#include "support.h"
#include "torch/csrc/jit/runtime/graph_executor.h"
#include "torch/script.h"

namespace {

using taper::test::fails_with;
using taper::test::values_of;
using testing::ElementsAre;

torch::jit::Module load_tally() {
  return torch::jit::load(TAPER_SOURCE_DIR "/tests/formats/tally.pt");
}

std::vector<double> call(const torch::jit::Module& model) {
  return values_of(model.forward({torch::ones({2})}).toTensor());
}

template <class List>
std::vector<std::string> names_in(const List& list) {
  std::vector<std::string> names;
  names.reserve(list.size());
  for (const auto& item : list) names.push_back(item.name);
  return names;
}

TEST(LibtorchStyle, GuardsAndTuningLeaveResultsAlone) {
  const torch::NoGradGuard no_grad;
  const c10::InferenceMode inference;
  const torch::autograd::AutoGradMode grad_mode(false);
  const torch::jit::GraphOptimizerEnabledGuard optimizer(false);
  torch::jit::getProfilingMode() = false;
  torch::jit::setFusionStrategy({{torch::jit::FusionBehavior::DYNAMIC, 1}});
  const torch::jit::script::Module model = load_tally();
  torch::jit::Stack stack{torch::ones({2})};
  model.get_method("forward").run(stack);
  ASSERT_EQ(stack.size(), 1);
  EXPECT_THAT(values_of(stack[0].toTensor()), ElementsAre(3, 7));
  EXPECT_THAT(values_of(model({}, {{"x", torch::ones({2})}}).toTensor()), ElementsAre(3, 7));
}

TEST(LibtorchStyle, ListsChildrenAndAttributes) {
  const torch::jit::Module model = load_tally();
  EXPECT_EQ(model.children().size(), 1);
  EXPECT_EQ(model.modules().size(), 2);
  EXPECT_THAT(names_in(model.named_attributes()), testing::IsSupersetOf({"gain", "layer.weight"}));
  EXPECT_THAT(names_in(model.named_attributes(false)),
              testing::Not(testing::Contains("layer.weight")));
}

TEST(LibtorchStyle, AnAttributeKeepsItsType) {
  const torch::jit::Module model = load_tally();
  EXPECT_THAT([&] { model.setattr("calls", 0.5); },
              fails_with("attribute \"calls\": expected int, got 0.5"));
  EXPECT_THAT([&] { model.setattr("offsets", std::vector<std::string>{"a"}); },
              fails_with("expected List[float]"));
  model.setattr("gain", 2);
  EXPECT_EQ(model.attr("gain").toDouble(), 2);
}

TEST(LibtorchStyle, ACloneSharesNothing) {
  torch::jit::Module model = load_tally();
  call(model);
  const torch::jit::Module clone = model.clone();
  model.parameters()[0].data().zero_();
  model.attr("offsets").toDoubleList().push_back(1);
  EXPECT_THAT(call(model), ElementsAre(1, 1));
  EXPECT_EQ(clone.attr("calls").toInt(), 1);
  model = {};
  EXPECT_THAT(call(clone), ElementsAre(3, 7));
  EXPECT_THAT(call(clone.attr("layer").toModule().clone()), ElementsAre(3, 7));
}

TEST(LibtorchStyle, ACloneOfAnExportedModelHasItsOwnState) {
  const auto count = [](const torch::jit::Module& model) {
    const auto pair = std::make_tuple(torch::zeros({2, 2}), torch::zeros({2, 2}));
    model.forward({torch::zeros({2, 3}), pair, 2});
    return model.attr("calls").toTensor().item<float>();
  };
  const auto model = torch::jit::load(TAPER_SOURCE_DIR "/tests/formats/counter.pt2");
  EXPECT_EQ(count(model), 2);
  const auto clone = model.clone();
  EXPECT_EQ(count(clone), 4);
  EXPECT_EQ(count(clone), 6);
  EXPECT_EQ(count(model), 4);
}

TEST(LibtorchStyle, ConvertsValues) {
  const torch::Tensor x = torch::ones({2, 3});
  const c10::IValue sizes = x.sizes();
  EXPECT_TRUE(sizes.isIntList());
  EXPECT_FALSE(sizes.isDoubleList());
  EXPECT_EQ(sizes.toIntList()[1], 3);
  EXPECT_THAT(sizes.to<std::vector<int64_t>>(), ElementsAre(2, 3));
  EXPECT_EQ(c10::IValue("text").toString()->string(), "text");
  EXPECT_EQ(c10::IValue().toOptional<int64_t>(), c10::nullopt);

  const c10::intrusive_ptr<c10::ivalue::Tuple> single = c10::ivalue::Tuple::create(x);
  EXPECT_TRUE(single->elements().vec().at(0).toTensor().is_same(x));
  const c10::IValue pair = c10::ivalue::Tuple::create({4, "four"});
  EXPECT_EQ((pair.to<std::tuple<int64_t, std::string>>()), std::tuple(4, "four"));
}

TEST(LibtorchStyle, BuildsListsAndDicts) {
  const c10::impl::GenericList generic(c10::IntType::get());
  generic.reserve(3);
  for (const int number : {1, 2, 3}) generic.emplace_back(number);
  const c10::List<int64_t> before = c10::impl::toTypedList<int64_t>(generic).copy();
  generic.pop_back();
  EXPECT_THAT(c10::IValue(generic).toIntVector(), ElementsAre(1, 2));
  EXPECT_THAT(before.vec(), ElementsAre(1, 2, 3));
  generic.clear();
  EXPECT_THAT([&] { generic.pop_back(); }, fails_with("a list of 0 elements"));

  const c10::IValue map = std::unordered_map<std::string, double>{{"a", 1}, {"b", 2}};
  const auto dict = c10::impl::toTypedDict<std::string, double>(map.toGenericDict());
  EXPECT_EQ(dict.find("b")->value(), 2);
  EXPECT_EQ(dict.erase("b"), 1);
  EXPECT_TRUE(dict.find("b") == dict.end());
  EXPECT_TRUE(c10::impl::GenericDict(c10::StringType::get(), c10::TensorType::get()).empty());
}

at::Tensor shift(const at::Tensor& x, c10::optional<at::Tensor> by, at::IntArrayRef sizes) {
  TORCH_CHECK(x.sizes() == sizes, "got ", x.sizes(), " of ", x.scalar_type(), " on ", x.device());
  TORCH_CHECK(by.has_value());
  return x + *by;
}

TEST(LibtorchStyle, RegistersOpsTheOlderWay) {
  torch::RegisterOperators("older::shift", &shift).op("older::twice", [](int64_t n) {
    return 2 * n;
  });
  const torch::Tensor x = torch::ones({2});
  EXPECT_THAT(values_of(taper::call_op("older::shift", {x, x, x.sizes()}).toTensor()),
              ElementsAre(2, 2));
  EXPECT_EQ(taper::call_op("older::twice", {4}).toInt(), 8);
  const auto shifted = [&](const c10::IValue& by, int64_t size) {
    return [&x, by, size] { taper::call_op("older::shift", {x, by, std::vector{size}}); };
  };
  EXPECT_THAT(shifted(x, 3), fails_with("got [2] of Float on cpu"));
  EXPECT_THAT(shifted({}, 2), fails_with("expected by.has_value()"));
}

}  // namespace
