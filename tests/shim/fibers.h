// Runs a kernel on the host, with a fiber for each thread of a group. One kernel runs at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace taper::shim {

struct Kernel {
  void (*run)(const void* arguments);
  size_t argument_bytes;
};

bool add_kernel(const char* name, Kernel kernel);
// Null if there is none.
const Kernel* find_kernel(const char* name);

struct Grid {
  unsigned groups;
  unsigned threads;
  int warp_size;
};

// Groups, warps and threads take their turns in another order on each call. A warp runs as far as
// it can before the next one starts, so that a missing barrier shows.
void run_grid(const Kernel& kernel, const Grid& grid, const std::vector<char>& arguments);

// The rest is for the thread that is running.
struct Position {
  Grid grid;
  unsigned group;
  unsigned thread;
  uint64_t groups_started;  // by all kernels
};
extern Position position;

void reveal_slots(void* const* slots);
void wait_for_group();
unsigned exchange_in_warp(unsigned value, int bit);

// For what would hang a GPU, or give rubbish.
[[noreturn]] void stop(const char* problem);

}  // namespace taper::shim
