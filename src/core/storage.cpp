#include "core/storage.h"

#include <mutex>
#include <utility>

#include "core/accelerator.h"

namespace taper {
namespace {

// Restoring is rare, so all storages share one lock.
constinit std::mutex restore_mutex;

}  // namespace

Storage::Storage(size_t bytes, Memory memory, Device device)
    : bytes_(bytes),
      device_(device),
      shape_only_(!memory),
      data_(memory.get()),
      memory_(std::move(memory)) {}

Memory Storage::pin() {
  read();
  pinned_ = true;
  return memory_;
}

Memory Storage::surrender(Rebuild rebuild) noexcept {
  rebuild_ = std::move(rebuild);
  data_ = nullptr;
  return std::exchange(memory_, nullptr);
}

std::byte* Storage::restore() {
  if (shape_only_) throw ValueNeeded();
  const std::lock_guard lock(restore_mutex);
  if (!memory_) {
    Memory memory = allocate(bytes_, device_);
    rebuild_(memory.get());
    rebuild_ = nullptr;
    memory_ = std::move(memory);
    // Somebody needs the original, so it is not worth giving up again.
    pinned_ = true;
    data_.store(memory_.get(), std::memory_order_release);
  }
  return memory_.get();
}

StoragePtr new_storage(size_t bytes, Device device) {
  return std::make_shared<Storage>(bytes, allocate(bytes, device), device);
}

StoragePtr transfer(Storage& storage, Device device) {
  StoragePtr copy = new_storage(storage.bytes(), device);
  copy_bytes({storage.device(), const_cast<std::byte*>(storage.read())}, {device, copy->write()},
             storage.bytes());
  return copy;
}

}  // namespace taper
