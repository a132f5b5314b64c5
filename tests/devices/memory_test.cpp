// The caching allocator, and running out of memory.
#include "harness.h"

namespace taper::test {
namespace {

constexpr int64_t kMebibyte = int64_t{1} << 20;

class DeviceMemory : public OnGpu {
 protected:
  static Tensor take(int64_t bytes) { return empty({bytes}, device(test_device()).dtype(kByte)); }
  static int64_t allocated() { return device_statistics(test_device()).allocated_bytes; }
  static int64_t reserved() { return device_statistics(test_device()).reserved_bytes; }

  void TearDown() override {
    empty_cache(test_device());
    EXPECT_EQ(allocated(), 0);
    EXPECT_EQ(reserved(), 0);
  }
};

TEST_F(DeviceMemory, IsReused) {
  for (const int64_t bytes : {int64_t{1}, kMebibyte, kMebibyte + 1, 40 * kMebibyte}) {
    take(bytes);
    const int64_t cached = reserved();
    EXPECT_GE(cached, bytes);
    const Tensor again = take(bytes);
    EXPECT_EQ(reserved(), cached);
    EXPECT_EQ(allocated(), round_up(bytes, 256));
  }
}

TEST_F(DeviceMemory, JoinsNeighbours) {
  empty_cache(test_device());
  take(30 * kMebibyte);
  Tensors parts{take(10 * kMebibyte), take(10 * kMebibyte), take(10 * kMebibyte)};
  for (const size_t index : {0, 2, 1}) parts[index] = {};
  take(30 * kMebibyte);
  EXPECT_EQ(reserved(), 30 * kMebibyte);
}

TEST_F(DeviceMemory, LiveBlocksKeepTheirContents) {
  Tensors originals(16);
  Tensors copies(originals.size());
  for (const double number : values_of(sample_integers({200}, 0, 1 << 19))) {
    const size_t slot = size_t(number) % originals.size();
    if (copies[slot].defined()) {
      ASSERT_TRUE(matches(copies[slot], exactly(originals[slot])));
    }
    originals[slot] = full({int64_t(number) >> slot}, number);
    copies[slot] = on_device(originals[slot]);
    if (slot == 0) empty_cache(test_device());
  }
}

TEST_F(DeviceMemory, ReturnsToZeroWhenAModelIsGone) {
  const jit::Module model = load("examples/demo/fashion.pt2", test_device());
  model.forward({on_device(sample({1, 1, 28, 28}))});
  EXPECT_GE(allocated(), model.info().weight_bytes);
}

TEST_F(DeviceMemory, AnImpossibleSizeIsSurvived) {
  const Tensor kept = on_device(arange(5));
  EXPECT_THAT([] { take(int64_t{1} << 44); }, fails_with("out of memory on"));
  EXPECT_EQ(kept.sum().item<int>(), 10);
}

// The blocks are never written, so a device that shares the host's memory takes little of it.
TEST_F(DeviceMemory, RunningOutIsSurvived) {
  constexpr int64_t kBlock = 256 * kMebibyte;
  const Tensor kept = on_device(arange(5));
  Tensors blocks;
  EXPECT_THAT(
      [&] {
        while (blocks.size() < 10'000) blocks.push_back(take(kBlock));
      },
      fails_with("out of memory on"));
  ASSERT_GE(blocks.size(), 2);
  // No cached block holds this one, so they must go back to the driver first.
  blocks.clear();
  EXPECT_NO_THROW(take(2 * kBlock));
  EXPECT_EQ(kept.sum().item<int>(), 10);
}

}  // namespace
}  // namespace taper::test
