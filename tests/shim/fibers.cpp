#include "fibers.h"

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "backends/compute/kernels/parameters.h"

namespace taper::shim {

Position position;

namespace {

using boost::context::fiber;

enum State : uint8_t { kDone = 1, kAtBarrier = 2, kAtShuffle = 4 };

struct Thread {
  fiber other;  // the thread while it waits, and the scheduler while it runs
  State state;
  // Shuffles alternate between these, since a thread may offer before its partner has taken.
  std::array<unsigned, 2> offers;
  unsigned shuffles;
};

constexpr unsigned kMostThreads = 1024;
constexpr size_t kStackBytes = size_t{256} << 10;

// Never destroyed, since that would unwind stacks that the sanitizer does not know.
Thread* const threads = new Thread[kMostThreads]();
const Kernel* current_kernel = nullptr;
// The arguments start with the slots, which are kept apart.
std::vector<char> current_arguments;
std::array<char, sizeof(void*) * compute::kSlots> current_slots;

std::map<std::string, Kernel>& kernels() {
  static std::map<std::string, Kernel> by_name;
  return by_name;
}

void pause(State state) {
  Thread& thread = threads[position.thread];
  thread.state = state;
  thread.other = std::move(thread.other).resume();
}

// A fiber serves one thread of every group, so that its stack is mapped only once.
fiber serve(fiber&& scheduler) {
  threads[position.thread].other = std::move(scheduler);
  for (;;) {
    current_kernel->run(current_arguments.data());
    pause(kDone);
  }
}

State resume(unsigned index) {
  position.thread = index;
  Thread& thread = threads[index];
  fiber next = std::move(thread.other);
  if (!next) {
    next = {std::allocator_arg, boost::context::protected_fixedsize_stack(kStackBytes), serve};
  }
  fiber paused = std::move(next).resume();
  thread.other = std::move(paused);
  return thread.state;
}

// Forwards, backwards and at random in turn, so that any three launches see both extremes.
std::vector<unsigned> order_of(unsigned count, uint64_t launch) {
  static std::minstd_rand generator(1);
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (launch % 3 == 1) std::ranges::reverse(order);
  if (launch % 3 == 2) std::ranges::shuffle(order, generator);
  return order;
}

// Up to a barrier or the end. Gives the states that its threads are then in.
unsigned run_warp(unsigned warp, const std::vector<unsigned>& lanes) {
  const unsigned first = warp * position.grid.warp_size;
  for (;;) {
    unsigned states = 0;
    for (const unsigned lane : lanes) states |= resume(first + lane);
    if ((states & kAtShuffle) == 0) return states;
    if (states != kAtShuffle) stop("only some threads of a warp reached a shuffle");
  }
}

void run_group(const std::vector<unsigned>& warps, const std::vector<unsigned>& lanes) {
  ++position.groups_started;
  for (unsigned i = 0; i < position.grid.threads; ++i) threads[i].shuffles = 0;
  for (;;) {
    unsigned states = 0;
    for (const unsigned warp : warps) states |= run_warp(warp, lanes);
    if (states == kDone) return;
    if (states != kAtBarrier) stop("only some threads of a group reached a barrier");
  }
}

}  // namespace

bool add_kernel(const char* name, Kernel kernel) { return kernels().emplace(name, kernel).second; }

const Kernel* find_kernel(const char* name) {
  const auto found = kernels().find(name);
  return found == kernels().end() ? nullptr : &found->second;
}

void run_grid(const Kernel& kernel, const Grid& grid, const std::vector<char>& arguments) {
  if (grid.threads > kMostThreads || grid.threads % grid.warp_size != 0) {
    stop("a group must be whole warps, and at most 1024 threads");
  }
  static std::map<const Kernel*, uint64_t> launches;
  const uint64_t launch = launches[&kernel]++;
  const std::vector<unsigned> warps = order_of(grid.threads / grid.warp_size, launch);
  const std::vector<unsigned> lanes = order_of(grid.warp_size, launch);
  current_kernel = &kernel;
  current_arguments = arguments;
  current_slots = {};
  std::swap_ranges(current_slots.begin(), current_slots.end(), current_arguments.begin());
  position.grid = grid;
  for (const unsigned group : order_of(grid.groups, launch)) {
    position.group = group;
    run_group(warps, lanes);
  }
}

void reveal_slots(void* const* slots) {
  std::memcpy(static_cast<void*>(const_cast<void**>(slots)), current_slots.data(),
              current_slots.size());
}

void wait_for_group() { pause(kAtBarrier); }

unsigned exchange_in_warp(unsigned value, int bit) {
  if (bit < 0 || bit >= position.grid.warp_size) stop("a shuffle reaches beyond its warp");
  Thread& thread = threads[position.thread];
  const unsigned turn = thread.shuffles++ % 2;
  thread.offers[turn] = value;
  pause(kAtShuffle);
  return threads[position.thread ^ bit].offers[turn];
}

void stop(const char* problem) {
  std::fprintf(stderr, "shim: %s\n", problem);
  for (const auto& [name, kernel] : kernels()) {
    if (&kernel == current_kernel) std::fprintf(stderr, "the last kernel was %s\n", name.c_str());
  }
  std::abort();
}

}  // namespace taper::shim
