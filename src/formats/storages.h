// Reading the storages of tensors from an archive.
#pragma once

#include <map>
#include <optional>

#include "core/storage.h"
#include "formats/archive.h"
#include "taper/ivalue.h"

namespace taper::formats {

enum class Depth : uint8_t {
  kDescription,  // which needs only the sizes of the weights
  kValues,       // as of a checkpoint: the tensors go their own ways, and the code never runs
  kEverything,
};

// A tensor over all of the storage.
Tensor whole_tensor(const StoragePtr& storage, ScalarType dtype);

// A model's go in one block, in the order of their first use, which keeps them on few huge pages.
class StorageReader {
 public:
  StorageReader(const Archive& archive, Depth depth) : archive_(archive), depth_(depth) {}

  // The same entry gives the same storage, and must have the same dtype.
  StoragePtr read(std::string_view entry_name, ScalarType dtype);

  // Those read so far, by entry, as whole tensors.
  std::map<std::string, IValue> whole_tensors() const;

  int64_t bytes_read() const { return bytes_read_; }

 private:
  Memory allocate_for(const Archive::Entry& entry);
  Memory read_bytes(const Archive::Entry& entry, ScalarType dtype);

  const Archive& archive_;
  Depth depth_;
  std::map<const Archive::Entry*, std::pair<StoragePtr, ScalarType>> storages_;
  Memory block_;
  std::optional<bool> is_big_endian_;
  size_t used_ = 0;
  int64_t bytes_read_ = 0;
};

}  // namespace taper::formats
