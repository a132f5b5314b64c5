// The C++ interface to TorchScript modules. make_fixture.py writes the model.
#include <fstream>

#include "support.h"
#include "torch/script.h"

namespace taper::test {
namespace {

using testing::ElementsAre;

constexpr const char* kPath = TAPER_SOURCE_DIR "/tests/formats/tally.pt";

std::vector<double> call(const jit::Module& model) {
  return values_of(model.forward({ones({2})}).toTensor());
}

TEST(Script, LoadsFromAStreamWithExtraFiles) {
  std::ifstream in(kPath, std::ios::binary);
  torch::jit::ExtraFilesMap files{{"labels.txt", ""}, {"absent", "kept"}};
  const torch::jit::mobile::Module model = torch::jit::_load_for_mobile(in, torch::kCPU, files);
  EXPECT_THAT(call(model), ElementsAre(3, 7));
  EXPECT_EQ(files["labels.txt"], "cat\ndog");
  EXPECT_EQ(files["absent"], "kept");
  EXPECT_THAT(
      [] {
        std::ifstream none(std::string(kPath) + ".absent");
        torch::jit::load(none);
      },
      fails_with("not open"));
}

TEST(Script, KeepsAttributesBetweenCallsAndMethods) {
  const jit::Module model = torch::jit::optimize_for_inference(torch::jit::freeze(load(kPath)));
  call(model);
  call(model);
  EXPECT_EQ(model.attr("calls").toInt(), 2);
  const auto report = model.run_method("report", "seen").toGenericDict();
  EXPECT_EQ(report.at("seen").toInt(), 2);
  EXPECT_THAT([&] { model.run_method("report", 1); },
              fails_with("input \"key\": expected str, got 1"));
  EXPECT_THAT([&] { model.get_method("other"); }, fails_with("[\"forward\", \"report\"]"));
}

TEST(Script, PlansSeeEveryChange) {
  const jit::Module model = load(kPath);
  EXPECT_THAT(call(model), ElementsAre(3, 7));
  model.train();
  EXPECT_THAT(call(model), ElementsAre(-3, -7));
  model.eval();
  model.setattr("gain", 2.0);
  EXPECT_THAT(call(model), ElementsAre(6, 14));
  model.attr("offsets").toList().push_back(1.0);
  EXPECT_THAT(call(model), ElementsAre(7, 15));

  const auto parameters = model.named_parameters();
  ASSERT_EQ(parameters.size(), 1);
  EXPECT_EQ(parameters[0].name, "layer.weight");
  parameters[0].value.data().fill_(1);
  EXPECT_THAT(call(model), ElementsAre(5, 5));
  EXPECT_THAT(call(model.attr("layer").toModule()), ElementsAre(2, 2));

  model.to(kDouble);
  EXPECT_EQ(model.forward({ones({2}, kDouble)}).toTensor().dtype(), kDouble);
  EXPECT_THAT([&] { call(model); }, fails_with("one dtype"));
}

}  // namespace
}  // namespace taper::test
