// What the command line cannot show of .npy files. tests/python compares them with NumPy's.
#include "taper/npy.h"

#include <filesystem>

#include "support.h"

namespace taper {
namespace {

using test::fails_with;

TEST(Npy, SavesAnyStridesAndWidensBFloat16) {
  const std::string path = testing::TempDir() + "taper_strided.npy";
  for (const ScalarType dtype : {kChar, kHalf, kBFloat16, kDouble}) {
    const Tensor tensor = test::tensor_of({1, -2, 3, 4, 5, -6}, {2, 3}, dtype, {2, 7});
    save_npy(tensor, path);
    const Tensor loaded = load_npy(path);
    EXPECT_EQ(loaded.scalar_type(), dtype == kBFloat16 ? kFloat : dtype);
    EXPECT_EQ(loaded.sizes(), tensor.sizes());
    EXPECT_EQ(test::values_of(loaded), test::values_of(tensor));
  }
  std::filesystem::remove(path);
}

TEST(Npy, ReportsAFailedWrite) {
  const Tensor tensor = test::random_tensor({3});
  EXPECT_THAT([&] { save_npy(tensor, testing::TempDir() + "taper_absent/x.npy"); },
              fails_with("taper_absent/x.npy: No such file"));
  if (!std::filesystem::exists("/dev/full")) GTEST_SKIP() << "there is no /dev/full";
  EXPECT_THAT([&] { save_npy(tensor, "/dev/full"); }, fails_with("No space left"));
}

}  // namespace
}  // namespace taper
