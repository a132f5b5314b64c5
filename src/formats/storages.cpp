#include "formats/storages.h"

#include "core/shape.h"
#include "formats/elements.h"

namespace taper::formats {
namespace {

size_t padded_size(const Archive::Entry& entry) {
  return round_up(static_cast<int64_t>(entry.size), kAlignment);
}

}  // namespace

StoragePtr StorageReader::read(std::string_view entry_name, ScalarType dtype) {
  const Archive::Entry& entry = archive_.entry(entry_name);
  auto& [storage, first_dtype] = storages_[&entry];
  if (!storage) {
    storage = std::make_shared<Storage>(
        entry.size, depth_ == Depth::kEverything ? read_bytes(entry, dtype) : nullptr);
    storage->give_to_model();
    first_dtype = dtype;
    bytes_read_ += static_cast<int64_t>(entry.size);
  }
  if (first_dtype != dtype)
    fail_damaged(quoted(entry.name), " is both ", first_dtype, " and ", dtype);
  return storage;
}

Memory StorageReader::read_bytes(const Archive::Entry& entry, ScalarType dtype) {
  if (!block_) {
    // Room for every entry costs nothing, since a page that is never touched is never resident.
    size_t total = 0;
    for (const auto& [name, each] : archive_.entries()) total += padded_size(each);
    block_ = allocate(total);
    is_big_endian_ = archive_.contains("byteorder") && archive_.read_text("byteorder") == "big";
  }
  const std::span bytes(block_.get() + used_, entry.size);
  used_ += padded_size(entry);
  archive_.read(entry, bytes.data());
  if (is_big_endian_) swap_byte_order(bytes, elementSize(toRealValueType(dtype)));
  if (dtype == kBool) normalize_bools(bytes);
  return {block_, bytes.data()};
}

}  // namespace taper::formats
