#include "core/small_blocks.h"

#include <thread>

#include "support.h"

namespace taper {
namespace {

TEST(SmallBlocks, HoldTheirBytesAtEverySize) {
  constexpr size_t kLargest = 1000;
  // The second round takes the blocks that the first gave back.
  for (int round = 0; round < 2; ++round) {
    std::vector<uint8_t*> blocks{nullptr};
    for (size_t bytes = 1; bytes <= kLargest; ++bytes) {
      blocks.push_back(static_cast<uint8_t*>(take_block(bytes)));
      std::memset(blocks.back(), uint8_t(bytes), bytes);
    }
    for (size_t bytes = 1; bytes <= kLargest; ++bytes) {
      EXPECT_EQ(std::count(blocks[bytes], blocks[bytes] + bytes, uint8_t(bytes)), bytes);
      give_block(blocks[bytes], bytes);
    }
  }
}

TEST(SmallBlocks, OutliveTheirThreadAndEndAfterItsLists) {
  Tensor survivor;
  std::thread([&] {
    // It is made before the lists open, and so destroyed after they close.
    thread_local Tensor last;
    for (int i = 0; i < 100; ++i) last = full({4}, i);
    survivor = last + 1;
  }).join();
  EXPECT_THAT(test::values_of(survivor), testing::Each(100));
}

}  // namespace
}  // namespace taper
