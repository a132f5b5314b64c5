// What loaders and chunked datasets do whatever their types: their threads, and their checks.
#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>

#include "core/check.h"
#include "taper/data/chunks.h"
#include "taper/data/loader.h"
#include "taper/data/workers.h"

namespace taper::data {
namespace {

void check_positive(const char* option, size_t value) {
  TAPER_CHECK(value > 0, "expected ", option, " to be at least 1, got 0");
}

}  // namespace

WorkerException::WorkerException(std::exception_ptr original)
    : original_exception(std::move(original)),  // NOLINT(bugprone-throw-keyword-missing)
      message("Caught exception in DataLoader worker thread.") {
  // An exception of any other type goes on as it is, since only its own handler can read it.
  try {
    if (original_exception) std::rethrow_exception(original_exception);
  } catch (const std::exception& error) {
    message += str(" Original message: ", error.what());
  }
}

const char* WorkerException::what() const noexcept { return message.c_str(); }

FullDataLoaderOptions::FullDataLoaderOptions(const DataLoaderOptions& options)
    : batch_size(options.batch_size()),
      workers(options.workers()),
      max_jobs(options.max_jobs().value_or(2 * workers)),
      timeout(options.timeout()),
      enforce_ordering(options.enforce_ordering()),
      drop_last(options.drop_last()) {
  check_positive("batch_size", batch_size);
  if (workers > 0) check_positive("max_jobs", max_jobs);
}

datasets::ChunkDatasetOptions::ChunkDatasetOptions(size_t preloader_count, size_t batch_size,
                                                   size_t cache_size,
                                                   size_t cross_chunk_shuffle_count)
    : preloader_count_(preloader_count),
      batch_size_(batch_size),
      cache_size_(cache_size),
      cross_chunk_shuffle_count_(cross_chunk_shuffle_count) {
  check_positive("preloader_count", preloader_count);
  check_positive("batch_size", batch_size);
  check_positive("cross_chunk_shuffle_count", cross_chunk_shuffle_count);
  TAPER_CHECK(cache_size >= batch_size, "expected a cache_size of at least the batch_size, ",
              batch_size, ", got ", cache_size);
}

namespace detail {

void fail_past_the_end() { fail("this iterator is past the end of its data loader's epoch"); }

void fail_second_iterator() {
  fail(
      "cannot start an epoch while another iterator of this data loader is in the middle of one; "
      "finish it, or let it go out of scope");
}

size_t size_for_sampler(std::optional<size_t> dataset_size) {
  TAPER_CHECK(dataset_size, "expected the dataset to have a size; without one, pass a sampler");
  return *dataset_size;
}

void check_chunk_request(bool was_reset, size_t batch_size, size_t expected) {
  TAPER_CHECK(was_reset, "this ChunkDataset has not started an epoch; call reset() first");
  TAPER_CHECK(batch_size == expected, "expected the batch size of the ChunkDatasetOptions, ",
              expected, ", got ", batch_size);
}

// A task moves from `waiting_` to `running_` to `finished_`.
class Workers::Pool {
 public:
  explicit Pool(bool ordered) : ordered_(ordered) {}
  ~Pool() { join(); }

  void start(size_t count) {
    try {
      for (size_t i = 0; i < count; ++i) threads_.emplace_back([this, i] { work(i); });
    } catch (const std::system_error& error) {
      fail("cannot start ", count, " workers (", error.what(), "); ask for fewer");
    }
  }

  void submit(std::unique_ptr<Job> job) {
    TAPER_CHECK(!threads_.empty(), "this data loader's workers have ended; make a new one");
    {
      const std::lock_guard lock(mutex_);
      waiting_.push_back({std::move(job), submitted_++});
    }
    has_work_.notify_one();
  }

  size_t pending() const { return submitted_ - collected_; }

  bool has_result() {
    const std::lock_guard lock(mutex_);
    const auto task = next_finished();
    return task != finished_.end() && !task->failure;
  }

  std::unique_ptr<Job> collect(std::optional<std::chrono::milliseconds> timeout) {
    std::unique_lock lock(mutex_);
    const auto is_ready = [&] { return next_finished() != finished_.end(); };
    // A longer wait would overflow the clock.
    constexpr std::chrono::years kLongestWait(100);
    if (!timeout || *timeout > kLongestWait) {
      has_finished_.wait(lock, is_ready);
    } else if (!has_finished_.wait_for(lock, *timeout, is_ready)) {
      fail("Timeout in DataLoader: no batch came within ", timeout->count(),
           " ms; raise the timeout, or look for what holds up the dataset");
    }
    const auto position = next_finished();
    Task task = std::move(*position);
    finished_.erase(position);
    ++collected_;
    if (task.failure) throw WorkerException(task.failure);
    return std::move(task.job);
  }

  void cancel() {
    std::unique_lock lock(mutex_);
    waiting_.clear();
    has_finished_.wait(lock, [&] { return running_.empty(); });
    finished_.clear();
    collected_ = submitted_;
  }

  void join() {
    cancel();
    {
      const std::lock_guard lock(mutex_);
      ends_ = true;
    }
    has_work_.notify_all();
    for (std::thread& thread : threads_) thread.join();
    threads_.clear();
  }

 private:
  struct Task {
    std::unique_ptr<Job> job;
    size_t number;
    std::exception_ptr failure;
  };

  std::list<Task>::iterator next_finished() {
    return ordered_ ? std::ranges::find(finished_, collected_, &Task::number) : finished_.begin();
  }

  void work(size_t worker) {
    std::unique_lock lock(mutex_);
    while (true) {
      has_work_.wait(lock, [&] { return ends_ || !waiting_.empty(); });
      if (ends_) return;
      const auto task = waiting_.begin();
      running_.splice(running_.end(), waiting_, task);
      lock.unlock();
      try {
        task->job->run(worker);
      } catch (...) {
        task->failure = std::current_exception();
      }
      lock.lock();
      finished_.splice(finished_.end(), running_, task);
      has_finished_.notify_one();
    }
  }

  const bool ordered_;
  // Only the caller's thread uses these three.
  std::vector<std::thread> threads_;
  size_t submitted_ = 0;
  size_t collected_ = 0;

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_finished_;
  std::list<Task> waiting_;
  std::list<Task> running_;
  std::list<Task> finished_;
  bool ends_ = false;
};

// The threads start once the pool is whole, so that its destructor ends them if one cannot start.
Workers::Workers(size_t count, bool ordered) : pool_(std::make_unique<Pool>(ordered)) {
  pool_->start(count);
}

Workers::~Workers() = default;

void Workers::submit(std::unique_ptr<Job> job) { pool_->submit(std::move(job)); }
size_t Workers::pending() const { return pool_->pending(); }
bool Workers::has_result() const { return pool_->has_result(); }

std::unique_ptr<Job> Workers::collect(std::optional<std::chrono::milliseconds> timeout) {
  return pool_->collect(timeout);
}

void Workers::cancel() { pool_->cancel(); }
void Workers::join() { pool_->join(); }

}  // namespace detail
}  // namespace taper::data
