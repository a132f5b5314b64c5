#include "backends/compute/allocator.h"

#include <algorithm>

#include "core/shape.h"

namespace taper::compute {
namespace {

constexpr int64_t kBlockAlignment = 256;
constexpr size_t kLargestSmallBlock = size_t{1} << 20;
constexpr size_t kSmallSegment = size_t{2} << 20;
// Smaller blocks share a segment of this size, since drivers round each up to 2 MiB.
constexpr size_t kLargeSegment = size_t{16} << 20;

}  // namespace

Allocator::FreeBlocks& Allocator::free_blocks_of(std::byte* segment) {
  return segments_.at(segment) == kSmallSegment ? small_blocks_ : large_blocks_;
}

bool Allocator::add_segment(size_t bytes) {
  void* address = driver_.allocate(bytes);
  if (address == nullptr) {
    release_free_segments();
    address = driver_.allocate(bytes);
  }
  if (address == nullptr) return false;
  auto* segment = static_cast<std::byte*>(address);
  segments_[segment] = bytes;
  blocks_[segment] = {bytes, segment, true};
  free_blocks_of(segment).emplace(bytes, segment);
  statistics_.reserved_bytes += int64_t(bytes);
  return true;
}

std::byte* Allocator::allocate(size_t bytes) {
  bytes = round_up(std::max<int64_t>(int64_t(bytes), 1), kBlockAlignment);
  const bool is_small = bytes <= kLargestSmallBlock;
  const std::lock_guard lock(mutex_);
  FreeBlocks& free_blocks = is_small ? small_blocks_ : large_blocks_;
  if (free_blocks.lower_bound({bytes, nullptr}) == free_blocks.end() &&
      !add_segment(is_small ? kSmallSegment : std::max(bytes, kLargeSegment))) {
    return nullptr;
  }
  const auto [available, address] =
      free_blocks.extract(free_blocks.lower_bound({bytes, nullptr})).value();
  Block& block = blocks_.at(address);
  block = {bytes, block.segment, false};
  if (available > bytes) {
    blocks_[address + bytes] = {available - bytes, block.segment, true};
    free_blocks.emplace(available - bytes, address + bytes);
  }
  statistics_.allocated_bytes += int64_t(bytes);
  return address;
}

void Allocator::join_with_next(Blocks::iterator block) {
  const auto next = std::next(block);
  if (next == blocks_.end() || next->second.segment != block->second.segment ||
      !block->second.is_free || !next->second.is_free) {
    return;
  }
  FreeBlocks& free_blocks = free_blocks_of(block->second.segment);
  free_blocks.erase({block->second.bytes, block->first});
  free_blocks.erase({next->second.bytes, next->first});
  block->second.bytes += next->second.bytes;
  free_blocks.emplace(block->second.bytes, block->first);
  blocks_.erase(next);
}

void Allocator::release(std::byte* address) {
  const std::lock_guard lock(mutex_);
  const auto block = blocks_.find(address);
  statistics_.allocated_bytes -= int64_t(block->second.bytes);
  block->second.is_free = true;
  free_blocks_of(block->second.segment).emplace(block->second.bytes, address);
  join_with_next(block);
  if (block != blocks_.begin()) join_with_next(std::prev(block));
}

void Allocator::release_free_segments() {
  std::erase_if(segments_, [&](const auto& segment) {
    const auto [address, bytes] = segment;
    if (free_blocks_of(address).erase({bytes, address}) == 0) return false;
    blocks_.erase(address);
    driver_.release(address);
    statistics_.reserved_bytes -= int64_t(bytes);
    return true;
  });
}

void Allocator::trim() {
  const std::lock_guard lock(mutex_);
  release_free_segments();
}

DeviceStatistics Allocator::statistics() {
  const std::lock_guard lock(mutex_);
  return statistics_;
}

}  // namespace taper::compute
