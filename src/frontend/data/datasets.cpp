// The datasets and transforms that are not templates.
#include "taper/data/datasets.h"

#include <unistd.h>

#include "core/check.h"
#include "formats/file.h"
#include "taper/data/transforms.h"
#include "taper/ops/joins.h"
#include "taper/ops/literals.h"

namespace taper::data {
namespace {

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

int64_t big_endian(std::string_view bytes) {
  int64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

// An IDX file has a word for its type and rank, a word for each size, and then the elements.
Tensor read_idx(const formats::InputFile& file, int64_t rank) {
  constexpr size_t kWord = 4;
  constexpr int64_t kUnsignedBytes = 0x800;
  std::string header = file.read_up_to(0, kWord);
  TAPER_CHECK(!header.starts_with("\x1f\x8b"),
              "it is still compressed; add .gz to its name, and unpack it with gunzip");
  header.resize(kWord * (1 + rank));
  file.read(0, header.size(), header.data());
  const auto word = [&](size_t index) { return big_endian(header.substr(index * kWord, kWord)); };
  TAPER_CHECK(word(0) == kUnsignedBytes + rank, "expected an IDX file that starts with the number ",
              kUnsignedBytes + rank, ", got ", word(0), "; download it again");
  std::vector<int64_t> sizes;
  uint64_t bytes = 1;
  for (int64_t i = 1; i <= rank; ++i) {
    sizes.push_back(word(i));
    if (__builtin_mul_overflow(bytes, sizes.back(), &bytes)) formats::fail_damaged("its sizes");
  }
  file.check_range(header.size(), bytes);
  Tensor elements = empty(sizes, kByte);
  file.read(header.size(), bytes, elements.data_ptr());
  return elements;
}

Tensor read_mnist_file(const std::string& root, const std::string& name, int64_t rank) {
  const std::string path = str(root, root.empty() || root.ends_with('/') ? "" : "/", name);
  return formats::about_file("cannot read", path, [&] {
    TAPER_CHECK(exists(path) || !exists(path + ".gz"), "there is only ", name,
                ".gz; unpack it with gunzip");
    return read_idx(formats::InputFile(path), rank);
  });
}

template <class Example>
Tensor stacked(std::vector<Example>& examples, Tensor Example::* member) {
  std::vector<Tensor> tensors;
  tensors.reserve(examples.size());
  for (Example& example : examples) tensors.push_back(std::move(example.*member));
  return stack(tensors);
}

}  // namespace

namespace datasets {

TensorDataset::TensorDataset(Tensor tensor) : tensor(std::move(tensor)) {}
TensorDataset::TensorDataset(const std::vector<Tensor>& tensors) : tensor(stack(tensors)) {}
TensorExample TensorDataset::get(size_t index) { return tensor.select(0, index); }
std::optional<size_t> TensorDataset::size() const { return tensor.size(0); }

MNIST::MNIST(const std::string& root, Mode mode) : mode_(mode) {
  const char* part = is_train() ? "train" : "t10k";
  const Tensor pixels = read_mnist_file(root, str(part, "-images-idx3-ubyte"), 3);
  targets_ = read_mnist_file(root, str(part, "-labels-idx1-ubyte"), 1).to(kLong);
  TAPER_CHECK(targets_.size(0) == pixels.size(0), "expected a label for each of the ",
              pixels.size(0), " images in ", printable(root), ", got ", targets_.size(0));
  images_ = pixels.unsqueeze(1) / scalar_tensor(255, kFloat);
}

Example<> MNIST::get(size_t index) { return {images_.select(0, index), targets_.select(0, index)}; }
std::optional<size_t> MNIST::size() const { return images_.size(0); }

}  // namespace datasets

Tensor detail::per_channel(ArrayRef<double> values) {
  return tensor(values, kFloat).unsqueeze(1).unsqueeze(2);
}

namespace transforms {

Example<> Stack<Example<>>::apply_batch(std::vector<Example<>> examples) {
  return {stacked(examples, &Example<>::data), stacked(examples, &Example<>::target)};
}

TensorExample Stack<TensorExample>::apply_batch(std::vector<TensorExample> examples) {
  return stacked(examples, &TensorExample::data);
}

}  // namespace transforms
}  // namespace taper::data
