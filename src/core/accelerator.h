// Accelerator: a GPU, as tensors and primitives use it.
#pragma once

#include "core/memory.h"
#include "core/operand.h"
#include "taper/backends.h"

namespace taper {

class Primitive;

#if defined(TAPER_VULKAN) || defined(TAPER_CUDA) || defined(TAPER_HIP)
inline constexpr bool kHasAccelerators = true;
#else
inline constexpr bool kHasAccelerators = false;
#endif

// Work takes effect in the order of the calls, whichever threads make them.
class Accelerator {
 public:
  // Opens the device on first use, for the life of the process. Throws, saying what is missing.
  static Accelerator& of(Device device);

  virtual ~Accelerator() = default;
  // With its index.
  virtual Device device() const = 0;
  // Throws Error when memory runs out.
  virtual Memory allocate(size_t bytes) = 0;
  // Both are done with the host's memory when they return.
  virtual void upload(const void* from, void* to, size_t bytes) = 0;
  virtual void download(const void* from, void* to, size_t bytes) = 0;
  // It may return before the work is done.
  virtual void run(const Primitive& primitive, Operands inputs, Operands outputs) = 0;

  virtual void synchronize() = 0;
  virtual void empty_cache() = 0;
  virtual DeviceStatistics statistics() = 0;
};

// The device as its tensors name it, so that equal ones compare equal. Throws if it is absent.
Device resolve(Device device);

Memory allocate(size_t bytes, Device device);

struct Location {
  Device device;
  void* address;
};

// Work on a GPU that came before is done first. Between GPUs, the bytes go through the host.
void copy_bytes(Location from, Location to, size_t bytes);

// Where a new tensor goes if its options name no device. It is the CPU, except while a model runs.
Device default_device();

class DefaultDeviceScope {
 public:
  explicit DefaultDeviceScope(Device device);
  ~DefaultDeviceScope();
  DefaultDeviceScope(const DefaultDeviceScope&) = delete;
  DefaultDeviceScope& operator=(const DefaultDeviceScope&) = delete;

 private:
  Device previous_;
};

}  // namespace taper
