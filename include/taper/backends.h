// The GPU back ends: what this process has of them, their memory, and their settings.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "taper/device.h"

namespace taper {

// A vendor's library, which is opened at run time.
struct LibraryInfo {
  std::string name;     // such as "cuBLAS"
  std::string path;     // empty if it could not be loaded
  std::string version;  // as the library gives it
  std::string reason;   // why it could not be loaded, and what serves instead
};

struct BackendInfo {
  DeviceType type = kCPU;
  bool built = false;
  bool available = false;
  std::string reason;                // why it is not available, and what to do
  std::vector<std::string> devices;  // their names, by index
  std::vector<LibraryInfo> libraries;
};

// For kVulkan, kCUDA or kHIP. It loads the driver and the libraries, to ask them.
TAPER_API BackendInfo backend_info(DeviceType type);

struct DeviceStatistics {
  int64_t allocated_bytes = 0;  // in use by tensors and plans
  int64_t reserved_bytes = 0;   // taken from the driver, with what is cached
  int64_t cpu_fallbacks = 0;    // steps so far that had no kernel here, and ran on the CPU
};

// The next three do nothing for the CPU.
TAPER_API DeviceStatistics device_statistics(Device device);
// Waits for all work on the device.
TAPER_API void synchronize(Device device);
// Gives cached memory back to the driver.
TAPER_API void empty_cache(Device device);

// Lets cuBLAS and cuDNN round float32 operands to 10 bits of mantissa. It is off unless
// TAPER_ALLOW_TF32 is 1.
TAPER_API void set_allow_tf32(bool allow);
TAPER_API bool allow_tf32();

namespace cuda {
TAPER_API DeviceIndex device_count();
inline bool is_available() { return device_count() > 0; }
inline void synchronize(int64_t index = -1) {
  taper::synchronize({kCUDA, static_cast<DeviceIndex>(index)});
}
}  // namespace cuda

}  // namespace taper
