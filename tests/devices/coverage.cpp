#include "coverage.h"

#include <cstdio>
#include <set>

#include "harness.h"

namespace taper::test {
namespace {

std::set<std::string>& unchecked_kernels() {
  static std::set<std::string> names{TAPER_KERNEL_NAMES};
  return names;
}

class Coverage final : public testing::Environment {
  void TearDown() override {
    const std::string filter = GTEST_FLAG_GET(filter);
    if (test_device().is_cpu() || (filter != "*" && !filter.starts_with('-'))) return;
    // A device with less shared memory than CUDA's cannot run the largest variants.
    if (compute::Gpu::of(test_device()).driver().limits().shared_bytes <
        compute::Limits().shared_bytes) {
      for (const std::string& name : unchecked_kernels())
        std::printf("unchecked: %s\n", name.c_str());
      return;
    }
    EXPECT_THAT(unchecked_kernels(), testing::IsEmpty()) << "no test reaches these kernels";
  }
};

[[maybe_unused]] const auto* const kCoverage = testing::AddGlobalTestEnvironment(new Coverage);

}  // namespace

void note_kernels(const compute::Commands& commands) {
  for (const compute::Command& command : commands.list()) {
    if (const auto* dispatch = std::get_if<compute::Dispatch>(&command)) {
      unchecked_kernels().erase(dispatch->kernel->name);
    }
  }
}

}  // namespace taper::test
