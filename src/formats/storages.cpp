#include "formats/storages.h"

#include "core/shape.h"
#include "core/tensor_impl.h"
#include "formats/elements.h"

namespace taper::formats {
namespace {

size_t padded_size(const Archive::Entry& entry) {
  return round_up(static_cast<int64_t>(entry.size), kAlignment);
}

}  // namespace

Tensor whole_tensor(const StoragePtr& storage, ScalarType dtype) {
  return tensor_on(storage, dtype, {{int64_t(storage->bytes() / elementSize(dtype))}, {1}});
}

StoragePtr StorageReader::read(std::string_view entry_name, ScalarType dtype) {
  const Archive::Entry& entry = archive_.entry(entry_name);
  auto& [storage, first_dtype] = storages_[&entry];
  if (!storage) {
    storage = std::make_shared<Storage>(
        entry.size, depth_ == Depth::kDescription ? nullptr : read_bytes(entry, dtype));
    if (depth_ != Depth::kValues) storage->give_to_model();
    first_dtype = dtype;
    bytes_read_ += static_cast<int64_t>(entry.size);
  }
  if (first_dtype != dtype)
    fail_damaged(quoted(entry.name), " is both ", first_dtype, " and ", dtype);
  return storage;
}

std::map<std::string, IValue> StorageReader::whole_tensors() const {
  std::map<std::string, IValue> tensors;
  for (const auto& [name, entry] : archive_.entries()) {
    const auto found = storages_.find(&entry);
    if (found != storages_.end()) tensors[name] = std::apply(whole_tensor, found->second);
  }
  return tensors;
}

Memory StorageReader::allocate_for(const Archive::Entry& entry) {
  if (depth_ == Depth::kValues) return allocate(entry.size);
  if (!block_) {
    // Room for every entry costs nothing, since a page that is never touched is never resident.
    size_t total = 0;
    for (const auto& [name, each] : archive_.entries()) total += padded_size(each);
    block_ = allocate(total);
  }
  return {block_, block_.get() + std::exchange(used_, used_ + padded_size(entry))};
}

Memory StorageReader::read_bytes(const Archive::Entry& entry, ScalarType dtype) {
  if (!is_big_endian_)
    is_big_endian_ = archive_.contains("byteorder") && archive_.read_text("byteorder") == "big";
  Memory memory = allocate_for(entry);
  const std::span bytes(memory.get(), entry.size);
  archive_.read(entry, bytes.data());
  if (*is_big_endian_) swap_byte_order(bytes, elementSize(toRealValueType(dtype)));
  if (dtype == kBool) normalize_bools(bytes);
  return memory;
}

}  // namespace taper::formats
