#include "core/small_blocks.h"

#include <array>
#include <new>

namespace taper {
namespace {

constexpr size_t kSizeStep = 64;
constexpr size_t kSizeCount = 12;
constexpr int kKeptOfEachSize = 32;

#if defined(TAPER_SANITIZED)
constexpr size_t kLargestKept = 0;  // a sanitizer must see each block being freed
#else
constexpr size_t kLargestKept = kSizeStep * kSizeCount;
#endif

struct FreeBlock {
  FreeBlock* next;
};

struct FreeList {
  FreeBlock* first = nullptr;
  int room = 0;  // none before the thread first takes a block, and none after it has ended
};

// These have no destructor, so reaching them needs no test, and is safe while the thread ends.
constinit thread_local std::array<FreeList, kSizeCount> free_lists;
constinit thread_local bool has_opened_lists = false;

struct ListKeeper {
  ListKeeper() {
    for (FreeList& list : free_lists) list.room = kKeptOfEachSize;
  }
  ListKeeper(const ListKeeper&) = delete;
  ListKeeper& operator=(const ListKeeper&) = delete;
  ~ListKeeper() {
    for (FreeList& list : free_lists) {
      while (FreeBlock* const block = list.first) {
        list.first = block->next;
        ::operator delete(block);
      }
      list.room = 0;
    }
  }
};

[[gnu::noinline]] void* new_block(size_t bytes) {
  if (!std::exchange(has_opened_lists, true)) {
    thread_local const ListKeeper keeper;
  }
  return ::operator new(bytes);
}

}  // namespace

void* take_block(size_t bytes) {
  if (bytes - 1 >= kLargestKept) return ::operator new(bytes);
  const size_t index = (bytes - 1) / kSizeStep;
  FreeList& list = free_lists[index];
  if (list.first == nullptr) return new_block((index + 1) * kSizeStep);
  ++list.room;
  FreeBlock* const block = list.first;
  list.first = block->next;
  return block;
}

void give_block(void* block, size_t bytes) noexcept {
  if (bytes - 1 >= kLargestKept) return ::operator delete(block);
  FreeList& list = free_lists[(bytes - 1) / kSizeStep];
  if (list.room == 0) return ::operator delete(block);
  --list.room;
  list.first = new (block) FreeBlock{list.first};
}

}  // namespace taper
