#include "formats/archive.h"

#include <minizip/unzip.h>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "core/parallel.h"
#include "core/shape.h"

namespace taper::formats {
namespace {

// Small enough to be still in cache when its checksum is taken.
constexpr uint64_t kBlockBytes = uint64_t{256} << 10;

// No deflate stream expands by more.
constexpr uint64_t kGreatestExpansion = 1032;

// minizip borrows the open file, so all reads see one file even if another takes its path.
unzFile open_zip(const InputFile& file) {
  zlib_filefunc64_def functions{};
  fill_fopen64_filefunc(&functions);
  functions.zopen64_file = [](void*, const void* stream, int) { return const_cast<void*>(stream); };
  functions.zclose_file = [](void*, void*) { return 0; };
  return unzOpen2_64(file.stream(), &functions);
}

uint32_t checksum(const std::byte* data, uint64_t bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(data), bytes);
}

// Straight into place and on all cores, where minizip would copy byte by byte. Gives the checksum.
uint32_t read_stored(const InputFile& file, uint64_t offset, std::span<std::byte> destination) {
  const auto block_at = [&](uint64_t index) {
    const std::span<std::byte> rest = destination.subspan(index * kBlockBytes);
    return rest.first(std::min<uint64_t>(rest.size(), kBlockBytes));
  };
  file.check_range(offset, destination.size());
  std::vector<uint32_t> checksums(ceil_div(std::ssize(destination), kBlockBytes));
  parallel_tasks(std::ssize(checksums), [&](int64_t index) {
    const std::span<std::byte> block = block_at(index);
    file.read(offset + index * kBlockBytes, block.size(), block.data());
    checksums[index] = checksum(block.data(), block.size());
  });
  uint32_t total = 0;
  for (size_t i = 0; i < checksums.size(); ++i) {
    total = crc32_combine(total, checksums[i], static_cast<z_off_t>(block_at(i).size()));
  }
  return total;
}

// Whether the entry that is open had that many bytes, and the right checksum.
bool read_compressed(unzFile zip, std::span<std::byte> destination) {
  while (!destination.empty()) {
    const int count = unzReadCurrentFile(zip, destination.data(),
                                         std::min<uint64_t>(destination.size(), kBlockBytes));
    if (count <= 0) return false;
    destination = destination.subspan(count);
  }
  return unzCloseCurrentFile(zip) == UNZ_OK;
}

void check_method(const std::string& name, const unz_file_info64& info) {
  TAPER_CHECK((info.flag & 1U) == 0, "it is an encrypted zip archive; zip it with no password");
  TAPER_CHECK(info.compression_method == 0 || info.compression_method == Z_DEFLATED, "its entry ",
              quoted(name), " has zip compression method ", info.compression_method,
              "; zip it again with deflate or with no compression");
}

}  // namespace

bool Archive::is_zip(const InputFile& file) { return file.read_up_to(0, 4) == "PK\3\4"; }

Archive::Archive(const InputFile& file) : file_(file), zip_(open_zip(file), unzClose) {
  // In a cut file minizip may come upon the directory of an archive that is stored inside.
  TAPER_CHECK(zip_ && file.read_up_to(unzGetOffset64(zip_.get()), 4) == "PK\1\2",
              "it is a zip archive that is cut short or damaged (the directory at its end is "
              "missing); copy, download or save it again");
  read_directory();
}

void Archive::read_directory() {
  std::vector<char> name_buffer(UINT16_MAX + 1);
  // Entries that overlap could otherwise ask for any amount of memory.
  uint64_t unclaimed_bytes = file_.size();
  for (int status = unzGoToFirstFile(zip_.get()); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(zip_.get())) {
    unz_file_info64 info{};
    if (status != UNZ_OK ||
        unzGetCurrentFileInfo64(zip_.get(), &info, name_buffer.data(), name_buffer.size(), nullptr,
                                0, nullptr, 0) != UNZ_OK) {
      fail_damaged("its zip directory cannot be read");
    }
    std::string name(name_buffer.data(), info.size_filename);
    std::ranges::replace(name, '\\', '/');  // as some Windows tools write
    if (name.ends_with('/')) continue;
    check_method(name, info);
    const bool is_compressed = info.compression_method != 0;
    if (info.compressed_size > unclaimed_bytes ||
        info.uncompressed_size > info.compressed_size * (is_compressed ? kGreatestExpansion : 1)) {
      fail_damaged("the size of ", quoted(name), " does not fit the file");
    }
    unclaimed_bytes -= info.compressed_size;
    // Of two entries with one name, the later is an update that was appended.
    entries_[name] = {name, info.uncompressed_size, static_cast<uint32_t>(info.crc), is_compressed,
                      unzGetOffset64(zip_.get())};
  }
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
  unzFile zip = zip_.get();
  if (unzSetOffset64(zip, entry.directory_offset) != UNZ_OK || unzOpenCurrentFile(zip) != UNZ_OK) {
    fail_damaged("the header of ", quoted(entry.name), " disagrees with the zip directory");
  }
  const std::span<std::byte> bytes(destination, entry.size);
  const bool is_intact =
      entry.is_compressed
          ? read_compressed(zip, bytes)
          : read_stored(file_, unzGetCurrentFileZStreamPos64(zip), bytes) == entry.crc;
  if (!is_intact) fail_damaged(quoted(entry.name), " does not match its checksum");
}

std::string Archive::read_text(std::string_view name) const {
  const Entry& found = entry(name);
  std::string text(found.size, '\0');
  read(found, reinterpret_cast<std::byte*>(text.data()));
  return text;
}

}  // namespace taper::formats
