// Answers to libtorch's questions about the build.
#include "taper/context.h"

#include "core/check.h"
#include "taper/blas.h"

namespace taper {

bool hasMKL() { return blas_info().name == "MKL"; }
bool hasLAPACK() { return lapack_info().name != "none"; }

bool cuda::cudnn_is_available() {
  if (!is_available()) return false;
  return std::ranges::any_of(backend_info(kCUDA).libraries, [](const LibraryInfo& library) {
    return library.name == "cuDNN" && !library.path.empty();
  });
}

void cuda::CUDACachingAllocator::emptyCache() {
  for (DeviceIndex index = 0; index < device_count(); ++index) empty_cache({kCUDA, index});
}

const Generator& Context::defaultGenerator(Device device) {
  TAPER_CHECK(device.is_cpu(), "expected the CPU, which alone has generators, got ", device);
  return detail::getDefaultCPUGenerator();
}

}  // namespace taper
