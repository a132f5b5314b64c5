// What only C++ reaches on a GPU: users' own ops, and saving a tensor.
#include "core/accelerator.h"
#include "support.h"
#include "taper/taper.h"
#include "torch/library.h"

namespace taper {
namespace {

using test::values_of;
using testing::ElementsAre;

// Like most such kernels, these follow pointers, and make tensors with no device.
TORCH_LIBRARY(host, library) {
  library.def("firsts(Tensor[] parts) -> Tensor", [](TensorList parts) {
    Tensor result = empty({std::ssize(parts)});
    float* next = result.data_ptr<float>();
    for (const Tensor& part : parts) *next++ = *part.data_ptr<float>();
    return result;
  });
  library.def("bump(Tensor(a!) x, Tensor seen) -> (Tensor(a!), float)",
              [](const Tensor& x, const Tensor& seen) {
                *x.data_ptr<float>() += 10;
                return std::tuple(x, double{*seen.const_data_ptr<float>()});
              });
  library.def("grow(Tensor(a!) x) -> ()", [](const Tensor& x) { resize_(x, {4}).fill_(7); });
}

class OnGpu : public testing::TestWithParam<DeviceType> {
 protected:
  void SetUp() override {
    const BackendInfo backend = backend_info(GetParam());
    if (!backend.available) GTEST_SKIP() << backend.reason;
    x_ = arange(3, TensorOptions(kFloat).device(GetParam()));
  }

  Tensor x_;
};

TEST_P(OnGpu, AUsersOpRunsOnCopiesAndIsCounted) {
  const int64_t before = device_statistics(GetParam()).cpu_fallbacks;
  const DefaultDeviceScope as_in_a_model(x_.device());
  const Tensor result = call_op("host::firsts", {std::vector{x_[2], x_[1]}}).toTensor();
  EXPECT_EQ(result.device(), x_.device());
  EXPECT_THAT(values_of(result.cpu()), ElementsAre(2, 1));
  EXPECT_EQ(device_statistics(GetParam()).cpu_fallbacks, before + 1);
}

TEST_P(OnGpu, AUsersOpWritesToItsArgumentsAndKeepsTheirAliases) {
  const IValue results = call_op("host::bump", {x_.slice(0, 1), x_[1]});
  EXPECT_THAT(values_of(x_.cpu()), ElementsAre(0, 11, 2));
  EXPECT_TRUE(results.toTupleRef().elements()[0].toTensor().is_alias_of(x_));
  EXPECT_EQ(results.toTupleRef().elements()[1].toDouble(), 11);

  call_op("host::grow", {x_});
  EXPECT_FALSE(x_.is_cpu());
  EXPECT_THAT(values_of(x_.cpu()), ElementsAre(7, 7, 7, 7));
}

TEST_P(OnGpu, ATensorIsSavedThroughTheHost) {
  const std::string path = testing::TempDir() + Device(GetParam()).str() + ".npy";
  save_npy(x_.slice(0, 0, 3, 2), path);
  EXPECT_THAT(values_of(load_npy(path)), ElementsAre(0, 2));
  std::remove(path.c_str());
}

INSTANTIATE_TEST_SUITE_P(Each, OnGpu, testing::Values(kVulkan, kCUDA, kHIP));

}  // namespace
}  // namespace taper
