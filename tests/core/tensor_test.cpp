// Shapes, 16-bit floats, storage and the bounds of a view.
#include <bit>

#include "support.h"

namespace taper::test {
namespace {

using testing::ElementsAre;

TEST(Dims, KeepsItsValuesPastTheInlineRank) {
  Dims dims{1, 2, 3, 4, 5, 6};
  dims.push_back(7);
  dims.insert_at(0, 0);
  EXPECT_THAT(IntArrayRef(dims).vec(), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  for (int i = 0; i < 5; ++i) dims.erase_at(1);
  EXPECT_THAT(IntArrayRef(dims).vec(), ElementsAre(0, 6, 7));
}

TEST(Shape, RefusesWhatCannotExist) {
  const int64_t huge = int64_t{1} << 40;
  EXPECT_THROW(element_count({huge, huge}), Error);
  EXPECT_THROW(element_count({2, -1}), Error);
  EXPECT_THROW(extent({huge}, {huge}), Error);
  EXPECT_THAT([] { broadcast_sizes({2, 3}, {4}); }, fails_with("[2, 3]"));
  EXPECT_THAT([] { wrap_dim(-4, 3); }, fails_with("-4"));
}

TEST(Tensor, ViewsStayInsideTheirStorage) {
  const Tensor base = poisoned({2, 3});
  EXPECT_EQ(make_view(base, {{2, 2}, {3, 1}, 1}).numel(), 4);
  EXPECT_THROW(make_view(base, {{2, 2}, {3, 1}, 2}), Error);
  EXPECT_THROW(make_view(base, {{2}, {-1}, 1}), Error);
  EXPECT_THROW(make_view(base, {{1}, {1}, -1}), Error);
}

template <class Narrow>
void expect_round_trips_and_ties_to_even(uint16_t largest_finite) {
  for (uint16_t bits = 0; bits < largest_finite; ++bits) {
    const float low = std::bit_cast<Narrow>(bits);
    const float high = std::bit_cast<Narrow>(uint16_t(bits + 1));
    const float tie = low + (high - low) / 2;
    ASSERT_LT(low, high);
    ASSERT_EQ(std::bit_cast<uint16_t>(Narrow(-low)), bits | 0x8000);
    ASSERT_EQ(std::bit_cast<uint16_t>(Narrow(tie)), bits + bits % 2);
    ASSERT_EQ(std::bit_cast<uint16_t>(Narrow(std::nextafter(tie, high))), bits + 1);
  }
  EXPECT_TRUE(std::isnan(float(Narrow(NAN))));
  EXPECT_EQ(float(Narrow(std::numeric_limits<float>::max())), INFINITY);
}

TEST(Half, EveryValue) {
  EXPECT_EQ(float(std::bit_cast<Half>(uint16_t{0x7bff})), 65504);
  expect_round_trips_and_ties_to_even<Half>(0x7bff);
  expect_round_trips_and_ties_to_even<BFloat16>(0x7f7f);
}

TEST(Storage, IsRebuiltOnceAfterItGivesUpItsMemory) {
  Storage storage(1, allocate(1));
  int rebuilds = 0;
  ASSERT_TRUE(storage.can_surrender());
  const Memory taken = storage.surrender([&](std::byte* data) { *data = std::byte(++rebuilds); });
  EXPECT_EQ(*storage.read(), std::byte{1});
  EXPECT_NE(storage.read(), taken.get());
  EXPECT_EQ(rebuilds, 1);
  EXPECT_FALSE(storage.can_surrender());
}

TEST(Storage, KeepsMemoryThatOthersCanReach) {
  Storage exposed(1, allocate(1));
  exposed.expose();
  EXPECT_FALSE(exposed.can_surrender());
  const auto pinned = std::make_shared<Storage>(1, allocate(1));
  const Memory memory = Storage::pin(pinned);
  EXPECT_FALSE(pinned->can_surrender());
  EXPECT_THROW(Storage(1, nullptr).read(), ValueNeeded);
}

}  // namespace
}  // namespace taper::test
