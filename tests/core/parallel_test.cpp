// The thread pool.
#include "core/parallel.h"

#include <atomic>
#include <chrono>
#include <thread>

#include "support.h"

namespace taper::test {
namespace {

bool covers_each_item_once(int64_t count, int64_t grain) {
  std::vector<std::atomic<int>> visits(count);
  parallel_ranges(count, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) ++visits[i];
  });
  return std::ranges::all_of(visits, [](const auto& times) { return times == 1; });
}

// Ends only if two threads are inside the loop at once.
void meet_in_a_loop() {
  std::atomic<int> arrived = 0;
  parallel_tasks(2, [&](int64_t) {
    ++arrived;
    while (arrived < 2) std::this_thread::yield();
  });
}

class Pool : public OnThreads {};
INSTANTIATE_TEST_SUITE_P(Threads, Pool, testing::Values(2, 5));

TEST_P(Pool, CoversEachItemOnce) {
  for (const int64_t count : {0, 1, 2, 7, 100, 10'001}) {
    for (const int64_t grain : {0, 1, 30}) EXPECT_TRUE(covers_each_item_once(count, grain));
  }
}

TEST_P(Pool, WakesSleepingWorkers) {
  meet_in_a_loop();
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  meet_in_a_loop();
  EXPECT_TRUE(covers_each_item_once(100, 1));
}

TEST_P(Pool, RunsNestedLoopsAndConcurrentCallers) {
  std::atomic<int> failures = 0;
  const auto call = [&] {
    for (int round = 0; round < 200; ++round) {
      parallel_tasks(4, [&](int64_t) { failures += covers_each_item_once(50, 1) ? 0 : 1; });
    }
  };
  std::thread other(call);
  call();
  other.join();
  EXPECT_EQ(failures, 0);
}

TEST_P(Pool, RethrowsAndGoesOn) {
  EXPECT_THAT(
      [] { parallel_tasks(9, [](int64_t task) { TAPER_CHECK(task != 7, "task ", task); }); },
      fails_with("task 7"));
  EXPECT_TRUE(covers_each_item_once(100, 1));
}

TEST_P(Pool, HasWorkersInTheChildOfAFork) {
  meet_in_a_loop();
  EXPECT_EXIT((meet_in_a_loop(), std::_Exit(0)), testing::ExitedWithCode(0), "");
}

TEST(Threads, RefusesACountBelowOne) {
  EXPECT_THAT([] { set_num_threads(0); }, fails_with("got 0"));
}

}  // namespace
}  // namespace taper::test
