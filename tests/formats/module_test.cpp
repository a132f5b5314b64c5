// jit::Module through libtorch's names, on the model of make_fixture.py.
#include <torch/script.h>

#include <filesystem>
#include <fstream>
#include <type_traits>

#include "support.h"

namespace taper {
namespace {

using test::fails_with;
using test::tensor_of;
using test::values_of;
using testing::ElementsAre;

static_assert(std::is_same_v<torch::jit::script::Module, jit::Module>);
static_assert(std::is_same_v<torch::jit::IValue, c10::IValue>);
static_assert(std::is_same_v<at::Tensor, torch::Tensor>);
static_assert(std::is_same_v<c10::Error, Error>);

constexpr const char* kModelPath = TAPER_SOURCE_DIR "/tests/formats/counter.pt2";

IValue tuple_of(std::vector<IValue> elements) { return ivalue::Tuple::create(std::move(elements)); }

class ModuleTest : public testing::Test {
 protected:
  std::vector<IValue> call() { return model.forward({pixels, pair(), 2}).toTuple()->elements(); }
  IValue pair() { return tuple_of({total, addend}); }

  torch::jit::Module model = torch::jit::load(kModelPath);
  Tensor pixels = tensor_of({1, 1, 1, 2, 2, 2}, {2, 3});
  Tensor total = tensor_of({10, 20, 30, 40}, {2, 2});
  Tensor addend = tensor_of({1, 2, 3, 4}, {2, 2});
};

TEST_F(ModuleTest, NestsItsResultsAsPythonDid) {
  const std::vector<IValue> results = call();
  ASSERT_EQ(results.size(), 3);
  EXPECT_THAT(values_of(results[0].toTensor()), ElementsAre(1, 2, 3, 8, 10, 12));
  ASSERT_EQ(results[1].toListRef().size(), 2);
  EXPECT_TRUE(results[1].toListRef()[1].isNone());
  EXPECT_EQ((*results[2].toGenericDict().begin()).value().toInt(), 2);
}

TEST_F(ModuleTest, KeepsItsStateFromCallToCall) {
  for (const double calls : {2, 4, 6}) {
    EXPECT_THAT(values_of(call()[1].toListRef()[0].toTensor()), ElementsAre(calls));
  }
  EXPECT_THAT(
      values_of(model.get_method("forward").interpret({pixels, total, addend})[1].toTensor()),
      ElementsAre(8));
  EXPECT_THAT(values_of(total), ElementsAre(14, 28, 42, 56));
}

TEST_F(ModuleTest, TakesAnyStridesAndWritesBack) {
  pixels = tensor_of({1, 1, 1, 2, 2, 2}, {2, 3}, kFloat, {1, 5});
  total = tensor_of({10, 20, 30, 40}, {2, 2}, kFloat, {1, 2});
  addend = tensor_of({1, 2, 1, 2}, {2, 2}, kFloat, {0, 1});
  const uint64_t writes = pixels.impl().storage->writes();
  EXPECT_THAT(values_of(call()[0].toTensor()), ElementsAre(1, 2, 3, 8, 10, 12));
  call();
  EXPECT_THAT(values_of(total), ElementsAre(12, 24, 32, 44));
  EXPECT_EQ(pixels.impl().storage->writes(), writes);
}

TEST_F(ModuleTest, RefusesToWriteBackToAnExpandedInput) {
  total = tensor_of({1, 2, 1, 2}, {2, 2}, kFloat, {0, 1});
  EXPECT_THAT([&] { call(); }, fails_with("an input whose elements share memory"));
}

TEST_F(ModuleTest, ConstantsMayBeLeftOutButNotChanged) {
  EXPECT_TRUE(model.forward({pixels, pair()}).isTuple());
  EXPECT_THAT([&] { model.forward({pixels, pair(), 3}); },
              fails_with("input \"step\": expected 2 (fixed at export), got 3"));
}

TEST_F(ModuleTest, NamesTheInputThatIsWrong) {
  const auto with_pixels = [&](const IValue& wrong) {
    return [=, this] { model.forward({wrong, pair(), 2}); };
  };
  const std::string expected = "input \"pixels\": expected float32 [2, 3], got ";
  EXPECT_THAT(with_pixels(test::poisoned({3, 2}, kDouble)),
              fails_with(expected + "float64 [3, 2]"));
  EXPECT_THAT(with_pixels(test::poisoned({6})), fails_with(expected + "float32 [6]"));
  EXPECT_THAT(with_pixels(Tensor()), fails_with(expected + "an undefined tensor"));
  EXPECT_THAT(with_pixels(1.5), fails_with(expected + "1.5"));
  EXPECT_THAT(with_pixels(pair()), fails_with(expected + "Tuple"));
}

TEST_F(ModuleTest, CountsItsInputs) {
  EXPECT_THAT([&] { model.forward({pixels}); },
              fails_with("expected 3 inputs (\"pixels\": float32 [2, 3], "));
  EXPECT_THAT([&] { model.forward({pixels, pair(), 2, 2}); }, fails_with("got 4"));
  EXPECT_THAT([&] { model.get_method("forward").call_flat({}); }, fails_with("expected 4 inputs"));
  EXPECT_THAT([&] { model.forward({pixels, total, 2}); },
              fails_with("argument 2 of 3: expected a tuple or list, got Tensor"));
  EXPECT_THAT([&] { model.forward({pixels, tuple_of({total}), 2}); },
              fails_with("argument 2 of 3: expected a tuple or list of 2, got one of 1"));
}

TEST_F(ModuleTest, KeepsItsAnswersWhenItsFileIsOverwritten) {
  const std::string path = testing::TempDir() + "taper_overwritten.pt2";
  std::filesystem::copy_file(kModelPath, path, std::filesystem::copy_options::overwrite_existing);
  model = torch::jit::load(path);
  std::ofstream(path, std::ios::in) << std::string(std::filesystem::file_size(kModelPath), '\xff');
  EXPECT_THAT([&] { torch::jit::load(path); }, fails_with(path));
  EXPECT_THAT(values_of(call()[0].toTensor()), ElementsAre(1, 2, 3, 8, 10, 12));
  std::filesystem::remove(path);
}

TEST(Inspect, DescribesTheModel) {
  const ModelInfo info = inspect(kModelPath);
  ASSERT_EQ(info.inputs.size(), 4);
  EXPECT_EQ(info.inputs[0].name, "pixels");
  EXPECT_THAT(info.inputs[0].sizes, ElementsAre(2, 3));
  EXPECT_TRUE(info.inputs[3].constant.has_value());
  ASSERT_EQ(info.results.size(), 4);
  EXPECT_THAT(info.results[0].sizes, ElementsAre(6));
  EXPECT_EQ(info.op_counts.at("aten::add_.Tensor"), 2);
  EXPECT_EQ(info.weight_bytes, 7 * sizeof(float));
}

TEST(EmptyModule, SaysSo) {
  EXPECT_THAT([] { jit::Module().forward({}); }, fails_with("this Module is empty"));
}

}  // namespace
}  // namespace taper
