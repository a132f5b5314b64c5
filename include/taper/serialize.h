// Checkpoints in libtorch's format: `save` and `load`, and the archives that they fill and read.
#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "taper/module.h"
#include "taper/weights.h"

namespace taper {
namespace serialize {

// Named tensors, values and further archives. It shares its tensors until it is saved.
class TAPER_API OutputArchive final {
 public:
  OutputArchive();
  explicit OutputArchive(const std::shared_ptr<jit::CompilationUnit>& /*unit*/) : OutputArchive() {}
  OutputArchive(OutputArchive&&) = default;
  OutputArchive& operator=(OutputArchive&&) = default;

  std::shared_ptr<jit::CompilationUnit> compilation_unit() const { return nullptr; }

  void write(const std::string& key, const IValue& value);
  void write(const std::string& key, const Tensor& tensor, bool is_buffer = false);
  void write(const std::string& key, OutputArchive& nested);

  template <class... Arguments>
  void operator()(Arguments&&... arguments) {
    write(std::forward<Arguments>(arguments)...);
  }

  // Whatever goes wrong, the path holds the old file or the new one, whole.
  void save_to(const std::string& path);
  void save_to(std::ostream& out);
  // `write` gives the number of bytes that it took, which must be all.
  void save_to(const std::function<size_t(const void*, size_t)>& write);

 private:
  jit::Module module_;
};

class Reading;

class TAPER_API InputArchive final {
 public:
  InputArchive();
  InputArchive(InputArchive&&) = default;
  InputArchive& operator=(InputArchive&&) = default;

  // With no device, new tensors are on the CPU, and those that are read into stay where they are.
  void load_from(const std::string& path, std::optional<Device> device = std::nullopt);
  void load_from(std::istream& in, std::optional<Device> device = std::nullopt);
  void load_from(const char* data, size_t size, std::optional<Device> device = std::nullopt);
  void load_from(const std::function<size_t(uint64_t position, void* buffer, size_t bytes)>& read,
                 const std::function<size_t()>& size, std::optional<Device> device = std::nullopt);

  std::vector<std::string> keys();

  // False unless the key holds a value of that kind. A defined tensor takes the saved data, and
  // stays the same tensor for all who share it.
  bool try_read(const std::string& key, IValue& value);
  bool try_read(const std::string& key, Tensor& tensor, bool is_buffer = false);
  bool try_read(const std::string& key, InputArchive& nested);

  // These throw instead.
  void read(const std::string& key, IValue& value);
  void read(const std::string& key, Tensor& tensor, bool is_buffer = false);
  void read(const std::string& key, InputArchive& nested);

  template <class... Arguments>
  void operator()(Arguments&&... arguments) {
    read(std::forward<Arguments>(arguments)...);
  }

 private:
  friend Reading;

  void open(const std::string& source, bool has_device, const std::function<jit::Module()>& read);
  [[noreturn]] void fail_absent(const char* kind, const std::string& key);

  jit::Module module_;
  std::string prefix_;  // such as "encoder.0."
  std::shared_ptr<Reading> reading_;
};

TAPER_API OutputArchive& operator<<(OutputArchive& archive, const Tensor& tensor);
TAPER_API InputArchive& operator>>(InputArchive& archive, Tensor& tensor);
TAPER_API OutputArchive& operator<<(OutputArchive& archive, const std::vector<Tensor>& tensors);
// Appends them.
TAPER_API InputArchive& operator>>(InputArchive& archive, std::vector<Tensor>& tensors);

}  // namespace serialize

namespace detail {

// Calls `read`. If that fails, or a module leaves a saved tensor unread, it puts all tensors back
// as they were, and throws.
TAPER_API void read_whole(serialize::InputArchive& archive, const std::function<void()>& read);

// `load` of a path or a stream is `jit::load`.
template <class T>
inline constexpr bool kNamesFile =
    std::is_convertible_v<T&, std::string> || std::is_convertible_v<T&, std::istream&>;

}  // namespace detail

// Saves a tensor, a vector of them, a module or an optimizer, to whatever `save_to` takes.
template <class Value, class... Destination>
void save(const Value& value, Destination&&... destination) {
  serialize::OutputArchive archive;
  archive << value;
  archive.save_to(std::forward<Destination>(destination)...);
}

// For tensors in braces.
template <class... Destination>
void save(std::initializer_list<Tensor> tensors, Destination&&... destination) {
  save(std::vector<Tensor>(tensors), std::forward<Destination>(destination)...);
}

// Reads into the value, from whatever `load_from` takes.
template <class Value, class... Source, std::enable_if_t<!detail::kNamesFile<Value>, int> = 0>
void load(Value& value, Source&&... source) {
  serialize::InputArchive archive;
  archive.load_from(std::forward<Source>(source)...);
  detail::read_whole(archive, [&] { archive >> value; });
}

}  // namespace taper
