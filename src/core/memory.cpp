#include "core/memory.h"

#include <new>
#include <vector>

#include "core/block_cache.h"
#include "core/check.h"
#include "core/platform.h"

namespace taper {
namespace {

#if defined(TAPER_SANITIZED)
// A sanitizer sees overruns only in blocks that come fresh from the heap.
constexpr size_t kCachedFrom = SIZE_MAX;
constexpr size_t kKeptScratchBytes = 0;
#else
constexpr size_t kCachedFrom = size_t{32} << 10;
constexpr size_t kKeptScratchBytes = size_t{8} << 20;
#endif

constexpr size_t kPrefaultedFrom = size_t{128} << 10;

void* heap_block(size_t bytes) {
  void* const data = ::operator new(bytes, std::align_val_t{kAlignment}, std::nothrow);
  if (data != nullptr && bytes >= kPrefaultedFrom) platform::prefault(data, bytes);
  return data;
}

void free_heap_block(void* data, size_t /*bytes*/) {
  ::operator delete(data, std::align_val_t{kAlignment});
}

// They are never destroyed, since a tensor may outlive every static object.
BlockCache* cache_for(size_t bytes) {
  if (bytes < kCachedFrom) return nullptr;
  static auto* const of_heap = new BlockCache({heap_block, free_heap_block}, size_t{1} << 20);
  static auto* const of_mappings =
      new BlockCache({platform::map_memory, platform::unmap_memory}, size_t{64} << 20);
  return bytes < platform::kHugePageBytes ? of_heap : of_mappings;
}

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
  BlockCache* const cache = cache_for(bytes);
  const BlockCache::Block block = cache ? cache->take(bytes) : BlockCache::Block{heap_block(bytes)};
  TAPER_CHECK(block.data != nullptr, "out of memory: could not allocate ", bytes, " bytes");
  return {static_cast<std::byte*>(block.data), [cache, block](std::byte* data) {
            cache ? cache->give(block) : free_heap_block(data, 0);
          }};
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
