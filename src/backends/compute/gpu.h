// Gpu: one open device of any back end, with its memory.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "backends/compute/allocator.h"
#include "core/accelerator.h"

namespace taper::compute {

class Gpu final : public Accelerator {
 public:
  Gpu(Device device, std::unique_ptr<Driver> driver)
      : device_(device), driver_(std::move(driver)), allocator_(*driver_) {}

  static Gpu& of(Device device) { return static_cast<Gpu&>(Accelerator::of(device)); }

  Device device() const override { return device_; }
  Memory allocate(size_t bytes) override;
  void upload(const void* from, void* to, size_t bytes) override;
  void download(const void* from, void* to, size_t bytes) override;
  void run(const Primitive& primitive, Operands inputs, Operands outputs) override;
  void synchronize() override { driver_->synchronize(); }
  void empty_cache() override { allocator_.trim(); }
  DeviceStatistics statistics() override;

  Driver& driver() { return *driver_; }
  // Calls the driver, and if that lacks memory, calls it again with the cache given back.
  template <class Call>
  auto with_room(const Call& call) {
    try {
      return call();
    } catch (const NoRoom&) {
      allocator_.trim();
      return call();
    }
  }

  // A zeroed place where kernels report a fault.
  std::shared_ptr<const Mapping> take_fault_record();
  // Where the next `count` random numbers start in their stream, which each seeding starts anew.
  uint64_t take_random_numbers(uint64_t seed_count, size_t count);

 private:
  void run_on_cpu(const Primitive& primitive, Operands inputs, Operands outputs);

  Device device_;
  std::unique_ptr<Driver> driver_;
  Allocator allocator_;
  std::atomic<int64_t> cpu_fallbacks_{0};
  std::mutex mutex_;  // for the members below
  std::vector<Mapping> free_fault_records_;
  uint64_t seed_count_ = 0;
  uint64_t random_offset_ = 0;
};

}  // namespace taper::compute
