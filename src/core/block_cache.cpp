#include "core/block_cache.h"

#include <algorithm>

namespace taper {
namespace {

// A block that lay unused for this long belongs to no loop.
constexpr std::chrono::seconds kLongestWait{10};

}  // namespace

BlockCache::Entry BlockCache::Entries::remove(size_t index) {
  const Entry entry = entries[index];
  std::copy(entries.begin() + index + 1, entries.begin() + count--, entries.begin() + index);
  return entry;
}

BlockCache::Entry BlockCache::Entries::remove_one_for(size_t bytes) {
  for (size_t index = count; index-- > 0;) {
    const size_t size = entries[index].block.bytes;
    if (size >= bytes && size <= bytes + bytes / 4) return remove(index);
  }
  return {};
}

BlockCache::Entry BlockCache::evict_oldest() {
  const Entry entry = kept_.remove(0);
  kept_bytes_ -= entry.block.bytes;
  source_.put(entry.block.data, entry.block.bytes);
  return entry;
}

BlockCache::Block BlockCache::take(size_t bytes) {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
    if (const Block block = kept_.remove_one_for(bytes).block; block.data != nullptr) {
      kept_bytes_ -= block.bytes;
      return block;
    }
    // Only this very size shows a loop. Sizes that keep changing would grow the limit without end.
    const auto last = evicted_.entries.begin() + evicted_.count;
    const auto missed = std::find_if(evicted_.entries.begin(), last, [&](const Entry& entry) {
      return entry.block.bytes == bytes && Clock::now() - entry.since < kLongestWait;
    });
    if (missed != last) growth_ += evicted_.remove(missed - evicted_.entries.begin()).block.bytes;
  }
  void* data = source_.get(bytes);
  if (data == nullptr) {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
      while (kept_.count > 0) evict_oldest();
      data = source_.get(bytes);
    }
  }
  return {data, bytes};
}

void BlockCache::give(Block block) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return source_.put(block.data, block.bytes);
  const Clock::time_point now = Clock::now();
  while (growth_ > 0 && kept_.count > 0 && now - kept_.entries[0].since > kLongestWait) {
    growth_ -= std::min(growth_, evict_oldest().block.bytes);
  }
  kept_.entries[kept_.count++] = {block, now};
  kept_bytes_ += block.bytes;
  while (kept_.is_full() || kept_bytes_ > least_limit_ + growth_) {
    if (evicted_.is_full()) evicted_.remove(0);
    evicted_.entries[evicted_.count++] = evict_oldest();
  }
}

}  // namespace taper
