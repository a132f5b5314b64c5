#include "formats/archive.h"

#include <zlib.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/parallel.h"
#include "core/shape.h"

namespace taper::formats {
namespace {

// Small enough to be still in cache when its checksum is taken.
constexpr size_t kBlockBytes = size_t{256} << 10;
constexpr size_t kLeastRead = 4096;

uint32_t checksum(std::span<const std::byte> bytes, uint32_t so_far = 0) {
  return crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

uint32_t read_plain(const InputFile& file, uint64_t offset, std::span<std::byte> destination) {
  return checksum_in_blocks(destination, [&](size_t start, size_t bytes) {
    file.read(offset + start, bytes, destination.data() + start);
  });
}

// Gives the checksum of what came out, or nothing if the stream does not fill `destination`.
std::optional<uint32_t> read_deflated(const InputFile& file, uint64_t offset,
                                      std::span<std::byte> destination) {
  z_stream stream{};
  TAPER_CHECK(inflateInit2(&stream, -MAX_WBITS) == Z_OK, "out of memory");
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ender(&stream, inflateEnd);
  std::string input;
  uint32_t total = 0;
  while (!destination.empty()) {
    if (stream.avail_in == 0) {
      input = file.read_up_to(offset, std::min(kBlockBytes, destination.size() + kLeastRead));
      offset += input.size();
      stream.next_in = reinterpret_cast<Bytef*>(input.data());
      stream.avail_in = input.size();
    }
    const size_t room = std::min(destination.size(), kBlockBytes);
    stream.next_out = reinterpret_cast<Bytef*>(destination.data());
    stream.avail_out = room;
    const int status = inflate(&stream, Z_NO_FLUSH);
    const size_t produced = room - stream.avail_out;
    total = checksum(destination.first(produced), total);
    destination = destination.subspan(produced);
    if (status != Z_OK && !destination.empty()) return std::nullopt;
  }
  return total;
}

}  // namespace

uint32_t checksum_in_blocks(std::span<const std::byte> bytes,
                            const std::function<void(size_t, size_t)>& fill) {
  const auto block_at = [&](uint64_t index) {
    const std::span<const std::byte> rest = bytes.subspan(index * kBlockBytes);
    return rest.first(std::min(rest.size(), kBlockBytes));
  };
  std::vector<uint32_t> checksums(ceil_div(std::ssize(bytes), kBlockBytes));
  parallel_tasks(std::ssize(checksums), [&](int64_t index) {
    if (fill) fill(index * kBlockBytes, block_at(index).size());
    checksums[index] = checksum(block_at(index));
  });
  uint32_t total = 0;
  for (size_t i = 0; i < checksums.size(); ++i) {
    total = crc32_combine(total, checksums[i], static_cast<z_off_t>(block_at(i).size()));
  }
  return total;
}

bool Archive::is_zip(const InputFile& file) { return file.read_up_to(0, 4) == "PK\3\4"; }

Archive::Archive(const InputFile& file) : file_(file) {
  // Of two entries with one name, the later is an update that was appended.
  for (const Entry& entry : read_zip_directory(file)) entries_[entry.name] = entry;
}

bool Archive::enter_folder_of(std::string_view file_name) {
  std::optional<std::string> folder;
  for (const auto& [name, entry] : entries_) {
    const size_t length = name.rfind('/') + 1;  // 0 where there is no slash
    if (std::string_view(name).substr(length) != file_name) continue;
    if (!folder || length < folder->size()) folder = name.substr(0, length);
  }
  if (!folder) return false;
  Index inside;
  for (auto& [name, entry] : entries_) {
    if (name.starts_with(*folder)) inside[name.substr(folder->size())] = std::move(entry);
  }
  entries_ = std::move(inside);
  return true;
}

const Archive::Entry& Archive::entry(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) fail_damaged("it has no entry ", quoted(name));
  return found->second;
}

void Archive::read(const Entry& entry, std::byte* destination) const {
  const uint64_t offset = find_zip_data(file_, entry);
  const std::span<std::byte> bytes(destination, entry.size);
  const std::optional<uint32_t> crc =
      entry.is_deflated ? read_deflated(file_, offset, bytes) : read_plain(file_, offset, bytes);
  // After `set_crc32_options(False)`, torch.save writes zero for each checksum.
  if (!crc || (entry.crc != 0 && crc != entry.crc))
    fail_damaged(quoted(entry.name), " does not match its checksum");
}

std::string Archive::read_text(std::string_view name) const {
  const Entry& found = entry(name);
  std::string text(found.size, '\0');
  read(found, reinterpret_cast<std::byte*>(text.data()));
  return text;
}

std::string Archive::read_stored(const Entry& entry) const {
  return file_.read_up_to(find_zip_data(file_, entry), entry.stored_size);
}

}  // namespace taper::formats
