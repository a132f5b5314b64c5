// Loading a checkpoint that does not fit its nn::Module.
#include <sstream>

#include "support.h"
#include "taper/nn.h"
#include "taper/serialize.h"

namespace taper::test {
namespace {

struct Bag : nn::Module {
  explicit Bag(std::initializer_list<std::pair<const char*, Tensor>> tensors) {
    for (const auto& [name, tensor] : tensors) register_buffer(name, tensor);
  }
};

std::shared_ptr<Bag> bag(std::initializer_list<std::pair<const char*, Tensor>> tensors) {
  return std::make_shared<Bag>(tensors);
}

TEST(Checkpoints, AMismatchListsEverythingAndChangesNothing) {
  const auto saved = bag({{"fits", ones({2})}, {"wide", ones({3})}, {"whole", ones({1}, kLong)}});
  saved->register_module("old", bag({{"a", ones({1})}, {"b", ones({1})}}));
  std::stringstream stream;
  save(saved, stream);

  const Tensor fits = zeros({2});
  const void* const elements = fits.const_data_ptr();
  auto module = bag({{"fits", fits}, {"wide", zeros({2})}, {"whole", zeros({1})}});
  module->register_module("head", nn::Linear(1, 1));
  EXPECT_THAT([&] { load(module, stream); },
              fails_with("\n  missing: head.weight, head.bias\n  extra: old.a, old.b\n  misshapen: "
                         "wide (expected float32 [2], got float32 [3]), whole (expected float32 "
                         "[1], got int64 [1])"));
  EXPECT_THAT(values_of(fits), testing::Each(0));
  EXPECT_EQ(fits.const_data_ptr(), elements);
}

TEST(Checkpoints, AnArchiveMayHoldMoreThanTheModule) {
  std::stringstream stream;
  save(bag({{"kept", ones({2})}, {"epoch", ones({})}}), stream);
  const Tensor kept = empty({0});
  auto module = bag({{"kept", kept}});
  EXPECT_THAT([&] { load(module, stream); }, fails_with("extra: epoch"));
  EXPECT_EQ(kept.numel(), 0);

  serialize::InputArchive archive;
  archive.load_from(stream);
  module->load(archive);
  EXPECT_THAT(values_of(kept), testing::ElementsAre(1, 1));
}

TEST(Checkpoints, ComeFromTorchScriptToo) {
  const auto module = bag({});
  const auto layer =
      module->register_module("layer", nn::Linear(nn::LinearOptions(2, 2).bias(false)));
  load(module, TAPER_SOURCE_DIR "/tests/formats/tally.pt");
  EXPECT_THAT(values_of(layer->weight), testing::ElementsAre(1, 2, 3, 4));
  EXPECT_THAT([&] { load(module, TAPER_SOURCE_DIR "/tests/formats/counter.pt2"); },
              fails_with("exported program"));
}

}  // namespace
}  // namespace taper::test
