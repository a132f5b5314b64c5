// The thread pool. One caller at a time has the workers; any other runs its loop alone rather than
// wait.
#include "core/parallel.h"

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "core/check.h"
#include "core/memory.h"
#include "core/platform.h"

namespace taper {
namespace {

constexpr int kMostThreads = 256;
// Longer than the gaps between the loops of one model, and short enough that an idle process
// sleeps.
constexpr std::chrono::microseconds kSpinTime{500};

struct Loop {
  void (*call)(const void*, int64_t) = nullptr;
  const void* function = nullptr;
  int64_t count = 0;
  int threads = 0;
};

constinit thread_local bool is_in_loop = false;

class Pool {
 public:
  // False if another caller has the workers.
  bool try_run(const Loop& loop) {
    if (taken_.exchange(true, std::memory_order_acquire)) return false;
    start_workers(loop.threads - 1);
    open(loop);
    work(0);
    close();
    const std::exception_ptr error = std::exchange(error_, nullptr);
    taken_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  // `state_` holds the loop's number, whether workers may still join it, and how many are in it.
  static constexpr uint64_t kOpen = uint64_t{1} << 16;
  static constexpr uint64_t kWorkersMask = kOpen - 1;
  static constexpr int kNumberShift = 17;

  struct alignas(kAlignment) Share {
    std::atomic<int64_t> next{0};
    int64_t end = 0;
  };

  void start_workers(int wanted) {
    try {
      for (; workers_ < wanted; ++workers_) {
        std::thread([this, index = workers_ + 1] { serve(index); }).detach();
      }
    } catch (const std::exception&) {
      // At the system's limit on threads, those that exist take over the other shares.
      return;
    }
  }

  void open(const Loop& loop) {
    loop_ = loop;
    for (int thread = 0; thread < loop.threads; ++thread) {
      shares_[thread].next.store(loop.count * thread / loop.threads, std::memory_order_relaxed);
      shares_[thread].end = loop.count * (thread + 1) / loop.threads;
    }
    state_.store(++number_ << kNumberShift | kOpen);
    if (sleepers_.load() > 0) {
      const std::lock_guard lock(mutex_);
      wake_.notify_all();
    }
  }

  // Waits only for workers that joined: one that the system has not scheduled delays nobody.
  void close() {
    uint64_t state = state_.fetch_and(~kOpen, std::memory_order_acq_rel);
    for (int spins = 1; (state & kWorkersMask) != 0; ++spins) {
      relax(spins);
      state = state_.load(std::memory_order_acquire);
    }
  }

  void work(int thread) {
    is_in_loop = true;
    try {
      for (int step = 0; step < loop_.threads; ++step) {
        Share& share = shares_[(thread + step) % loop_.threads];
        while (share.next.load(std::memory_order_relaxed) < share.end) {
          const int64_t task = share.next.fetch_add(1, std::memory_order_relaxed);
          if (task < share.end) loop_.call(loop_.function, task);
        }
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!error_) error_ = std::current_exception();
    }
    is_in_loop = false;
  }

  [[noreturn]] void serve(int thread) {
    for (uint64_t seen = 0;;) {
      uint64_t state = await_loop_after(seen, thread);
      seen = state >> kNumberShift;
      while (state >> kNumberShift == seen && (state & kOpen) != 0) {
        if (!state_.compare_exchange_weak(state, state + 1, std::memory_order_acquire)) continue;
        if (thread < loop_.threads) work(thread);
        state_.fetch_sub(1, std::memory_order_release);
        break;
      }
    }
  }

  uint64_t await_loop_after(uint64_t seen, int thread) {
    uint64_t state = 0;
    const auto has_news = [&] {
      state = state_.load();
      return state >> kNumberShift != seen && thread < get_num_threads();
    };
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    for (int spins = 1; spins % 64 != 0 || std::chrono::steady_clock::now() < deadline; ++spins) {
      if (has_news()) return state;
      relax(spins);
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    wake_.wait(lock, has_news);
    --sleepers_;
    return state;
  }

  // Yields now and then, in case the thread that is awaited needs this core.
  static void relax(int spins) {
    if (spins % 1024 == 0) std::this_thread::yield();
    platform::spin_pause();
  }

  alignas(kAlignment) std::atomic<uint64_t> state_{0};
  Loop loop_;
  alignas(kAlignment) std::atomic<bool> taken_{false};
  std::atomic<int> sleepers_{0};
  uint64_t number_ = 0;
  int workers_ = 0;
  std::exception_ptr error_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::array<Share, kMostThreads> shares_;
};

// Never destroyed, since its workers outlive `main`. The child of a fork has none of them, and
// starts a new pool.
constinit std::atomic<Pool*> current_pool{nullptr};
constinit std::atomic<int> thread_limit{0};

Pool& pool() {
  Pool* existing = current_pool.load(std::memory_order_acquire);
  if (existing != nullptr) return *existing;
  auto fresh = std::make_unique<Pool>();
  if (!current_pool.compare_exchange_strong(existing, fresh.get())) return *existing;
  platform::call_in_forked_child([] { current_pool = nullptr; });
  return *fresh.release();
}

int default_threads() {
  const char* setting = std::getenv("TAPER_NUM_THREADS");
  if (setting == nullptr || *setting == '\0') return platform::usable_cores();
  char* rest = nullptr;
  const int64_t threads = std::strtoll(setting, &rest, 10);
  TAPER_CHECK(*rest == '\0' && threads > 0,
              "TAPER_NUM_THREADS: expected a positive whole number, got \"", setting, "\"");
  return static_cast<int>(std::min<int64_t>(threads, kMostThreads));
}

}  // namespace

int get_num_threads() {
  if (thread_limit.load(std::memory_order_relaxed) == 0) {
    int unset = 0;
    thread_limit.compare_exchange_strong(unset, std::min(default_threads(), kMostThreads));
  }
  return thread_limit.load(std::memory_order_relaxed);
}

int available_threads() { return is_in_loop ? 1 : get_num_threads(); }

void set_num_threads(int threads) {
  TAPER_CHECK(threads > 0, "set_num_threads: expected a positive number, got ", threads);
  thread_limit = std::min(threads, kMostThreads);
}

void detail::run_tasks(int64_t count, void (*call)(const void*, int64_t), const void* function) {
  if (count > 1) {
    const auto threads = static_cast<int>(std::min<int64_t>(count, get_num_threads()));
    if (threads > 1 && pool().try_run({call, function, count, threads})) return;
  }
  for (int64_t task = 0; task < count; ++task) call(function, task);
}

void detail::run_ranges(int64_t count, int64_t grain, void (*call)(const void*, int64_t, int64_t),
                        const void* function) {
  if (count <= 0) return;
  const int64_t threads = count / 2 < grain ? 1 : get_num_threads();
  if (threads == 1) return call(function, 0, count);
  const int64_t worthwhile = count / std::max<int64_t>(grain, 1);
  const int64_t per_thread = std::clamp<int64_t>(worthwhile / threads / 4, 1, 4);
  const int64_t tasks = std::clamp<int64_t>(worthwhile, 1, threads * per_thread);
  parallel_tasks(tasks, [&](int64_t task) {
    call(function, count * task / tasks, count * (task + 1) / tasks);
  });
}

}  // namespace taper
