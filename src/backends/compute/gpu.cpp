#include "backends/compute/gpu.h"

#include <cstring>

#include "backends/compute/commands.h"
#include "core/check.h"

namespace taper::compute {

std::unique_ptr<Accelerator> make_accelerator(Device device, std::unique_ptr<Driver> driver) {
  return std::make_unique<Gpu>(device, std::move(driver));
}

Memory Gpu::allocate(size_t bytes) {
  std::byte* address = allocator_.allocate(bytes);
  TAPER_CHECK(address != nullptr, "out of memory on ", device_, ": could not allocate ", bytes,
              " bytes beside the ", statistics().allocated_bytes, " in use");
  return {address, [this](std::byte* block) { allocator_.release(block); }};
}

void Gpu::upload(const void* from, void* to, size_t bytes) {
  with_room([&] { driver_->upload(from, to, bytes); });
}
void Gpu::download(const void* from, void* to, size_t bytes) {
  with_room([&] { driver_->download(from, to, bytes); });
}

DeviceStatistics Gpu::statistics() {
  DeviceStatistics statistics = allocator_.statistics();
  statistics.cpu_fallbacks = cpu_fallbacks_;
  return statistics;
}

void Gpu::run(const Primitive& primitive, Operands inputs, Operands outputs) {
  Commands commands(*this);
  if (commands.try_to_add(primitive, inputs, outputs)) return commands.submit();
  run_on_cpu(primitive, inputs, outputs);
}

void Gpu::run_on_cpu(const Primitive& primitive, Operands inputs, Operands outputs) {
  ++cpu_fallbacks_;
  std::vector<Memory> copies;
  const auto on_host = [&](Operands operands, bool are_read) {
    std::vector<Operand> moved = operands.vec();
    for (Operand& operand : moved) {
      if (!operand.present()) continue;
      const size_t bytes = spanned_bytes(operand);
      void* copy = copies.emplace_back(taper::allocate(bytes)).get();
      // The gaps in an output go back with it.
      if (are_read || !is_dense(operand.sizes, operand.strides)) {
        copy_bytes({device_, operand.data}, {kCPU, copy}, bytes);
      }
      operand.data = copy;
    }
    return moved;
  };
  const std::vector<Operand> results = on_host(outputs, primitive.traits().updates_outputs);
  const DefaultDeviceScope scope(kCPU);
  primitive.run(on_host(inputs, true), results);
  for (size_t i = 0; i < results.size(); ++i) {
    copy_bytes({kCPU, results[i].data}, {device_, outputs[i].data}, spanned_bytes(results[i]));
  }
}

std::shared_ptr<const Mapping> Gpu::take_fault_record() {
  constexpr size_t kRecordBytes = 256;
  constexpr size_t kPageBytes = size_t{64} << 10;
  std::unique_lock lock(mutex_);
  if (free_fault_records_.empty()) {
    const Mapping page = with_room([&] { return driver_->allocate_mapped(kPageBytes); });
    for (size_t at = 0; at < kPageBytes; at += kRecordBytes) {
      free_fault_records_.push_back({static_cast<std::byte*>(page.address) + at, page.host + at});
    }
  }
  const Mapping record = free_fault_records_.back();
  free_fault_records_.pop_back();
  lock.unlock();
  std::memset(record.host, 0, kRecordBytes);
  return {new Mapping(record), [this](const Mapping* taken) {
            const std::lock_guard returning(mutex_);
            free_fault_records_.push_back(*std::unique_ptr<const Mapping>(taken));
          }};
}

uint64_t Gpu::take_random_numbers(uint64_t seed_count, size_t count) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(seed_count_, seed_count) != seed_count) random_offset_ = 0;
  return std::exchange(random_offset_, random_offset_ + count);
}

}  // namespace taper::compute
