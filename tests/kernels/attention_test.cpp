// Attention, against loops in float64.
#include <limits>

#include "support.h"
#include "taper/taper.h"

namespace taper::test {
namespace {

constexpr double kHidden = -std::numeric_limits<double>::infinity();

// `bias` has one element for each score. A query that sees no key gives zeros.
std::vector<double> plain_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const std::vector<double>& bias) {
  const std::vector<double> q = values_of(query);
  const std::vector<double> k = values_of(key);
  const std::vector<double> v = values_of(value);
  const int64_t depth = query.size(-1);
  const int64_t keys = key.size(-2);
  const int64_t width = value.size(-1);
  const int64_t rows = query.numel() / depth;
  std::vector<double> result(rows * width);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t first_key = row / query.size(-2) * keys;
    std::vector<double> weights(keys);
    double total = 0;
    for (int64_t j = 0; j < keys; ++j) {
      double score = 0;
      for (int64_t d = 0; d < depth; ++d)
        score += q[row * depth + d] * k[(first_key + j) * depth + d];
      total += weights[j] = std::exp(score / std::sqrt(depth) + bias[row * keys + j]);
    }
    for (int64_t j = 0; j < keys && total > 0; ++j) {
      for (int64_t c = 0; c < width; ++c) {
        result[row * width + c] += weights[j] / total * v[(first_key + j) * width + c];
      }
    }
  }
  return result;
}

void expect_agreement(int64_t heads, int64_t queries, int64_t keys, int64_t depth, int64_t width) {
  SCOPED_TRACE(str(Dims{heads, queries, keys, depth, width}));
  // Heads lie side by side within a token, as they do in a transformer.
  const auto tokens = [&](int64_t count, int64_t size) {
    return (random_tensor({1, count, heads, size}) * 2).transpose(1, 2);
  };
  const Tensor query = tokens(queries, depth);
  const Tensor key = tokens(keys, depth);
  const Tensor value = tokens(keys, width);
  const Dims scores{1, heads, queries, keys};
  const auto expect = [&](const Tensor& bias, const std::optional<Tensor>& mask, bool is_causal) {
    EXPECT_TRUE(is_close(scaled_dot_product_attention(query, key, value, mask, 0, is_causal),
                         plain_attention(query, key, value, values_of(bias.expand(scores))), 3e-6));
  };
  const auto hiding = [](const Tensor& seen) {
    return zeros(seen.sizes()).masked_fill(seen.logical_not(), kHidden);
  };
  expect(zeros({1}), std::nullopt, false);
  expect(hiding(ones({queries, keys}, kBool).tril()), std::nullopt, true);
  const Tensor added = random_tensor({heads, 1, keys});
  expect(added, added, false);
  for (const Tensor& seen : {random_tensor({keys, queries}).t() > 0.3, arange(keys) < keys / 3}) {
    expect(hiding(seen), seen, false);
    expect(hiding(seen), hiding(seen), false);
  }
}

class Attention : public OnThreads {};
INSTANTIATE_TEST_SUITE_P(Threads, Attention, testing::Values(1, 3));

TEST_P(Attention, AgreesAtAwkwardSizes) {
  expect_agreement(1, 1, 1, 1, 1);
  expect_agreement(2, 1, 37, 5, 3);
  expect_agreement(3, 25, 7, 16, 17);
  expect_agreement(1, 131, 197, 33, 70);
  expect_agreement(4, 64, 64, 32, 32);
  expect_agreement(26, 17, 49, 8, 9);
}

TEST(Attention16Bit, ComputesInFloat32) {
  const Tensor x = random_tensor({2, 3, 21, 10}, kHalf);
  EXPECT_TRUE(is_close(scaled_dot_product_attention(x, x, x),
                       plain_attention(x, x, x, std::vector<double>(x.numel() / 10 * 21)), 1e-6,
                       0x1p-11));
}

}  // namespace
}  // namespace taper::test
