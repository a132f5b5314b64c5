// Random numbers. The bounds are five standard errors, and the seeds are fixed.
#include <set>

#include "backends/compute/gpu.h"
#include "planned.h"

namespace taper::test {
namespace {

constexpr int64_t kCount = 20'011;

void expect_mean(const Tensor& values, double mean, double variance) {
  EXPECT_NEAR(values.mean().item<double>(), mean, 5 * std::sqrt(variance / double(values.numel())));
}

TEST(Random, Uniform) {
  manual_seed(1);
  const Tensor x = rand({kCount}, test_device()).to(kCPU, kDouble);
  EXPECT_GE(x.min().item<double>(), 0);
  EXPECT_LT(x.max().item<double>(), 1);
  expect_mean(x, 0.5, 1.0 / 12);
  expect_mean(x * x, 1.0 / 3, 4.0 / 45);
  expect_mean((x.slice(0, 1) - 0.5) * (x.slice(0, 0, -1) - 0.5), 0, 1.0 / 144);
}

TEST(Random, Normal) {
  manual_seed(2);
  const Tensor x = randn({kCount}, test_device()).to(kCPU, kDouble);
  expect_mean(x, 0, 1);
  expect_mean(x * x, 1, 2);
  expect_mean(x.pow(4), 3, 96);
}

TEST(Random, ComesFromTheVendorsLibraryIfThereIsOne) {
  if (test_device().is_cpu()) GTEST_SKIP();
  const int64_t before = fallbacks();
  rand({5}, test_device());
  randn({5}, test_device());
  EXPECT_EQ(fallbacks() - before, compute::Gpu::of(test_device()).driver().has_random() ? 0 : 2);
}

TEST(Random, FollowsItsSeed) {
  const auto draw = [](uint64_t seed) {
    manual_seed(seed);
    return cat({rand({3}, test_device()), randn({7}, test_device()), rand({1}, test_device())})
        .to(kCPU);
  };
  const Tensor first = draw(3);
  EXPECT_FALSE(draw(4).eq(first).any().item<bool>());
  EXPECT_TRUE(matches(draw(3), exactly(first)));
}

TEST(Random, StaysInsideAnOutputWithGaps) {
  const Guarded output(empty({7, 9}), kScattered, {test_device(), std::byte{0xff}}, false);
  Tensor tensor = output.tensor();
  uniform_(tensor, 2, 3);
  EXPECT_TRUE((output.result() - 2.5).abs().le(0.5).all().item<bool>());
}

// Draws that overlapped in the generator's stream would share many numbers, and chance only a few.
TEST(Random, IsFreshOnEachCallOfAPlan) {
  using Draw = Tensor (*)(const Tensor&, TensorOptions, std::optional<MemoryFormat>);
  for (const Draw draw : {Draw(rand_like), Draw(randn_like)}) {
    manual_seed(5);
    Planned model([&](const Tensor& x) { return x + draw(x, {}, std::nullopt); });
    std::set<double> seen;
    for (int call = 0; call < 10; ++call) {
      for (const double x : values_of(model(on_device(zeros({101}))).to(kCPU))) seen.insert(x);
    }
    EXPECT_GE(seen.size(), 10 * 101 - 3);
    EXPECT_EQ(model.recordings(), 1);
  }
}

}  // namespace
}  // namespace taper::test
