// Operands beyond what every Vulkan device can bind, and launches beyond one axis of groups.
#include "harness.h"

namespace taper::test {
namespace {

// A table of these sizes takes a little over 128 MiB.
constexpr int64_t kRows = 32'771;
constexpr int64_t kColumns = 1028;

class Large : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(fallbacks(), fallbacks_);
    empty_cache(test_device());
  }

  // Small whole numbers, so that sums are exact.
  static Tensor new_table() {
    return sample_integers({kRows, 1}, -50, 50, kFloat) +
           sample_integers({kColumns}, -9, 9, kFloat);
  }

 private:
  int64_t fallbacks_ = fallbacks();
};

TEST_F(Large, Product) {
  const Tensor table = new_table();
  const Tensor there = on_device(table);
  const Tensor row = sample_integers({1, kColumns}, -3, 3, kFloat);
  const Tensor bias = sample_integers({kRows}, -9, 9, kFloat);
  EXPECT_TRUE(
      matches(linear(on_device(row), there, on_device(bias)), exactly(linear(row, table, bias))));
}

TEST_F(Large, Embedding) {
  const Tensor table = new_table();
  const Tensor rows = cat({arange(kRows - 130, kRows), arange(0, kRows, 1009)});
  EXPECT_TRUE(
      matches(embedding(on_device(table), on_device(rows)), exactly(embedding(table, rows))));
}

TEST_F(Large, CopyAndElementwise) {
  const Tensor table = new_table();
  EXPECT_TRUE(matches(on_device(table).clone().neg_(), exactly(-table)));
}

TEST_F(Large, MoreThan65535Groups) {
  const Tensor bytes = sample({65'536 * compute::kThreads + 3}, kByte);
  const Tensor there = on_device(cat({bytes, zeros({1024}, kByte)}));
  const Tensor output = on_device(ones(there.sizes(), kByte));
  output.slice(0, 0, bytes.numel()).copy_(there.slice(0, 0, bytes.numel()));
  EXPECT_TRUE(matches(output, exactly(cat({bytes, ones({1024}, kByte)}))));
}

}  // namespace
}  // namespace taper::test
