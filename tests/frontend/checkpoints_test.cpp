// Loading a checkpoint that does not fit its nn::Module.
#include <sstream>

#include "support.h"
#include "taper/nn.h"
#include "taper/optim.h"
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

struct Training {
  std::shared_ptr<Bag> model;
  optim::Adam optimizer;

  friend void operator<<(serialize::OutputArchive& archive, const Training& training) {
    training.model->save(archive);
    training.optimizer.save(archive);
  }
  friend void operator>>(serialize::InputArchive& archive, Training& training) {
    training.model->load(archive);
    training.optimizer.load(archive);
  }
};

TEST(Checkpoints, AMismatchInTheModelLeavesTheOptimizerToo) {
  const Tensor weight = ones({2}).requires_grad_();
  weight.sum().backward();
  Training saved{bag({}), optim::Adam({weight}, 0.5)};
  saved.optimizer.step();
  std::stringstream stream;
  save(saved, stream);

  Training resumed{bag({{"new", ones({1})}}), optim::Adam({weight}, 0.25)};
  EXPECT_THAT([&] { load(resumed, stream); }, fails_with("missing: new"));
  EXPECT_EQ(resumed.optimizer.param_groups()[0].options().get_lr(), 0.25);
  EXPECT_TRUE(resumed.optimizer.state().empty());
}

TEST(Checkpoints, LoadFromAStreamThatWasRead) {
  std::stringstream stream;
  save({ones({1}), zeros({1})}, stream);
  stream.ignore(4);
  std::vector<Tensor> tensors;
  load(tensors, stream);
  EXPECT_EQ(tensors.size(), 2);
}

TEST(Checkpoints, HoldTheFieldsOfAnOptimizerOfOnesOwn) {
  serialize::OutputArchive out;
  optim::serialize(out, "step", int64_t{3});
  optim::serialize(out, "steps", std::vector<int64_t>{4, 5});
  optim::serialize(out, "buffers", std::vector{ones({2})});
  std::stringstream stream;
  out.save_to(stream);

  serialize::InputArchive in;
  in.load_from(stream);
  int64_t step = 0;
  std::vector<int64_t> steps{9};
  std::vector<Tensor> buffers;
  optim::serialize(in, "step", step);
  optim::serialize(in, "steps", steps);
  optim::serialize(in, "buffers", buffers);
  EXPECT_EQ(step, 3);
  EXPECT_THAT(steps, testing::ElementsAre(4, 5));
  EXPECT_THAT(values_of(buffers.at(0)), testing::ElementsAre(1, 1));
}

TEST(Checkpoints, NameWhatAnotherFileIs) {
  const std::vector<char> bytes = pickle_save(ones({1}));
  Tensor tensor;
  EXPECT_THAT([&] { load(tensor, bytes.data(), bytes.size()); }, fails_with("load_weights"));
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
