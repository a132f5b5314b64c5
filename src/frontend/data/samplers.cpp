// The samplers. Each walks through positions, and differs in the example that a position stands
// for.
#include "taper/data/samplers.h"

#include <algorithm>
#include <random>

#include "core/check.h"
#include "taper/ops/random.h"
#include "taper/serialize.h"

namespace taper::data {

void detail::check_replica(size_t rank, size_t num_replicas) {
  TAPER_CHECK(rank < num_replicas, "expected a rank below num_replicas, ", num_replicas, ", got ",
              rank);
}

namespace samplers {
namespace {

using Indices = std::optional<std::vector<size_t>>;
using serialize::InputArchive;
using serialize::OutputArchive;

// Moves `position` over the next batch, and gives the example for each position that it passed.
template <class ExampleAt>
Indices take(size_t& position, size_t end, size_t batch_size, const ExampleAt& example_at) {
  if (position >= end) return std::nullopt;
  std::vector<size_t> indices(std::min(batch_size, end - position));
  for (size_t& index : indices) index = example_at(position++);
  return indices;
}

void write_number(OutputArchive& archive, const char* key, size_t number) {
  archive.write(key, scalar_tensor(number, kLong), /*is_buffer=*/true);
}

Tensor read_buffer(InputArchive& archive, const char* key) {
  Tensor buffer;
  archive.read(key, buffer, /*is_buffer=*/true);
  return buffer;
}

size_t read_position(InputArchive& archive, const char* key, size_t first, size_t last) {
  const auto position = read_buffer(archive, key).item<int64_t>();
  TAPER_CHECK(std::cmp_greater_equal(position, first) && std::cmp_less_equal(position, last),
              "the checkpoint does not fit this sampler: expected a position from ", first, " to ",
              last, ", got ", position);
  return position;
}

}  // namespace

SequentialSampler::SequentialSampler(size_t size) : size_(size) {}

void SequentialSampler::reset(std::optional<size_t> new_size) {
  size_ = new_size.value_or(size_);
  index_ = 0;
}

Indices SequentialSampler::next(size_t batch_size) {
  return take(index_, size_, batch_size, std::identity());
}

void SequentialSampler::save(OutputArchive& archive) const {
  write_number(archive, "index", index_);
}

// A position past the end means that the epoch is over.
void SequentialSampler::load(InputArchive& archive) {
  index_ = read_position(archive, "index", 0, INT64_MAX);
}

RandomSampler::RandomSampler(int64_t size, ScalarType index_dtype)
    : order_(randperm(size, index_dtype)) {}

void RandomSampler::reset(std::optional<size_t> new_size) {
  order_ = randperm(new_size.value_or(order_.numel()), order_.options());
  index_ = 0;
}

Indices RandomSampler::next(size_t batch_size) {
  const size_t size = order_.numel();
  const size_t first = index_;
  const Tensor part = order_.narrow(0, first, std::min(batch_size, size - first)).to(kLong);
  const auto* examples = part.const_data_ptr<int64_t>();
  return take(index_, size, batch_size,
              [&](size_t position) { return examples[position - first]; });
}

void RandomSampler::save(OutputArchive& archive) const {
  write_number(archive, "index", index_);
  archive.write("indices", order_, /*is_buffer=*/true);
}

void RandomSampler::load(InputArchive& archive) {
  const Tensor order = read_buffer(archive, "indices").to(kCPU).contiguous();
  TAPER_CHECK(order.dim() == 1, "expected the checkpoint's indices as a vector, got ", order);
  index_ = read_position(archive, "index", 0, order.numel());
  order_ = order;
}

StreamSampler::StreamSampler(size_t epoch_size) : size_(epoch_size) {}

void StreamSampler::reset(std::optional<size_t> new_size) {
  size_ = new_size.value_or(size_);
  index_ = 0;
}

std::optional<BatchSize> StreamSampler::next(size_t batch_size) {
  if (index_ == size_) return std::nullopt;
  BatchSize batch(std::min(batch_size, size_ - index_));
  index_ += batch;
  return batch;
}

void StreamSampler::save(OutputArchive& archive) const {
  write_number(archive, "examples_retrieved_so_far", index_);
}

void StreamSampler::load(InputArchive& archive) {
  index_ = read_position(archive, "examples_retrieved_so_far", 0, size_);
}

DistributedSequentialSampler::DistributedSequentialSampler(size_t size, size_t num_replicas,
                                                           size_t rank, bool allow_duplicates)
    : DistributedSampler(size, num_replicas, rank, allow_duplicates),
      index_(rank * local_sample_count()) {}

void DistributedSequentialSampler::reset(std::optional<size_t> new_size) {
  size_ = new_size.value_or(size_);
  index_ = rank_ * local_sample_count();
}

Indices DistributedSequentialSampler::next(size_t batch_size) {
  return take(index_, (rank_ + 1) * local_sample_count(), batch_size,
              [&](size_t position) { return position % size_; });
}

void DistributedSequentialSampler::save(OutputArchive& archive) const {
  write_number(archive, "sample_index_", index_);
}

void DistributedSequentialSampler::load(InputArchive& archive) {
  const size_t share = local_sample_count();
  index_ = read_position(archive, "sample_index_", rank_ * share, (rank_ + 1) * share);
}

DistributedRandomSampler::DistributedRandomSampler(size_t size, size_t num_replicas, size_t rank,
                                                   bool allow_duplicates)
    : DistributedSampler(size, num_replicas, rank, allow_duplicates) {
  DistributedRandomSampler::reset();
}

// libtorch shuffles with the standard library too, so the orders agree where the libraries do.
void DistributedRandomSampler::reset(std::optional<size_t> new_size) {
  size_ = new_size.value_or(size_);
  order_.resize(local_sample_count() * num_replicas_);
  for (size_t i = 0; i < order_.size(); ++i) order_[i] = i % size_;
  std::shuffle(order_.begin(), order_.end(), std::mt19937(epoch_));
  index_ = rank_ * local_sample_count();
}

Indices DistributedRandomSampler::next(size_t batch_size) {
  return take(index_, (rank_ + 1) * local_sample_count(), batch_size,
              [&](size_t position) { return order_[position]; });
}

void DistributedRandomSampler::save(OutputArchive& archive) const {
  write_number(archive, "sample_index_", index_);
  write_number(archive, "epoch_", epoch_);
}

void DistributedRandomSampler::load(InputArchive& archive) {
  const size_t share = local_sample_count();
  const size_t index = read_position(archive, "sample_index_", rank_ * share, (rank_ + 1) * share);
  epoch_ = read_buffer(archive, "epoch_").item<int64_t>();
  reset();
  index_ = index;
}

}  // namespace samplers
}  // namespace taper::data
