// Samplers, datasets, transforms and loaders.
#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "show.h"

namespace {

using namespace torch::data;
using torch::Tensor;
using torch::serialize::InputArchive;
using torch::serialize::OutputArchive;
using Numbers = std::vector<size_t>;

std::string text_of(const Numbers& numbers) {
  std::string text;
  for (const size_t number : numbers) text += std::to_string(number) + " ";
  return text + "| ";
}

std::string text_of(const samplers::BatchSize& size) { return text_of(Numbers{size.size()}); }

template <class Sampler>
std::string rest_of(Sampler& sampler) {
  std::string text;
  while (const auto batch = sampler.next(3)) text += text_of(*batch);
  return text;
}

template <class Sampler>
void show_sampler(const std::string& label, Sampler sampler, Sampler fresh) {
  show(label, rest_of(sampler));
  sampler.reset();
  sampler.next(2);
  std::stringstream stream;
  torch::save(sampler, stream);
  show(label + " again", rest_of(sampler));
  InputArchive archive;
  archive.load_from(stream);
  archive >> fresh;
  show(label + " resumed", rest_of(fresh));
  for (const std::string& key : archive.keys()) show(label + " saves", key);
  sampler.reset(5);
  show(label + " resized", rest_of(sampler));
}

void every_sampler() {
  using namespace samplers;
  torch::manual_seed(3);
  show_sampler("sequential", SequentialSampler(8), SequentialSampler(8));
  show_sampler("stream", StreamSampler(8), StreamSampler(8));
  for (const auto dtype : {torch::kLong, torch::kInt}) {
    const RandomSampler random(8, dtype);
    show_sampler("random", random, RandomSampler(8, dtype));
  }
  for (const bool duplicates : {true, false}) {
    for (const size_t rank : {0, 2}) {
      const DistributedSequentialSampler in_order(11, 3, rank, duplicates);
      show_sampler("distributed", in_order, in_order);
      const DistributedRandomSampler fresh(11, 3, rank, duplicates);
      DistributedRandomSampler shuffled = fresh;
      shuffled.set_epoch(7);
      show_sampler("distributed random", shuffled, fresh);
      show("index", static_cast<double>(shuffled.index()));
    }
  }
}

struct Pictures : Dataset<Pictures> {
  Example<> get(size_t index) override {
    const auto position = static_cast<int64_t>(index);
    return {pixels[position], torch::tensor(position)};
  }
  std::optional<size_t> size() const override { return pixels.size(0); }

  Tensor pixels = torch::rand({7, 3, 2, 2});
};

struct Flip : transforms::TensorTransform<> {
  Tensor operator()(Tensor input) override { return input.flip(2); }
};

void pictures() {
  torch::manual_seed(4);
  const auto dataset =
      Pictures()
          .map(transforms::Normalize<>({0.1, 0.2, 0.3}, {2, 3, 4}))
          .map(Flip())
          .map(transforms::TensorLambda<>([](const Tensor& input) { return input * 2; }))
          .map(transforms::Normalize<>(0.5, 0.25))
          .map(transforms::Stack<>());
  show("size", static_cast<double>(dataset.size().value()));
  for (const size_t workers : {0, 3}) {
    const auto loader =
        make_data_loader(dataset, DataLoaderOptions(3).workers(workers).drop_last(workers > 0));
    show("max_jobs", static_cast<double>(loader->options().max_jobs));
    for (int epoch = 0; epoch < 2; ++epoch) {
      for (Example<>& batch : *loader) {
        show("data", batch.data);
        show("target", batch.target);
      }
    }
  }
  show("the next random number", torch::rand(1));

  datasets::TensorDataset rows({torch::ones(2), torch::zeros(2), torch::arange(2.0)});
  const Tensor row = rows.get(2);
  show("row", row);
  show("rows", rows.map(transforms::Stack<TensorExample>()).get_batch({2, 0}).data);
}

// Its examples are their indices, and one of them may be unreadable.
struct Counting : Dataset<Counting, size_t> {
  explicit Counting(size_t count, size_t broken = -1) : count(count), broken(broken) {}
  size_t get(size_t index) override {
    if (index == broken) throw std::invalid_argument("unreadable");
    return index;
  }
  std::optional<size_t> size() const override { return count; }

