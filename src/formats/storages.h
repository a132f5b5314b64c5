// Reading the storages of tensors from an archive.
#pragma once

#include <map>

#include "core/storage.h"
#include "formats/archive.h"
#include "taper/dtype.h"

namespace taper::formats {

// A description needs only the sizes of the weights.
enum class Depth : uint8_t { kDescription, kEverything };

// Puts them in one block, in the order of their first use, which keeps them on few huge pages.
class StorageReader {
 public:
  StorageReader(const Archive& archive, Depth depth) : archive_(archive), depth_(depth) {}

  // The same entry gives the same storage, and must have the same dtype.
  StoragePtr read(std::string_view entry_name, ScalarType dtype);

  int64_t bytes_read() const { return bytes_read_; }

 private:
  Memory read_bytes(const Archive::Entry& entry, ScalarType dtype);

  const Archive& archive_;
  Depth depth_;
  std::map<const Archive::Entry*, std::pair<StoragePtr, ScalarType>> storages_;
  Memory block_;
  bool is_big_endian_ = false;
  size_t used_ = 0;
  int64_t bytes_read_ = 0;
};

}  // namespace taper::formats
