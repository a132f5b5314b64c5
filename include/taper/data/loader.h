// Data loaders, which go through a dataset in batches, and can prepare them on other threads.
#pragma once

#include <chrono>
#include <iterator>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "taper/data/samplers.h"
#include "taper/data/workers.h"
#include "taper/nn/arg.h"

namespace taper::data {

struct DataLoaderOptions {
  DataLoaderOptions() = default;
  DataLoaderOptions(size_t batch_size) : batch_size_(batch_size) {}

  TORCH_ARG(size_t, batch_size) = 1;
  // With none, each batch is made by the thread that asks for it.
  TORCH_ARG(size_t, workers) = 0;
  // How many batches are prepared ahead. The default is two for each worker.
  TORCH_ARG(std::optional<size_t>, max_jobs);
  // How long to wait for a worker's batch before throwing.
  TORCH_ARG(std::optional<std::chrono::milliseconds>, timeout);
  // If false, batches come as the workers finish them.
  TORCH_ARG(bool, enforce_ordering) = true;
  TORCH_ARG(bool, drop_last) = false;
};

// The options once they are checked and complete.
struct TAPER_API FullDataLoaderOptions {
  explicit FullDataLoaderOptions(const DataLoaderOptions& options);

  size_t batch_size;
  size_t workers;
  size_t max_jobs;
  std::optional<std::chrono::milliseconds> timeout;
  bool enforce_ordering;
  bool drop_last;
};

namespace detail {

[[noreturn]] TAPER_API void fail_past_the_end();
[[noreturn]] TAPER_API void fail_second_iterator();
TAPER_API size_t size_for_sampler(std::optional<size_t> dataset_size);

template <class Batch>
class BatchSource {
 public:
  virtual ~BatchSource() = default;
  // Gives nothing when the epoch is over.
  virtual std::optional<Batch> next() = 0;
};

// An iterator's place in an epoch. The first batch is made when it is first needed.
template <class Batch>
class Cursor {
 public:
  explicit Cursor(BatchSource<Batch>& source) : source_(source) {}

  Batch* batch() {
    if (!has_started_) advance();
    return batch_ ? &*batch_ : nullptr;
  }

  void advance() {
    batch_ = source_.next();
    has_started_ = true;
  }

 private:
  BatchSource<Batch>& source_;
  std::optional<Batch> batch_;
  bool has_started_ = false;
};

}  // namespace detail

// Its copies move together.
template <class Batch>
class Iterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = Batch;
  using difference_type = std::ptrdiff_t;
  using pointer = Batch*;
  using reference = Batch&;

  // Null makes the end.
  explicit Iterator(std::shared_ptr<detail::Cursor<Batch>> cursor) : cursor_(std::move(cursor)) {}

  Batch& operator*() const {
    if (is_end()) detail::fail_past_the_end();
    return *cursor_->batch();
  }
  Batch* operator->() const { return std::addressof(**this); }
  Iterator& operator++() {
    if (is_end()) detail::fail_past_the_end();
    cursor_->advance();
    return *this;
  }
  bool operator==(const Iterator& other) const {
    return cursor_ && other.cursor_ ? cursor_ == other.cursor_ : is_end() && other.is_end();
  }
  bool operator!=(const Iterator& other) const { return !(*this == other); }

 private:
  bool is_end() const { return !cursor_ || cursor_->batch() == nullptr; }

  std::shared_ptr<detail::Cursor<Batch>> cursor_;
};

template <class Dataset, class Batch, class BatchRequest>
class DataLoaderBase : private detail::BatchSource<Batch> {
 public:
  using BatchType = Batch;
  using BatchRequestType = BatchRequest;

  DataLoaderBase(const DataLoaderBase&) = delete;
  DataLoaderBase& operator=(const DataLoaderBase&) = delete;

  // Starts an epoch. Batches that were prepared for a loop that ended early are dropped.
  Iterator<Batch> begin() {
    if (workers_.pending() > 0 && !cursor_.expired()) detail::fail_second_iterator();
    workers_.cancel();
    reset();
    if (options_.workers > 0) {
      while (workers_.pending() < options_.max_jobs && submit()) continue;
    }
    detail::BatchSource<Batch>& source = *this;
    const auto cursor = std::make_shared<detail::Cursor<Batch>>(source);
    cursor_ = cursor;
    return Iterator<Batch>(cursor);
  }

  Iterator<Batch> end() { return Iterator<Batch>(nullptr); }

  // Ends the workers, as the destructor does.
  void join() { workers_.join(); }
  const FullDataLoaderOptions& options() const noexcept { return options_; }

 protected:
  DataLoaderBase(Dataset dataset, const DataLoaderOptions& options)
      : options_(options), workers_(options_.workers, options_.enforce_ordering) {
    if constexpr (!Dataset::is_stateful) {
      for (size_t i = 1; i < options_.workers; ++i) datasets_.push_back(dataset);
    }
    datasets_.push_back(std::move(dataset));
  }

