#include "core/storage.h"

#include <mutex>
#include <utility>

namespace taper {
namespace {

// Restoring is rare, so all storages share one lock.
constinit std::mutex restore_mutex;

}  // namespace

Storage::Storage(size_t bytes, Memory memory)
    : bytes_(bytes), shape_only_(!memory), data_(memory.get()), memory_(std::move(memory)) {}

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
    Memory memory = allocate(bytes_);
    rebuild_(memory.get());
    rebuild_ = nullptr;
    memory_ = std::move(memory);
    // Somebody needs the original, so it is not worth giving up again.
    pinned_ = true;
    data_.store(memory_.get(), std::memory_order_release);
  }
  return memory_.get();
}

}  // namespace taper
