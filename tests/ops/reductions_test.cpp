// The C++ spellings of reductions, norms, pooling and interpolation, and what they refuse.
#include "support.h"
#include "taper/taper.h"

namespace taper::test {
namespace {

using testing::ElementsAre;

TEST(Reductions, TakeDimensionsAsLibtorchDoes) {
  const Tensor x = tensor_of({1, 2, 3, 4, 6, 8}, {2, 3});
  EXPECT_EQ(x.sum().item<float>(), 24);
  EXPECT_EQ(x.sum(kLong).item<int64_t>(), 24);
  EXPECT_THAT(values_of(x.sum(0)), ElementsAre(5, 8, 11));
  EXPECT_THAT(values_of(x.mean({-1})), ElementsAre(2, 6));
  EXPECT_THAT(x.sum({0, 1}, true).sizes(), ElementsAre(1, 1));
  EXPECT_THAT(values_of(x.sum(std::vector<int64_t>{1})), ElementsAre(6, 18));
  EXPECT_THAT(values_of(x.var(1)), ElementsAre(1, 4));
  EXPECT_THAT(values_of(x.std(1, true)), ElementsAre(1, 2));
  EXPECT_THAT(values_of(std::get<1>(x.max(1))), ElementsAre(2, 2));
  EXPECT_THAT(values_of(x.any(0)), ElementsAre(1, 1, 1));
  EXPECT_THAT(values_of(x.norm(1, 1)), ElementsAre(6, 18));
}

TEST(Reductions, SteadyDataHasNoSpread) { EXPECT_EQ(full({1001}, 1000.1).std().item<float>(), 0); }

TEST(Reductions, RefuseBadArguments) {
  const Tensor x = random_tensor({2, 3});
  EXPECT_THAT([&] { x.sum(2); }, fails_with("out of range"));
  EXPECT_THROW(x.sum({1, -1}), Error);
  EXPECT_THAT([&] { x.to(kLong).mean(); }, fails_with("floating-point"));
  EXPECT_THAT([&] { x.to(kLong).softmax(0); }, fails_with("floating-point"));
  EXPECT_THAT([&] { zeros({0, 3}).amax(0); }, fails_with("at least one element"));
  EXPECT_THAT([&] { zeros({0}).argmax(); }, fails_with("at least one element"));
  EXPECT_THAT([&] { x.topk(4); }, fails_with("expected k from 0 to 3, got 4"));
  EXPECT_THAT([&] { x.topk(-1); }, fails_with("got -1"));
}

TEST(Norms, RefuseBadArguments) {
  const Tensor x = random_tensor({2, 6, 4});
  EXPECT_THAT([&] { layer_norm(x, {6}); }, fails_with("normalized shape [6]"));
  EXPECT_THAT([&] { layer_norm(x, {1, 2, 6, 4}); }, fails_with("normalized shape"));
  EXPECT_THAT([&] { layer_norm(x, {4}, ones({3})); }, fails_with("weight of shape [4]"));
  EXPECT_THAT([&] { group_norm(x, 4); }, fails_with("divides the channels"));
  EXPECT_THAT([&] { group_norm(x, 0); }, fails_with("got 0"));
  EXPECT_THAT([&] { batch_norm(x, {}, {}, {}, {}, false, 0.1, 1e-5, false); },
              fails_with("running mean"));
  EXPECT_THAT([&] { batch_norm(ones({3}), {}, {}, {}, {}, true, 0.1, 1e-5, false); },
              fails_with("[batch, channels"));
}

TEST(Pooling, RefusesBadArguments) {
  const Tensor x = random_tensor({1, 2, 4, 4});
  EXPECT_THAT([&] { max_pool2d(x, {}); }, fails_with("kernel size"));
  EXPECT_THAT([&] { max_pool2d(x, 2, 0); }, fails_with("stride"));
  EXPECT_THAT([&] { max_pool2d(x, INT64_MAX); }, fails_with("kernel size"));
  EXPECT_THAT([&] { max_pool2d(x, 5); }, fails_with("holds a window"));
  EXPECT_THAT([&] { max_pool2d(x, 3, 1, 2); }, fails_with("at most half"));
  EXPECT_THAT([&] { max_pool1d(x, 2); }, fails_with("2 or 3 dimensions"));
  EXPECT_THAT([&] { avg_pool2d(x, 2, 2, 0, false, true, 0); }, fails_with("divisor"));
  EXPECT_THAT([&] { adaptive_avg_pool2d(x, {-1, 2}); }, fails_with("target size"));
}

TEST(Resampling, RefusesBadArguments) {
  const Tensor x = random_tensor({1, 2, 4, 4});
  const std::vector<double> not_numbers{NAN, NAN};
  EXPECT_THAT([&] { upsample_nearest2d(x, {0, 2}); }, fails_with("positive output sizes"));
  EXPECT_THAT([&] { upsample_nearest1d(x, {2}); }, fails_with("3 dimensions"));
  EXPECT_THAT([&] { upsample_nearest2d(x, std::nullopt, std::nullopt); }, fails_with("neither"));
  EXPECT_THAT([&] { upsample_nearest2d(x, std::nullopt, not_numbers); },
              fails_with("scale factor"));
  EXPECT_THAT([&] { upsample_bicubic2d(x, {2, 2}, false, 1e-300, 1); }, fails_with("scale"));
  EXPECT_THAT([&] { upsample_bilinear2d(x.to(kInt), {2, 2}, false); },
              fails_with("floating-point"));
}

// A later `view` depends on these.
TEST(Layouts, AreThoseOfPyTorch) {
  const Dims sizes{2, 4, 5, 6};
  const Tensor x = random_tensor(sizes, kFloat, channels_last_strides(sizes));
  const Tensor one = ones({4});
  for (const Tensor& result :
       {x.argsort(1), group_norm(x, 2), rms_norm(x, 6), max_pool2d(x, 2), adaptive_avg_pool2d(x, 1),
        batch_norm(x, {}, {}, one, one, false, 0.1, 1e-5, false), upsample_nearest2d(x, {3, 3})}) {
    EXPECT_EQ(Dims(result.strides()), channels_last_strides(result.sizes())) << str(result);
  }
  for (const Tensor& result :
       {x.sum(2, true), x.var(2, true, true), x.logsumexp(2, true), x.cumsum(1), x.softmax(1),
        x.to(kDouble).softmax(1), layer_norm(x, 6), max_pool2d(x.select(0, 0), 2),
        instance_norm(x, {}, {}, {}, {}, true, 0.1, 1e-5, false)}) {
    EXPECT_TRUE(result.is_contiguous()) << str(result);
  }
}

}  // namespace
}  // namespace taper::test
