// The threads behind loaders and chunked datasets, and the exception that carries their failures.
#pragma once

#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "taper/api.h"

namespace taper::data {

struct TAPER_API WorkerException : std::exception {
  explicit WorkerException(std::exception_ptr original);
  const char* what() const noexcept override;

  std::exception_ptr original_exception;
  std::string message;
};

namespace detail {

// A piece of work, which keeps its own result.
class Job {
 public:
  virtual ~Job() = default;
  virtual void run(size_t worker) = 0;
};

// Runs jobs, and hands them back: if `ordered`, in the order in which they came. One thread at a
// time may call it.
class TAPER_API Workers {
 public:
  Workers(size_t count, bool ordered);
  ~Workers();

  void submit(std::unique_ptr<Job> job);
  // The jobs that are submitted and not collected.
  size_t pending() const;
  // Whether `collect` would give a job at once.
  bool has_result() const;
  // Waits for one of the pending jobs. If it failed, throws a WorkerException in its place.
  std::unique_ptr<Job> collect(std::optional<std::chrono::milliseconds> timeout = std::nullopt);
  // Drops the pending jobs, and waits for those that have started.
  void cancel();
  // Cancels, and ends the threads.
  void join();

 private:
  class Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace detail
}  // namespace taper::data
