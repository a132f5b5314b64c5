// Keeps freed blocks of memory, because fresh pages cost more than most ops that fill them.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <mutex>

namespace taper {

// It holds `least_limit` bytes at first. The limit grows by each block that was asked for soon
// after one like it had to go, so a training loop comes to keep its working set, and a model that
// was unloaded does not stay. It never waits for its lock, so the child of a fork can always use
// it.
class BlockCache {
 public:
  struct Block {
    void* data = nullptr;
    size_t bytes = 0;
  };

  struct Source {
    void* (*get)(size_t bytes);  // null if there is no memory
    void (*put)(void* data, size_t bytes);
  };

  BlockCache(Source source, size_t least_limit) : source_(source), least_limit_(least_limit) {}

  // Up to a quarter larger than asked for. Its data is null if there is no memory.
  Block take(size_t bytes);
  void give(Block block);

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    Block block;
    Clock::time_point since;
  };

  // The oldest comes first.
  struct Entries {
    bool is_full() const { return count == entries.size(); }
    Entry remove(size_t index);
    // The newest that suits, or nothing.
    Entry remove_one_for(size_t bytes);

    std::array<Entry, 1024> entries{};
    size_t count = 0;
  };

  Entry evict_oldest();

  Source source_;
  size_t least_limit_;
  std::mutex mutex_;
  Entries kept_;
  Entries evicted_;  // their memory is gone
  size_t kept_bytes_ = 0;
  size_t growth_ = 0;
};

}  // namespace taper
