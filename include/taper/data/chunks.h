// ChunkDataset: for data that is read many examples at a time, such as a file at a time.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "taper/data/datasets.h"
#include "taper/data/samplers.h"
#include "taper/data/workers.h"
#include "taper/nn/arg.h"

namespace taper::data {
namespace detail {
TAPER_API void check_chunk_request(bool was_reset, size_t batch_size, size_t expected);
}

namespace datasets {

// A subclass also says `using BatchType = ChunkType`.
template <class Example, class Chunk = std::vector<Example>>
class ChunkDataReader {
 public:
  using ExampleType = Example;
  using ChunkType = Chunk;

  virtual ~ChunkDataReader() = default;
  // All preloaders call this on one reader.
  virtual Chunk read_chunk(size_t chunk_index) = 0;
  virtual size_t chunk_count() = 0;
  virtual void reset() = 0;
};

struct TAPER_API ChunkDatasetOptions {
  ChunkDatasetOptions(size_t preloader_count, size_t batch_size, size_t cache_size = 2048,
                      size_t cross_chunk_shuffle_count = 1);

  // The threads that read chunks.
  TORCH_ARG(size_t, preloader_count);
  TORCH_ARG(size_t, batch_size);
  // Reading ahead pauses while this many examples wait.
  TORCH_ARG(size_t, cache_size);
  // How many chunks are joined before their examples are sampled.
  TORCH_ARG(size_t, cross_chunk_shuffle_count);
};

// One sampler orders the chunks, and the other the examples in each. It cannot be copied or moved,
// so a loader takes it through `make_shared_dataset`.
template <class Reader, class ChunkSampler = samplers::RandomSampler,
          class ExampleSampler = samplers::RandomSampler>
class ChunkDataset final
    : public StatefulDataset<ChunkDataset<Reader, ChunkSampler, ExampleSampler>,
                             typename Reader::BatchType, size_t> {
 public:
  using UnwrappedBatchType = typename Reader::BatchType;
  using BatchType = std::optional<UnwrappedBatchType>;
  using BatchRequestType = size_t;
  using ChunkSamplerType = ChunkSampler;
  using ExampleSamplerType = ExampleSampler;

  // `preprocess` may change the examples of a chunk before they are sampled.
  ChunkDataset(Reader reader, ChunkSampler chunk_sampler, ExampleSampler example_sampler,
               const ChunkDatasetOptions& options,
               std::function<void(UnwrappedBatchType&)> preprocess = nullptr)
      : reader_(std::move(reader)),
        chunk_sampler_(std::move(chunk_sampler)),
        example_sampler_(std::move(example_sampler)),
        // Constructing checks the options, which their setters do not.
        options_(options.preloader_count(), options.batch_size(), options.cache_size(),
                 options.cross_chunk_shuffle_count()),
        preprocess_(std::move(preprocess)),
        preloaders_(options_.preloader_count(), /*ordered=*/true) {}

  BatchType get_batch(size_t batch_size) override {
    const std::lock_guard<std::mutex> lock(mutex_);
    data::detail::check_chunk_request(was_reset_, batch_size, options_.batch_size());
    for (preload(); should_take_chunk(); preload()) {
      cache(static_cast<Read&>(*preloaders_.collect()).examples);
    }
    if (cache_.empty()) return std::nullopt;
    UnwrappedBatchType batch;
    for (; batch.size() < batch_size && !cache_.empty(); cache_.pop_front()) {
      batch.push_back(std::move(cache_.front()));
    }
    return batch;
  }

  BatchType get_batch() { return get_batch(options_.batch_size()); }

  // After `load`, it goes on from the first chunk that had not been read.
  void reset() override {
    const std::lock_guard<std::mutex> lock(mutex_);
    preloaders_.cancel();
    cache_.clear();
    if (!std::exchange(resumes_, false)) {
      reader_.reset();
      chunk_sampler_.reset(reader_.chunk_count());
    }
    was_reset_ = true;
    preload();
  }

  std::optional<size_t> size() const override { return std::nullopt; }
  ChunkSampler& chunk_sampler() { return chunk_sampler_; }

  void save(serialize::OutputArchive& archive) const override {
    const std::lock_guard<std::mutex> lock(mutex_);
    chunk_sampler_.save(archive);
  }

  void load(serialize::InputArchive& archive) override {
    const std::lock_guard<std::mutex> lock(mutex_);
    // Only a RandomSampler saves its size, and resetting one would draw random numbers.
    if constexpr (!std::is_same_v<ChunkSampler, samplers::RandomSampler>) {
      chunk_sampler_.reset(reader_.chunk_count());
    }
    chunk_sampler_.load(archive);
    resumes_ = true;
  }

 private:
  struct Read final : data::detail::Job {
    Read(ChunkDataset& dataset, std::vector<size_t> chunks)
        : dataset(dataset), chunks(std::move(chunks)) {}

    void run(size_t /*worker*/) override {
      for (const size_t index : chunks) {
        auto chunk = dataset.reader_.read_chunk(index);
        std::move(chunk.begin(), chunk.end(), std::back_inserter(examples));
      }
      if (dataset.preprocess_) dataset.preprocess_(examples);
    }

    ChunkDataset& dataset;
    std::vector<size_t> chunks;
    UnwrappedBatchType examples;
  };

  void preload() {
    while (preloaders_.pending() < options_.preloader_count()) {
      auto chunks = chunk_sampler_.next(options_.cross_chunk_shuffle_count());
      if (!chunks) return;
      preloaders_.submit(std::make_unique<Read>(*this, std::move(*chunks)));
    }
  }

  bool should_take_chunk() const {
    if (cache_.size() < options_.batch_size()) return preloaders_.pending() > 0;
    return cache_.size() < options_.cache_size() && preloaders_.has_result();
  }

  void cache(UnwrappedBatchType& examples) {
    if (examples.empty()) return;
    example_sampler_.reset(examples.size());
    for (size_t left = examples.size(); left > 0;) {
      const auto indices = example_sampler_.next(std::min(left, options_.batch_size()));
      if (!indices || indices->empty()) return;
      for (const size_t index : *indices) cache_.push_back(std::move(examples.at(index)));
      left -= std::min(left, indices->size());
    }
  }

  Reader reader_;
  ChunkSampler chunk_sampler_;
  ExampleSampler example_sampler_;
  const ChunkDatasetOptions options_;
  std::function<void(UnwrappedBatchType&)> preprocess_;

  mutable std::mutex mutex_;  // a loader's workers all call this one dataset
  std::deque<typename UnwrappedBatchType::value_type> cache_;
  bool was_reset_ = false;
  bool resumes_ = false;
  data::detail::Workers preloaders_;  // last, so that the threads end before the reader does
};

}  // namespace datasets
}  // namespace taper::data
