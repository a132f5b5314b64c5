// Allocator: caches a device's memory, since drivers are slow to give it and limit the count.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "backends/compute/driver.h"

namespace taper::compute {

// A block is free again as soon as its owner lets go, even if commands that use it are still
// queued: those of its next owner run later. Any number of threads may use one allocator.
class Allocator {
 public:
  explicit Allocator(Driver& driver) : driver_(driver) {}

  // Null when memory runs out.
  std::byte* allocate(size_t bytes);
  void release(std::byte* address);
  // Gives back the segments that are wholly free.
  void trim();
  DeviceStatistics statistics();

 private:
  // Blocks tile the segments that the driver gave.
  struct Block {
    size_t bytes;
    std::byte* segment;
    bool is_free;
  };
  using Blocks = std::map<std::byte*, Block>;
  // By size and address. Small blocks have segments of their own, so they pin no large one.
  using FreeBlocks = std::set<std::pair<size_t, std::byte*>>;

  FreeBlocks& free_blocks_of(std::byte* segment);
  bool add_segment(size_t bytes);
  void release_free_segments();
  void join_with_next(Blocks::iterator block);

  Driver& driver_;
  std::mutex mutex_;
  std::map<std::byte*, size_t> segments_;
  Blocks blocks_;
  FreeBlocks small_blocks_;
  FreeBlocks large_blocks_;
  DeviceStatistics statistics_;
};

}  // namespace taper::compute
