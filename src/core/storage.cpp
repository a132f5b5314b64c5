#include "core/storage.h"

#include <mutex>
#include <utility>

#include "core/accelerator.h"
#include "core/small_blocks.h"

namespace taper {
namespace {

// Restoring is rare, so all storages share one lock.
constinit std::mutex restore_mutex;

#if defined(TAPER_SANITIZED)
constexpr size_t kSmallBytes = 0;  // a sanitizer sees overruns only in blocks of their own
#else
constexpr size_t kSmallBytes = 4096;
#endif

// Puts the bytes behind their storage, since an aligned allocation of their own would cost more
// than an op on them.
template <class T>
struct WithRoom {
  using value_type = T;

  WithRoom(size_t its_bytes, void*& its_room) : bytes(its_bytes), room(&its_room) {}
  template <class Other>
  WithRoom(const WithRoom<Other>& other) : bytes(other.bytes), room(other.room) {}

  T* allocate(size_t count) {
    size_t space = bytes + kAlignment;
    T* const start = static_cast<T*>(take_block(count * sizeof(T) + space));
    *room = start + count;
    std::align(kAlignment, bytes, *room, space);
    return start;
  }
  void deallocate(T* start, size_t count) {
    give_block(start, count * sizeof(T) + bytes + kAlignment);
  }
  bool operator==(const WithRoom& /*other*/) const { return true; }

  size_t bytes;
  void** room;
};

}  // namespace

Storage::Storage(size_t bytes, Memory memory, Device device)
    : bytes_(bytes),
      device_(device),
      shape_only_(!memory),
      data_(memory.get()),
      memory_(std::move(memory)) {}

Storage::Storage(size_t bytes, std::reference_wrapper<void*> room)
    : bytes_(bytes),
      device_(kCPU),
      shape_only_(false),
      data_(static_cast<std::byte*>(room.get())) {}

Memory Storage::pin(const StoragePtr& storage) {
  auto* const data = const_cast<std::byte*>(storage->read());
  storage->pinned_ = true;
  return storage->memory_ ? storage->memory_ : Memory(storage, data);
}

Memory Storage::surrender(Rebuild rebuild) noexcept {
  rebuild_ = std::move(rebuild);
  data_ = nullptr;
  return std::exchange(memory_, nullptr);
}

std::byte* Storage::restore() {
  if (shape_only_) throw ValueNeeded();
  const std::lock_guard lock(restore_mutex);
  if (data_.load() == nullptr) {
    Memory memory = allocate(bytes_, device_);
    rebuild_(memory.get());
    rebuild_ = nullptr;
    memory_ = std::move(memory);
    // Somebody needs the original, so it is not worth giving up again.
    pinned_ = true;
    data_.store(memory_.get(), std::memory_order_release);
  }
  return data_.load();
}

StoragePtr new_storage(size_t bytes, Device device) {
  if (bytes < kSmallBytes && device.is_cpu()) {
    void* room = nullptr;
    return std::allocate_shared<Storage>(WithRoom<Storage>(bytes, room), bytes, std::ref(room));
  }
  return std::make_shared<Storage>(bytes, allocate(bytes, device), device);
}

StoragePtr transfer(Storage& storage, Device device) {
  StoragePtr copy = new_storage(storage.bytes(), device);
  copy_bytes({storage.device(), const_cast<std::byte*>(storage.read())}, {device, copy->write()},
             storage.bytes());
  return copy;
}

}  // namespace taper
