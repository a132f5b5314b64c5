// Wrong devices, faults in kernels, and ops that have no kernel.
#include "harness.h"
#include "ops/assertions.h"

namespace taper::test {
namespace {

TEST(Devices, BadNames) {
  for (const char* name :
       {"", "gpu", "CUDA", "cuda:", "cuda:-1", "vulkan:x", "hip:1:2", "hip:128"}) {
    EXPECT_THAT([&] { return Device(name); }, fails_with("expected a device such as")) << name;
  }
}

TEST(Devices, AnAbsentOneSaysWhatIsMissing) {
  for (const DeviceType type : {kVulkan, kCUDA, kHIP}) {
    const BackendInfo info = backend_info(type);
    // In a build with HIP alone, cuda is its other name.
    if (type == kCUDA && !info.built && backend_info(kHIP).built) continue;
    EXPECT_EQ(info.available, info.reason.empty());
    EXPECT_EQ(info.available, !info.devices.empty());
    const Device absent(type, DeviceIndex(info.devices.size()));
    EXPECT_THAT(
        [&] { zeros({1}, absent); },
        fails_with(str("cannot use ", absent, ": ", info.available ? "there " : info.reason)));
  }
}

using TwoDevices = OnGpu;

TEST_F(TwoDevices, DoNotMix) {
  const Tensor here = sample({2, 2});
  const Tensor there = on_device(here);
  const auto refuses = fails_with("expected all tensors on one device");
  EXPECT_THAT([&] { return here + there; }, refuses);
  EXPECT_THAT([&] { matmul(there, here); }, refuses);
  EXPECT_THAT([&] { cat({there, here}); }, refuses);
  EXPECT_THAT([&] { embedding(here, on_device(arange(2))); }, refuses);
  // As in PyTorch, a number on the CPU goes with any device.
  EXPECT_TRUE(matches(there * full({}, 2.0), exactly(here * 2)));
}

TEST(Faults, IndicesOutOfRange) {
  const Tensor table = sample({5, 3});
  const Tensor there = on_device(table);
  for (const int64_t bad : {int64_t{5}, int64_t{-6}, int64_t{1} << 32, INT64_MIN}) {
    const Tensor good = sample_integers({300}, 0, 5);
    const Tensor indices = on_device(cat({good, full({1}, bad, kLong)}));
    const auto names_it = fails_with(str("index ", bad, " is out of range"));
    EXPECT_THAT([&] { embedding(there, indices); }, names_it);
    EXPECT_THAT([&] { there.index({indices}); }, names_it);
    EXPECT_THAT([&] { there.index_put({indices}, there[0]); }, names_it);
    EXPECT_TRUE(matches(embedding(there, on_device(good)), exactly(embedding(table, good))));
  }
  EXPECT_THAT([&] { embedding(there, on_device(full({1}, -1, kInt))); }, fails_with("index -1 "));
}

// Threads that fail at once must not mix the check of one with the value of another.
TEST(Faults, OneOfManyIsReportedWhole) {
  const Tensor table = on_device(sample({5, 3}));
  const Tensor is_even = arange(2000).remainder(2).eq(0);
  const Tensor rows = on_device(is_even * 7);
  const Tensor columns = on_device(is_even.logical_not() * -9);
  for (int run = 0; run < 10; ++run) {
    EXPECT_THAT([&] { table.index({rows, columns}); },
                testing::ThrowsMessage<Error>(
                    testing::AnyOf(testing::HasSubstr("7 is out of range for dimension 0"),
                                   testing::HasSubstr("-9 is out of range for dimension 1"))));
  }
}

TEST(Faults, IntegerDivisionByZero) {
  const Tensor numbers = on_device(arange(300));
  EXPECT_THAT([&] { numbers.remainder(numbers); }, fails_with("division by zero"));
  EXPECT_TRUE(matches(numbers.remainder(numbers + 1), exactly(arange(300))));
}

TEST(Faults, Assertions) {
  const Tensor numbers = on_device(arange(300));
  EXPECT_THAT([&] { assert_all(numbers.lt(299), "too large"); }, fails_with("too large"));
  EXPECT_NO_THROW(assert_all(numbers.lt(300), "too large"));
  const Tensor truth = ones({}, kBool);
  expect_conforms(observe("assertion", [&] { assert_all(truth, "false"); }), {exactly(truth)});
}

class Fallback : public OnGpu {
 protected:
  static void check(const Tensor& input, const std::function<Tensor(const Tensor&)>& op) {
    const Guarded there(input, kScattered, {test_device(), std::byte{0xff}}, true);
    const int64_t before = fallbacks();
    const Tensor result = op(there.tensor());
    EXPECT_GT(fallbacks(), before);
    EXPECT_EQ(result.device(), test_device());
    EXPECT_TRUE(matches(result, nearly(op(input.clone()))));
    EXPECT_NO_THROW(there.result());
  }
};

TEST_F(Fallback, ServesWhatHasNoKernel) {
  check(sample({5, 7}), [](const Tensor& x) { return x.argsort(); });
  check(sample({5, 7}), [](const Tensor& x) { return x.atan(); });
  check(sample({5, 7}, kDouble), [](const Tensor& x) { return matmul(x, x.t()).sum(0); });
  check(sample({5, 7}), [](const Tensor& x) { return x.to(kDouble); });
}

TEST_F(Fallback, KeepsTheGapsOfAnOutput) {
  check(sample({5, 7}, kDouble), [](const Tensor& x) { return x.mul_(3); });
  check(sample({5, 7}), [](const Tensor& x) {
    return x.index_add_(0, ones({3}, x.options().dtype(kLong)), x.new_ones({3, 7}));
  });
}

TEST_F(Fallback, ServesADeviceThatLacksAFeature) {
  const LimitsScope modest([](compute::Limits& limits) {
    limits.has_int64 = false;
    limits.shared_bytes = size_t{1} << 10;
  });
  check(sample({5, 7}, kLong), [](const Tensor& x) { return x + x; });
  check(sample({5, 7}, kLong), [](const Tensor& x) { return x.sum(1); });
  check(sample({1, 2, 5, 8}),
        [](const Tensor& x) { return scaled_dot_product_attention(x, x, x); });
}

}  // namespace
}  // namespace taper::test
