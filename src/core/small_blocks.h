// An allocator for the little objects that every op makes. Each thread keeps a few freed blocks of
// each size, because malloc and free would be a sixth of the time of an op on a small tensor.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace taper {

// Aligned as by operator new. Any thread may give a block back, with the size that was asked for.
void* take_block(size_t bytes);
void give_block(void* block, size_t bytes) noexcept;

template <class T>
struct SmallBlocks {
  using value_type = T;

  SmallBlocks() = default;
  template <class Other>
  SmallBlocks(const SmallBlocks<Other>& /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(take_block(count * sizeof(T))); }
  void deallocate(T* block, size_t count) { give_block(block, count * sizeof(T)); }
  bool operator==(const SmallBlocks& /*other*/) const { return true; }
};

template <class T>
using SmallVector = std::vector<T, SmallBlocks<T>>;

template <class T, class... Arguments>
std::shared_ptr<T> make_small(Arguments&&... arguments) {
  return std::allocate_shared<T>(SmallBlocks<T>(), std::forward<Arguments>(arguments)...);
}

}  // namespace taper
