#include "backends/gpu/backend.h"

#include "backends/gpu/driver.h"

namespace taper::gpu {
namespace {

class GpuBackend final : public compute::Backend {
 public:
  explicit GpuBackend(Vendor vendor) : runtime_(vendor), libraries_(vendor) {
    int count = 0;
    Status status = runtime_.initialize(0);
    if (status == 0) status = runtime_.device_count(&count);
    TAPER_CHECK(status == 0 && count > 0, runtime_.path, " finds no ",
                vendor == Vendor::kNvidia ? "NVIDIA" : "AMD", " GPU",
                status == 0 ? "" : ": " + runtime_.describe(status));
    for (int index = 0; index < count; ++index) {
      int device = 0;
      std::array<char, 256> name{};
      runtime_.check(runtime_.get_device(&device, index), "find a device");
      runtime_.check(runtime_.device_name(name.data(), name.size() - 1, device), "name a device");
      names_.emplace_back(name.data());
    }
  }

  std::vector<std::string> device_names() override { return names_; }

  std::vector<LibraryInfo> libraries() override {
    int version = 0;
    runtime_.driver_version(&version);
    if (runtime_.vendor == Vendor::kAmd) {
      return {{"HIP", runtime_.path, str(version / 10'000'000, ".", version / 100'000 % 100)},
              libraries_.blas.info(),
              libraries_.random.info()};
    }
    return {{"CUDA driver", runtime_.path, str(version / 1000, ".", version % 1000 / 10)},
            libraries_.blas.info(),
            libraries_.random.info(),
            libraries_.dnn.info()};
  }

  std::unique_ptr<compute::Driver> open(int index) override {
    return open_driver(runtime_, libraries_, index);
  }

 private:
  Runtime runtime_;
  MathLibraries libraries_;
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<compute::Backend> make_cuda() {
  return std::make_unique<GpuBackend>(Vendor::kNvidia);
}
std::unique_ptr<compute::Backend> make_hip() { return std::make_unique<GpuBackend>(Vendor::kAmd); }

}  // namespace taper::gpu
