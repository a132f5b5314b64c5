// Loaders that are left early, held up or misused, and MNIST's files.
#include "taper/data.h"

#include <filesystem>
#include <fstream>
#include <semaphore>
#include <sstream>

#include "support.h"
#include "taper/serialize.h"

namespace taper::data {
namespace {

using namespace std::chrono_literals;
using test::fails_with;
using testing::ElementsAre;
using Numbers = std::vector<size_t>;

// Its examples are their indices.
struct Counting : Dataset<Counting, size_t> {
  size_t get(size_t index) override {
    if (*before_get) (*before_get)(index);
    return index;
  }
  std::optional<size_t> size() const override { return 6; }

  // Copies share it, so its use count tells how many are alive.
  std::shared_ptr<std::function<void(size_t)>> before_get =
      std::make_shared<std::function<void(size_t)>>();
};

auto in_order(const Counting& dataset, const DataLoaderOptions& options) {
  return make_data_loader<samplers::SequentialSampler>(dataset, options);
}

template <class Loader>
Numbers epoch_of(const Loader& loader) {
  Numbers all;
  for (const Numbers& batch : *loader) all.insert(all.end(), batch.begin(), batch.end());
  return all;
}

TEST(Loader, StartsAgainAfterALoopThatEndedEarly) {
  const Counting dataset;
  auto loader = in_order(dataset, DataLoaderOptions().workers(2));
  for (int i = 0; i < 50; ++i) ASSERT_THAT(*loader->begin(), ElementsAre(0));
  EXPECT_THAT(epoch_of(loader), ElementsAre(0, 1, 2, 3, 4, 5));
  loader->begin();
  loader.reset();
  EXPECT_EQ(dataset.before_get.use_count(), 1);
}

TEST(Loader, KeepsTheOrderWhenALaterBatchIsFirst) {
  const Counting dataset;
  std::binary_semaphore third_began(0);
  *dataset.before_get = [&](size_t index) {
    if (index == 0) third_began.acquire();
    if (index == 2) third_began.release();
  };
  EXPECT_THAT(epoch_of(in_order(dataset, DataLoaderOptions().workers(2))),
              ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_EQ(epoch_of(in_order(dataset, DataLoaderOptions().workers(2).enforce_ordering(false)))[0],
            1);
}

TEST(Loader, TimesOutAndLosesNoBatch) {
  const Counting dataset;
  std::binary_semaphore go_on(0);
  *dataset.before_get = [&](size_t index) {
    if (index == 0) go_on.acquire();
  };
  const auto loader = in_order(dataset, DataLoaderOptions().workers(1).timeout(5ms));
  const auto position = loader->begin();
  EXPECT_THAT([&] { *position; }, fails_with("no batch came within 5 ms"));
  go_on.release();
  while (testing::Value([&] { *position; }, fails_with("Timeout"))) continue;
  EXPECT_THAT(*position, ElementsAre(0));
}

TEST(Loader, GoesOnAfterMoreFailuresThanJobs) {
  const Counting dataset;
  *dataset.before_get = [](size_t index) { TAPER_CHECK(index == 5, "unreadable"); };
  const auto loader = in_order(dataset, DataLoaderOptions().workers(1));
  const auto position = loader->begin();
  for (int i = 0; i < 5; ++i) EXPECT_THROW(*position, WorkerException);
  EXPECT_THAT(*position, ElementsAre(5));
}

TEST(Loader, RefusesWhatWouldHang) {
  EXPECT_THAT([] { in_order({}, 0); }, fails_with("expected batch_size to be at least 1"));
  EXPECT_THAT([] { in_order({}, DataLoaderOptions().workers(1).max_jobs(0)); },
              fails_with("expected max_jobs to be at least 1"));
  const auto loader = in_order({}, DataLoaderOptions().workers(1));
  loader->join();
  EXPECT_THAT([&] { loader->begin(); }, fails_with("workers have ended"));
}

TEST(Sampler, RefusesPositionsOutsideItsShare) {
  using samplers::DistributedRandomSampler;
  EXPECT_THAT([] { DistributedRandomSampler(4, 2, 2); }, fails_with("a rank below num_replicas"));
  std::stringstream file;
  save(DistributedRandomSampler(8, 4, 3), file);
  DistributedRandomSampler first(8, 4, 0);
  EXPECT_THAT([&] { load(first, file); }, fails_with("a position from 0 to 2, got 6"));
  EXPECT_THAT(DistributedRandomSampler(1, 4, 3).next(2).value(), ElementsAre(0));
}

// Chunk i holds 2 i and 2 i + 1.
struct Pairs : datasets::ChunkDataReader<size_t> {
  using BatchType = ChunkType;
  ChunkType read_chunk(size_t index) override {
    TAPER_CHECK(index != broken, "unreadable");
    return {2 * index, 2 * index + 1};
  }
  size_t chunk_count() override { return 3; }
  void reset() override {}

  size_t broken = 3;
};

auto chunks_of(const Pairs& reader) {
  using samplers::SequentialSampler;
  using Chunks = datasets::ChunkDataset<Pairs, SequentialSampler, SequentialSampler>;
  return datasets::make_shared_dataset<Chunks>(reader, SequentialSampler(0), SequentialSampler(0),
                                               datasets::ChunkDatasetOptions(1, 2));
}

TEST(Chunks, PassOverOneThatFails) {
  Pairs reader;
  reader.broken = 1;
  auto chunks = chunks_of(reader);
  chunks.reset();
  EXPECT_THAT(chunks->get_batch().value(), ElementsAre(0, 1));
  EXPECT_THROW(chunks->get_batch(), WorkerException);
  EXPECT_THAT(chunks->get_batch().value(), ElementsAre(4, 5));
  EXPECT_FALSE(chunks->get_batch());
}

TEST(Chunks, ResumeForOneEpoch) {
  auto chunks = chunks_of({});
  chunks.reset();
  std::stringstream file;
  save(*chunks, file);
  auto resumed = chunks_of({});
  const auto loader = make_data_loader(resumed, 2);
  load(*resumed, file);
  EXPECT_THAT(epoch_of(loader), ElementsAre(2, 3, 4, 5));
  EXPECT_THAT(epoch_of(loader), ElementsAre(0, 1, 2, 3, 4, 5));
}

class Mnist : public testing::Test {
 protected:
  static constexpr const char* kImages = "train-images-idx3-ubyte";
  static constexpr const char* kLabels = "train-labels-idx1-ubyte";

  void SetUp() override { ASSERT_NE(::mkdtemp(root_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& name, const std::vector<uint32_t>& header, const char* bytes) {
    std::ofstream file(root_ + "/" + name, std::ios::binary);
    for (const uint32_t word : header) {
      for (const int shift : {24, 16, 8, 0}) file.put(static_cast<char>(word >> shift));
    }
    file << bytes;
  }

  auto opening() {
    return [this] { return datasets::MNIST(root_); };
  }

  std::string root_ = testing::TempDir() + "mnist-XXXXXX";
};

TEST_F(Mnist, ReadsImagesAndLabels) {
  write("t10k-images-idx3-ubyte", {2051, 2, 1, 2}, "\x01\x02\x33\xff");
  write("t10k-labels-idx1-ubyte", {2049, 2}, "\x07\x09");
  datasets::MNIST dataset(root_ + "/", datasets::MNIST::Mode::kTest);
  EXPECT_FALSE(dataset.is_train());
  EXPECT_EQ(dataset.size(), 2);
  const Example<> example = dataset.get(1);
  EXPECT_EQ(str(example.data, " ", example.target), "float32 [1, 1, 2] int64 []");
  EXPECT_TRUE(test::is_close(example.data, {0.2, 1}, 1e-7));
  EXPECT_EQ(example.target.item<int64_t>(), 9);
}

TEST_F(Mnist, SaysWhatIsWrongWithAFile) {
  EXPECT_THAT(opening(), fails_with(str(root_, "/", kImages, ": No such file")));
  write(str(kImages, ".gz"), {0x1f8b0800}, "");
  EXPECT_THAT(opening(), fails_with("ubyte.gz; unpack it with gunzip"));
  write(kImages, {0x1f8b0800}, "");
  EXPECT_THAT(opening(), fails_with("it is still compressed"));
  write(kImages, {}, "<html>Not found</html>");
  EXPECT_THAT(opening(), fails_with("starts with the number 2051"));
  write(kImages, {2051, 2}, "");
  EXPECT_THAT(opening(), fails_with("cut short"));
  write(kImages, {2051, 60000, 28, 28}, "abc");
  EXPECT_THAT(opening(), fails_with("expected 47040000 bytes"));
  write(kImages, {2051, ~0U, ~0U, ~0U}, "abc");
  EXPECT_THAT(opening(), fails_with("damaged"));
  write(kImages, {2051, 3, 1, 1}, "abc");
  write(kLabels, {2049, 2}, "ab");
  EXPECT_THAT(opening(), fails_with("a label for each of the 3 images"));
}

}  // namespace
}  // namespace taper::data
