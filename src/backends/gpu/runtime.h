// Runtime: CUDA's driver API or HIP's runtime, whose calls are alike but for their names. They are
// declared here, so that the build needs no vendor's headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "backends/gpu/library.h"

namespace taper::gpu {

// CUlaunchAttribute and CUlaunchConfig.
struct LaunchAttribute {
  int id;
  alignas(8) std::array<int, 16> value;
};

struct LaunchConfig {
  std::array<unsigned, 3> grid, block;
  unsigned shared_bytes;
  Handle stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};

struct Runtime {
  // Both vendors give these the same numbers.
  static constexpr Status kOutOfMemory = 2;
  static constexpr Status kNoCodeForDevice = 209;
  static constexpr unsigned kNonBlockingStream = 1;
  static constexpr unsigned kEventWithoutTiming = 2;
  static constexpr unsigned kPortableAndMapped = 3;
  static constexpr int kRelaxedCapture = 2;
  // By vendor.
  static constexpr std::array kProcessorCount{16, 63};
  // CUDA's alone.
  static constexpr int kPtxVersion = 5;
  static constexpr int kOverlapsPrevious = 6;

  // Throws, saying what is missing.
  explicit Runtime(Vendor whose);

  const char* name() const { return vendor == Vendor::kNvidia ? "CUDA" : "HIP"; }
  int processor_count_attribute() const { return kProcessorCount[size_t(vendor)]; }
  std::string describe(Status status) const;
  // Throws unless the status is success.
  void check(Status status, const char* doing) const;

  Vendor vendor;
  std::string path;
  Status (*initialize)(unsigned flags);
  Status (*driver_version)(int* version);
  Status (*device_count)(int* count);
  Status (*get_device)(int* device, int index);
  Status (*device_name)(char* name, int room, int device);
  Status (*device_attribute)(int* value, int attribute, int device);
  Status (*retain_context)(Handle* context, int device);
  Status (*set_context)(Handle context);
  Status (*get_context)(Handle* context);

  Status (*allocate)(void** address, size_t bytes);
  Status (*release)(void* address);
  Status (*allocate_host)(void** address, size_t bytes, unsigned flags);
  Status (*upload)(void* to, const void* from, size_t bytes, Handle stream);
  Status (*download)(void* to, const void* from, size_t bytes, Handle stream);
  Status (*move)(void* to, const void* from, size_t bytes, Handle stream);

  Status (*create_stream)(Handle* stream, unsigned flags);
  Status (*wait_for_stream)(Handle stream);
  Status (*create_event)(Handle* event, unsigned flags);
  Status (*record_event)(Handle event, Handle stream);
  Status (*follow_event)(Handle stream, Handle event, unsigned flags);

  Status (*load_module)(Handle* module, const void* image);
  Status (*get_function)(Handle* function, Handle module, const char* name);
  Status (*launch)(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   Handle stream, void** arguments, void** extra);

  Status (*begin_capture)(Handle stream, int mode);
  Status (*end_capture)(Handle stream, Handle* graph);
  Status (*instantiate)(Handle* executable, Handle graph, unsigned long long flags);
  Status (*launch_graph)(Handle executable, Handle stream);
  Status (*destroy_graph)(Handle graph);
  Status (*destroy_executable)(Handle executable);

  // Null where the vendor has none.
  Status (*cuda_error_text)(Status status, const char** text) = nullptr;
  const char* (*hip_error_text)(Status status) = nullptr;
  Status (*function_attribute)(int* value, int attribute, Handle function) = nullptr;
  Status (*launch_with)(const LaunchConfig* config, Handle function, void** arguments,
                        void** extra) = nullptr;
};

}  // namespace taper::gpu
