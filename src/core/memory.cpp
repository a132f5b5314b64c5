#include "core/memory.h"

#include <array>
#include <atomic>
#include <new>
#include <vector>

#include "core/check.h"
#include "core/platform.h"

namespace taper {
namespace {

#if defined(TAPER_SANITIZED)
// A sanitizer sees overruns only in blocks that come fresh from the heap.
constexpr size_t kMappedFrom = SIZE_MAX;
constexpr size_t kKeptScratchBytes = 0;
#else
constexpr size_t kMappedFrom = platform::kHugePageBytes;
constexpr size_t kKeptScratchBytes = size_t{8} << 20;
#endif

struct Mapping {
  void* data = nullptr;
  size_t bytes = 0;
};

// Keeps a few freed mappings, because fresh pages cost more than most ops that fill them. It takes
// no lock, so the child of a fork can always use it. A kept mapping holds its own size.
class MappingCache {
 public:
  Mapping take(size_t bytes) {
    for (std::atomic<size_t*>& slot : slots_) {
      size_t* kept = slot.exchange(nullptr);
      if (kept == nullptr) continue;
      const Mapping mapping{kept, *kept};
      if (mapping.bytes >= bytes && mapping.bytes <= bytes + bytes / 4) {
        total_ -= mapping.bytes;
        return mapping;
      }
      discard(slot.exchange(kept));
    }
    return {platform::map_memory(bytes), bytes};
  }

  void give(Mapping mapping) {
    auto* kept = new (mapping.data) size_t(mapping.bytes);
    total_ += mapping.bytes;
    if (mapping.bytes > kMostBytes) {
      discard(kept);
      return;
    }
    const size_t newest = next_++;
    discard(slots_[newest % kSlots].exchange(kept));
    for (size_t age = 1; age < kSlots && total_ > kMostBytes; ++age) {
      discard(slots_[(newest + age) % kSlots].exchange(nullptr));
    }
  }

 private:
  static constexpr size_t kSlots = 8;
  static constexpr size_t kMostBytes = size_t{64} << 20;

  void discard(size_t* kept) {
    if (kept == nullptr) return;
    total_ -= *kept;
    platform::unmap_memory(kept, *kept);
  }

  std::array<std::atomic<size_t*>, kSlots> slots_{};
  std::atomic<size_t> total_{0};
  std::atomic<size_t> next_{0};
};

constinit MappingCache mapping_cache;

struct ScratchStack {
  struct Block {
    Memory memory;
    size_t bytes = 0;
  };
  std::vector<Block> blocks;
  size_t depth = 0;
};

thread_local ScratchStack scratch_stack;

}  // namespace

Memory allocate(size_t bytes) {
  if (bytes >= kMappedFrom) {
    const Mapping mapping = mapping_cache.take(bytes);
    TAPER_CHECK(mapping.data != nullptr, "out of memory: could not allocate ", bytes, " bytes");
    return {static_cast<std::byte*>(mapping.data),
            [mapping](std::byte*) { mapping_cache.give(mapping); }};
  }
  void* data = ::operator new(bytes, std::align_val_t{kAlignment}, std::nothrow);
  TAPER_CHECK(data != nullptr, "out of memory: could not allocate ", bytes, " bytes");
  return {static_cast<std::byte*>(data),
          [](std::byte* block) { ::operator delete(block, std::align_val_t{kAlignment}); }};
}

Scratch::Scratch(size_t bytes) {
  ScratchStack& stack = scratch_stack;
  if (stack.depth == stack.blocks.size()) stack.blocks.emplace_back();
  ScratchStack::Block& block = stack.blocks[stack.depth];
  if (block.bytes < bytes) {
    block = {};
    block = {allocate(bytes), bytes};
  }
  data_ = block.memory.get();
  ++stack.depth;
}

Scratch::~Scratch() {
  ScratchStack& stack = scratch_stack;
  ScratchStack::Block& block = stack.blocks[--stack.depth];
  if (block.bytes > kKeptScratchBytes) block = {};
}

}  // namespace taper