  virtual void reset() = 0;
  virtual std::optional<BatchRequest> get_batch_request() = 0;

  const FullDataLoaderOptions options_;
  // Each worker has its own, unless it is stateful.
  std::vector<Dataset> datasets_;

 private:
  struct Fetch final : detail::Job {
    Fetch(std::vector<Dataset>& datasets, BatchRequest request)
        : datasets(datasets), request(std::move(request)) {}
    void run(size_t worker) override {
      batch = datasets[Dataset::is_stateful ? 0 : worker].get_batch(std::move(request));
    }

    std::vector<Dataset>& datasets;
    BatchRequest request;
    std::optional<Batch> batch;
  };

  bool submit() {
    std::optional<BatchRequest> request = get_batch_request();
    if (!request) return false;
    workers_.submit(std::make_unique<Fetch>(datasets_, std::move(*request)));
    return true;
  }

  std::optional<Batch> next() override {
    if (options_.workers == 0) {
      std::optional<BatchRequest> request = get_batch_request();
      if (!request) return std::nullopt;
      return datasets_[0].get_batch(std::move(*request));
    }
    // A job that finds a stateful dataset spent is not replaced, so the pending ones run out.
    while (workers_.pending() > 0) {
      const std::unique_ptr<detail::Job> job = collect();
      std::optional<Batch>& batch = static_cast<Fetch&>(*job).batch;
      if (!batch) continue;
      submit();
      return std::move(batch);
    }
    return std::nullopt;
  }

  // A program may catch a worker's exception, and go on to the next batch.
  std::unique_ptr<detail::Job> collect() {
    try {
      return workers_.collect(options_.timeout);
    } catch (const WorkerException&) {
      submit();
      throw;
    }
  }

  std::weak_ptr<detail::Cursor<Batch>> cursor_;
  detail::Workers workers_;  // last, so that the threads end before the datasets do
};

template <class Dataset, class Sampler>
class StatelessDataLoader : public DataLoaderBase<Dataset, typename Dataset::BatchType,
                                                  typename Sampler::BatchRequestType> {
 public:
  using BatchRequestType = typename Sampler::BatchRequestType;

  StatelessDataLoader(Dataset dataset, Sampler sampler, const DataLoaderOptions& options)
      : StatelessDataLoader::DataLoaderBase(std::move(dataset), options),
        sampler_(std::move(sampler)) {}

 private:
  void reset() override { sampler_.reset(); }

  std::optional<BatchRequestType> get_batch_request() override {
    const FullDataLoaderOptions& options = this->options_;
    std::optional<BatchRequestType> request = sampler_.next(options.batch_size);
    if (request && options.drop_last && request->size() < options.batch_size) return std::nullopt;
    return request;
  }

  Sampler sampler_;
};

template <class Dataset>
class StatefulDataLoader : public DataLoaderBase<Dataset, typename Dataset::BatchType::value_type,
                                                 typename Dataset::BatchRequestType> {
 public:
  using BatchRequestType = typename Dataset::BatchRequestType;

  StatefulDataLoader(Dataset dataset, const DataLoaderOptions& options)
      : StatefulDataLoader::DataLoaderBase(std::move(dataset), options) {}

 private:
  void reset() override { this->datasets_[0].reset(); }
  std::optional<BatchRequestType> get_batch_request() override { return this->options_.batch_size; }
};

template <class Dataset, class Sampler>
std::enable_if_t<!Dataset::is_stateful, std::unique_ptr<StatelessDataLoader<Dataset, Sampler>>>
make_data_loader(Dataset dataset, Sampler sampler, const DataLoaderOptions& options) {
  return std::make_unique<StatelessDataLoader<Dataset, Sampler>>(std::move(dataset),
                                                                 std::move(sampler), options);
}

// Makes the sampler from the dataset's size.
template <class Sampler = samplers::RandomSampler, class Dataset>
std::enable_if_t<!Dataset::is_stateful && std::is_constructible_v<Sampler, size_t>,
                 std::unique_ptr<StatelessDataLoader<Dataset, Sampler>>>
make_data_loader(Dataset dataset, const DataLoaderOptions& options = {}) {
  Sampler sampler(detail::size_for_sampler(dataset.size()));
  return data::make_data_loader(std::move(dataset), std::move(sampler), options);
}

template <class Dataset, class = std::enable_if_t<Dataset::is_stateful>>
std::unique_ptr<StatefulDataLoader<Dataset>> make_data_loader(
    Dataset dataset, const DataLoaderOptions& options = {}) {
  return std::make_unique<StatefulDataLoader<Dataset>>(std::move(dataset), options);
}

}  // namespace taper::data
