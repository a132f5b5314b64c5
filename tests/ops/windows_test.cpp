// What convolution, pooling, padding and sampling refuse, the layouts that they give, and the
// prepacked ops, which the PyTorch of the other tests lacks.
#include "support.h"
#include "taper/taper.h"

namespace taper::test {
namespace {

Tensor channels_last(const Dims& sizes) {
  return random_tensor(sizes, kFloat, channels_last_strides(sizes));
}

std::vector<int64_t> pair_of(int64_t first, int64_t second) { return {first, second}; }

TEST(Prepacked, ConvolutionsClampAndFollowTheInputsFormat) {
  const Tensor weight = channels_last({4, 2, 3, 3});
  const Tensor bias = random_tensor({4});
  const IValue plain =
      call_op("prepacked::conv2d_clamp_prepack",
              {weight, bias, pair_of(2, 1), pair_of(1, 0), pair_of(1, 2), 2, 0.0, 0.5});
  const IValue transposed =
      call_op("prepacked::conv2d_transpose_clamp_prepack",
              {weight, {}, pair_of(2, 3), pair_of(1, 0), pair_of(0, 2), pair_of(2, 1), 2, {}, 0.5});
  for (const Tensor& x : {random_tensor({2, 4, 6, 7}), channels_last({2, 4, 6, 7})}) {
    const Tensor narrow = call_op("prepacked::conv2d_clamp_run", {x, plain}).toTensor();
    const Tensor wide =
        call_op("prepacked::conv2d_transpose_clamp_run", {x, transposed}).toTensor();
    EXPECT_EQ(values_of(narrow),
              values_of(conv2d(x, weight, bias, {2, 1}, {1, 0}, {1, 2}, 2).clamp(0, 0.5)));
    EXPECT_EQ(
        values_of(wide),
        values_of(
            conv_transpose2d(x, weight, {}, {2, 3}, {1, 0}, {0, 2}, 2, {2, 1}).clamp_max(0.5)));
    EXPECT_EQ(narrow.is_contiguous(), x.is_contiguous());
    EXPECT_EQ(wide.is_contiguous(), x.is_contiguous());
  }
}

TEST(Prepacked, LinearLayersNeedTheirOwnKindOfWeight) {
  const Tensor x = random_tensor({2, 3, 5});
  const Tensor weight = random_tensor({4, 5});
  const auto run = [&](const char* name, const std::vector<IValue>& parts) {
    return values_of(
        call_op(name, {x, call_op("prepacked::linear_clamp_prepack", parts)}).toTensor());
  };
  EXPECT_EQ(run("prepacked::linear_clamp_run", {weight}), values_of(linear(x, weight)));
  EXPECT_EQ(run("prepacked::linear_clamp_run", {weight, ones({4}), 0}),
            values_of(linear(x, weight, ones({4})).relu()));
  EXPECT_THAT([&] { run("prepacked::conv2d_clamp_run", {weight}); }, fails_with("8 parts"));
}

TEST(Windows, RefuseBadArguments) {
  const Tensor x = random_tensor({1, 2, 4, 4});
  const Tensor w = random_tensor({2, 3, 2, 2});
  const Tensor volume = x.unsqueeze(2);
  const Tensor grid = zeros({1, 3, 3, 2});
  EXPECT_THAT([&] { conv_transpose2d(x, w, {}, 2, 0, 2); }, fails_with("output padding below"));
  EXPECT_THAT([&] { conv_transpose2d(x, w, {}, 1, 3); }, fails_with("leaves nothing"));
  EXPECT_THAT([&] { conv_transpose2d(x, w, ones({2})); }, fails_with("bias of shape [3]"));
  EXPECT_THAT([&] { conv_transpose2d(x, w.transpose(0, 1)); }, fails_with("3 channels"));
  EXPECT_THAT([&] { conv3d(volume, ones({1, 2, 2, 1, 1})); }, fails_with("larger than the padded"));
  EXPECT_THAT([&] { convolution_backward(x, x, w, {}, 1, 0, 1, true, 0, 1, {true, true, true}); },
              fails_with("gradient of float32 [1, 3, 5, 5]"));
  EXPECT_THAT([&] { max_pool3d(volume, {1, 2}); }, fails_with("kernel size"));
  EXPECT_THAT([&] { avg_pool3d(volume, 2, 1, 1); }, fails_with("no smaller than"));
  EXPECT_THAT([&] { avg_pool2d_backward(x, x, 2, 2, 0, false, true, {}); },
              fails_with("[1, 2, 2, 2]"));
  EXPECT_THAT([&] { max_unpool2d(x, full_like(x, 64, kLong), {8, 8}); }, fails_with("64"));
  EXPECT_THAT([&] { fractional_max_pool2d(x, {2, 2}, {4, 2}, zeros({1, 2, 2})); },
              fails_with("to fit into 4"));
  EXPECT_THAT([&] { reflection_pad1d(x, {1, 1}); }, fails_with("2 or 3 dimensions"));
  EXPECT_THAT([&] { replication_pad2d(x, {-2, -2, 0, 0}); }, fails_with("leaves nothing"));
  EXPECT_THAT([&] { col2im(x.select(0, 0), {4, 4}, {2, 2}, {1, 1}, {0, 0}, {1, 1}); },
              fails_with("each of [3, 3] windows"));
  EXPECT_THAT([&] { grid_sampler(volume, grid, 0, 0, false); }, fails_with("3 coordinates"));
  EXPECT_THAT([&] { grid_sampler(x, grid, 3, 0, false); }, fails_with("interpolation mode"));
  EXPECT_THAT([&] { grid_sampler(x, grid, 0, -1, false); }, fails_with("padding mode"));
  EXPECT_THAT([&] { affine_grid_generator(zeros({1, 2, 2}), x.sizes(), false); },
              fails_with("[1, 2, 3]"));
  EXPECT_THAT([&] { vision::ops::nms(zeros({3, 4}), zeros({2}), 0.5); },
              fails_with("one score for each"));
  EXPECT_THAT([&] { vision::ops::roi_align(x, zeros({3, 4}), 1, 2, 2, 0, false); },
              fails_with("[count, 5]"));
}

// PyTorch exports it with a check that two boxes remain, so only a direct call can show this.
TEST(Suppression, TakesNoBoxesAndOneBox) {
  EXPECT_THAT(vision::ops::nms(zeros({0, 4}), zeros({0}), 0.5).sizes(), testing::ElementsAre(0));
  EXPECT_THAT(values_of(vision::ops::nms(zeros({1, 4}), zeros({1}), 0.5)), testing::ElementsAre(0));
}

// A later `view` depends on these.
TEST(Windows, LayVolumesOutAsPyTorchDoes) {
  const Tensor x = channels_last({2, 4, 6, 6, 6});
  const Tensor w = random_tensor({4, 4, 2, 2, 2});
  for (const Tensor& result :
       {conv3d(x, w), conv_transpose3d(x, w), conv_transpose3d(x, w, {}, 2, 1), max_pool3d(x, 2),
        adaptive_avg_pool3d(x, 1), reflection_pad3d(x, {1, 1, 1, 1, 1, 1}),
        upsample_nearest3d(x, {2, 3, 4})}) {
    EXPECT_EQ(Dims(result.strides()), channels_last_strides(result.sizes())) << str(result);
  }
  const Tensor plain = x.contiguous();
  for (const Tensor& result :
       {conv3d(plain, w), conv_transpose3d(plain, w), conv_transpose3d(plain, w, {}, 2),
        conv_transpose3d(plain, w, {}, 2, 1), avg_pool3d(x, 2), adaptive_avg_pool3d(x, 2),
        std::get<0>(adaptive_max_pool3d(x, 2))}) {
    EXPECT_TRUE(result.is_contiguous()) << str(result);
  }
}

}  // namespace
}  // namespace taper::test
