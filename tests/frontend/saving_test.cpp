// Saving to paths, and what loading does about a checkpoint that does not fit.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "formats/output_file.h"
#include "support.h"
#include "taper/taper.h"

namespace taper::test {
namespace {

namespace fs = std::filesystem;
using serialize::InputArchive;
using serialize::OutputArchive;
using testing::ElementsAre;

template <class Source>
std::vector<double> values_in(Source&& source) {
  Tensor tensor;
  load(tensor, std::forward<Source>(source));
  return values_of(tensor);
}

class Saving : public testing::Test {
 protected:
  Saving() {
    fs::create_directory(folder_);
    save(ones({2}), path_);
  }
  ~Saving() override { fs::remove_all(folder_); }

  void expect_only_the_old_file() const {
    EXPECT_THAT(values_in(path_), ElementsAre(1, 1));
    EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 1);
  }

  const fs::path folder_ = fs::temp_directory_path() / str("taper-saving-", getpid());
  const std::string path_ = folder_ / "tensor.pt";
};

TEST_F(Saving, AFullDiskLeavesTheOldFile) {
  rlimit old{};
  getrlimit(RLIMIT_FSIZE, &old);
  const rlimit small{4096, old.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THAT([&] { save(zeros({10'000}), path_); }, fails_with("cannot save " + path_));
  setrlimit(RLIMIT_FSIZE, &old);
  std::signal(SIGXFSZ, handler);
  expect_only_the_old_file();
}

TEST_F(Saving, ACrashLeavesTheOldFile) {
  const auto crash = [&] {
    formats::OutputFile file(path_);
    const std::string bytes(100'000, 'x');
    file.write(bytes.data(), bytes.size());
    std::_Exit(3);
  };
  EXPECT_EXIT(crash(), testing::ExitedWithCode(3), "");
  EXPECT_THAT(values_in(path_), ElementsAre(1, 1));
  const int nameless = open(folder_.c_str(), O_TMPFILE | O_RDWR, 0600);
  if (nameless < 0) GTEST_SKIP() << "this file system keeps the draft of a killed process";
  close(nameless);
  expect_only_the_old_file();
}

TEST_F(Saving, AValueThatCannotBeSavedLeavesTheOldFile) {
  OutputArchive archive;
  EXPECT_THAT([&] { archive.write("x", Tensor()); }, fails_with("undefined"));
  EXPECT_THAT([&] { archive.write("x", archive); }, fails_with("itself"));
  archive.write("mixed", IValue(std::vector<IValue>{1, "two"}));
  EXPECT_THAT([&] { archive.save_to(path_); }, fails_with("\"mixed\""));
  const List<IValue> cycle;
  cycle.push_back(cycle);
  EXPECT_THAT([&] { pickle_save(cycle); }, fails_with("itself"));
  cycle.clear();
  EXPECT_THAT([&] { save(ones({1}), (folder_ / "absent/x").string()); }, fails_with("No such"));
  EXPECT_THAT([&] { save(ones({1}), folder_.string()); }, fails_with("directory"));
  expect_only_the_old_file();
}

TEST_F(Saving, KeepsPermissionsAndLinks) {
  const auto mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(path_, mode);
  fs::create_symlink("tensor.pt", folder_ / "latest");
  fs::create_symlink("new.pt", folder_ / "next");
  for (const char* link : {"latest", "next"}) {
    save(zeros({1}), (folder_ / link).string());
    EXPECT_TRUE(fs::is_symlink(folder_ / link));
  }
  EXPECT_EQ(fs::status(path_).permissions(), mode);
  EXPECT_THAT(values_in(path_), ElementsAre(0));
  EXPECT_THAT(values_in((folder_ / "new.pt").string()), ElementsAre(0));
}

TEST_F(Saving, WritesThroughPipesAndDescriptors) {
  const std::string pipe = folder_ / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  std::thread writer([&] { save(full({1}, 5.0), pipe); });
  std::ifstream reader(pipe);
  EXPECT_THAT(values_in(reader), ElementsAre(5));
  writer.join();
  EXPECT_TRUE(fs::is_fifo(pipe));

  // As /dev/stdout is, when it is sent to a file.
  std::ifstream held(path_);
  const int descriptor = open(path_.c_str(), O_WRONLY);
  save(full({1}, 6.0), str("/dev/fd/", descriptor));
  close(descriptor);
  EXPECT_THAT(values_in(held), ElementsAre(6));
}

TEST(Archives, GoThroughFunctions) {
  std::string bytes;
  save(std::vector{ones({1}), zeros({2})}, [&](const void* data, size_t count) {
    bytes.append(static_cast<const char*>(data), count);
    return count;
  });
  std::vector<Tensor> tensors;
  load(tensors, bytes.data(), bytes.size());
  const auto read_some = [&](uint64_t position, void* buffer, size_t count) {
    return bytes.copy(static_cast<char*>(buffer), std::min<size_t>(count, 100), position);
  };
  load(tensors, read_some, [&] { return bytes.size(); });
  ASSERT_EQ(tensors.size(), 4);
  EXPECT_THAT(values_of(tensors[3]), ElementsAre(0, 0));
  EXPECT_THAT([&] { load(tensors, bytes.data(), bytes.size() / 2); }, fails_with("cut short"));
  EXPECT_THAT([] { save(ones({1}), [](const void*, size_t) { return size_t{0}; }); },
              fails_with("took 0"));
  std::ofstream closed;
  EXPECT_THAT([&] { save(ones({1}), closed); }, fails_with("not open"));
}

TEST(Archives, TakeAnyKey) {
  const std::string key = "a \"b\"\\\n.é1";
  OutputArchive output;
  output.write(key, ones({1}));
  std::stringstream stream;
  output.save_to(stream);
  InputArchive input;
  input.load_from(stream);
  EXPECT_THAT(input.keys(), ElementsAre(key));
}

TEST(Archives, DeclareTheTypesOfEmptyContainers) {
  OutputArchive output;
  output.write("losses", IValue(std::vector<double>()));
  output.write("counts", IValue(Dict<std::string, int64_t>()));
  std::ostringstream stream;
  output.save_to(stream);
  EXPECT_THAT(stream.str(), testing::HasSubstr("[\"losses\"] = List[float]"));
  EXPECT_THAT(stream.str(), testing::HasSubstr("[\"counts\"] = Dict[str, int]"));
}

TEST(Archives, SayWhatIsAbsent) {
  OutputArchive inner;
  inner.write("epoch", 3);
  OutputArchive outer;
  outer.write("state", inner);
  std::stringstream stream;
  outer.save_to(stream);
  InputArchive archive;
  archive.load_from(stream);
  archive.read("state", archive);
  Tensor tensor;
  EXPECT_THAT([&] { archive.read("step", tensor); },
              fails_with("a tensor named \"state.step\", got the entries \"state.epoch\""));
  EXPECT_THAT([&] { archive.read("epoch", tensor); }, fails_with("got Int"));
}

TEST(Archives, TakeMoreEntriesThanPlainZip) {
  std::vector<Tensor> tensors(66'000);
  for (Tensor& tensor : tensors) tensor = new_tensor({0}, kFloat);
  tensors.back() = ones({1});
  EXPECT_THAT(values_of(pickle_load(pickle_save(tensors)).toTensorVector().back()), ElementsAre(1));
}

}  // namespace
}  // namespace taper::test
