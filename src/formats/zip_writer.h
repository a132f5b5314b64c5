// Writing a zip archive from front to back, so that a pipe can take it.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "core/storage.h"
#include "formats/zip_directory.h"

namespace taper::formats {

// Takes the next bytes of a file, or throws.
using Sink = std::function<void(const void*, size_t)>;

// As PyTorch expects, all entries lie in one folder, and each starts at a multiple of 64 bytes.
class ZipWriter {
 public:
  explicit ZipWriter(Sink sink) : sink_(std::move(sink)) {}

  void add(std::string_view name, std::string_view text);
  // Its first `bytes`, from whatever device.
  void add(std::string_view name, Storage& storage, size_t bytes);
  // An entry as another archive stored it, compressed or not.
  void add_stored(ZipEntry entry, std::string_view stored);

  void finish();

 private:
  void put(std::string_view bytes);

  Sink sink_;
  uint64_t position_ = 0;
  uint64_t count_ = 0;
  std::string directory_;
};

}  // namespace taper::formats