  size_t count;
  size_t broken;
};

template <class Loader>
std::string epoch_of(const Loader& loader) {
  std::string text;
  for (const Numbers& batch : *loader) text += text_of(batch);
  return text;
}

// For loaders whose order depends on their threads.
template <class Loader>
std::string sorted_epoch_of(const Loader& loader) {
  Numbers all;
  for (const Numbers& batch : *loader) all.insert(all.end(), batch.begin(), batch.end());
  std::sort(all.begin(), all.end());
  return text_of(all);
}

template <class Source>
auto in_order(Source dataset, const DataLoaderOptions& options) {
  return make_data_loader<samplers::SequentialSampler>(std::move(dataset), options);
}

void loaders() {
  show("ordered", epoch_of(in_order(Counting(40), DataLoaderOptions(3).workers(4).max_jobs(5))));
  show("unordered", sorted_epoch_of(in_order(
                        Counting(20), DataLoaderOptions(3).workers(4).enforce_ordering(false))));
  show("empty", epoch_of(in_order(Counting(0), DataLoaderOptions(3).workers(2))));
  show("a share",
       epoch_of(make_data_loader(Counting(9), samplers::DistributedRandomSampler(9, 2, 1), 2)));

  using Sum = std::array<size_t, 1>;
  const auto square = [](size_t number) { return number * number; };
  const auto add = [](const Numbers& all) { return Sum{std::reduce(all.begin(), all.end())}; };
  const auto repeat = [](Sum sum) { return Numbers(2, sum[0]); };
  auto sums = datasets::map(Counting(5), transforms::Lambda<size_t>(square))
                  .map(transforms::Collate<Sum, Numbers>(add))
                  .map(transforms::BatchLambda<Sum, Numbers>(repeat));
  const auto loader = in_order(std::move(sums), 2);
  show("lambdas", epoch_of(loader));

  auto first = loader->begin();
  auto copy = first;
  show("copies are equal", first == copy);
  ++copy;
  show("copies move together", static_cast<double>(first->front()));
  show("distance", static_cast<double>(std::distance(first, loader->end())));
  show_throws("reading the end", [&] { *first; });
  show_throws("passing the end", [&] { ++loader->end(); });
}

void failures() {
  const auto loader = in_order(Counting(8, 2), DataLoaderOptions(2).workers(2));
  auto position = loader->begin();
  show_throws("a second iterator", [&] { loader->begin(); });
  try {
    ++position;
  } catch (const WorkerException& error) {
    show("worker", error.what());
    try {
      std::rethrow_exception(error.original_exception);
    } catch (const std::invalid_argument& original) {
      show("original", original.what());
    }
  }
  show("after the failure", text_of(*++position));
  try {
    epoch_of(in_order(Counting(8, 2), 2));
  } catch (const std::invalid_argument& error) {
    show("no workers", error.what());
  }
}

struct Stream : datasets::StreamDataset<Stream, Numbers> {
  Numbers get_batch(size_t count) override {
    Numbers batch(count);
    for (size_t& number : batch) number = next++;
    return batch;
  }
  std::optional<size_t> size() const override { return std::nullopt; }

  size_t next = 0;
};

struct Countdown : datasets::StatefulDataset<Countdown, Numbers> {
  std::optional<Numbers> get_batch(size_t count) override {
    const int number = (*left)--;
    if (number <= 0) return std::nullopt;
    return Numbers(count, number);
  }
  std::optional<size_t> size() const override { return std::nullopt; }
  void reset() override { *left = 5; }
  void save(OutputArchive& archive) const override { archive.write("left", torch::tensor(+*left)); }
  void load(InputArchive& archive) override {
    Tensor saved;
    archive.read("left", saved);
    *left = saved.item<int>();
  }

  std::shared_ptr<std::atomic<int>> left = std::make_shared<std::atomic<int>>(2);
};

void streams_and_states() {
  const auto stream = make_data_loader(Stream(), samplers::StreamSampler(5), 2);
  show("stream", epoch_of(stream));
  show("stream goes on", epoch_of(stream));
  show_throws("no size", [] { make_data_loader<samplers::StreamSampler>(Stream()); });

  auto shared = datasets::make_shared_dataset<Stream>();
  epoch_of(make_data_loader(shared, samplers::StreamSampler(7), DataLoaderOptions(2).workers(1)));
  show("shared", static_cast<double>(shared->next));

  const auto doubled = transforms::Lambda<size_t>([](size_t number) { return 2 * number; });
  show("stateful", epoch_of(make_data_loader(Countdown().map(doubled), 2)));
  const auto threaded = make_data_loader(Countdown(), DataLoaderOptions().workers(3));
  show("stateful with workers", sorted_epoch_of(threaded));
  show("its next epoch", sorted_epoch_of(threaded));

  Countdown saved, loaded;
  saved.reset();
  std::stringstream file;
  torch::save(saved, file);
  torch::load(loaded, file);
  show("loaded", text_of(loaded.get_batch(1).value()));
}

// Chunk i holds 10 i, 10 i + 1 and so on. One chunk is empty.
struct Files : datasets::ChunkDataReader<size_t> {
  using BatchType = ChunkType;
  ChunkType read_chunk(size_t index) override {
    ChunkType chunk(index * 3 % 7);
    std::iota(chunk.begin(), chunk.end(), 10 * index);
    return chunk;
  }
  size_t chunk_count() override { return 5; }
  void reset() override {}
};

void chunks() {
  using Chunks = datasets::ChunkDataset<Files>;
  const auto make = [](const datasets::ChunkDatasetOptions& options,
                       const std::function<void(Numbers&)>& preprocess) {
    const samplers::RandomSampler sampler(0);
    return datasets::make_shared_dataset<Chunks>(Files(), sampler, sampler, options, preprocess);
  };
  torch::manual_seed(5);
  const auto loader = make_data_loader(make({1, 4}, nullptr), 4);
  show("chunks", epoch_of(loader));
  show("chunks again", epoch_of(loader));
  const auto halve = [](Numbers& examples) { examples.resize(examples.size() / 2); };
  show("joined chunks", epoch_of(make_data_loader(make({1, 3, 3, 2}, halve), 3)));
  show("many threads", sorted_epoch_of(make_data_loader(make({3, 2, 4}, nullptr),
                                                        DataLoaderOptions(2).workers(2))));
  show_throws("no reset", [&] { make({1, 4}, nullptr)->get_batch(); });
  show_throws("another size", [&] { epoch_of(make_data_loader(make({1, 4}, nullptr), 3)); });
  show_throws("a small cache", [] { datasets::ChunkDatasetOptions(1, 4, 3); });
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  every_sampler();
  pictures();
  loaders();
  failures();
  streams_and_states();
  chunks();
}
