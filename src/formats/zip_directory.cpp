#include "formats/zip_directory.h"

#include <algorithm>
#include <cstring>

namespace taper::formats {
namespace {

constexpr size_t kEndBytes = 22;
constexpr size_t kZip64LocatorBytes = 20;
constexpr size_t kZip64EndBytes = 56;
constexpr size_t kDirectoryRecordBytes = 46;

constexpr uint16_t kEncryptedFlag = 1;

// No deflate stream expands by more.
constexpr uint64_t kGreatestExpansion = 1032;

std::string_view slice(std::string_view record, size_t offset, size_t bytes) {
  if (offset + bytes > record.size()) fail_damaged("a zip record is cut short");
  return record.substr(offset, bytes);
}

template <class T>
T field(std::string_view record, size_t offset) {
  T value;
  const std::string_view bytes = slice(record, offset, sizeof(T));
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

[[noreturn]] void fail_no_directory() {
  fail("it is a zip archive that is cut short or damaged (the directory at its end is missing); ",
       "copy, download or save it again");
}

// The directory must reach exactly to `end`. In a cut file, the last end record may be that of an
// archive which is stored inside.
std::string read_range(const InputFile& file, uint64_t offset, uint64_t bytes, uint64_t end) {
  if (offset > end || end - offset != bytes) fail_no_directory();
  return file.read_up_to(offset, bytes);
}

std::string read_directory_bytes(const InputFile& file) {
  // A comment may follow the end record.
  const uint64_t tail_bytes = std::min<uint64_t>(file.size(), kEndBytes + UINT16_MAX);
  const std::string tail = file.read_up_to(file.size() - tail_bytes, tail_bytes);
  if (tail.size() < kEndBytes) fail_no_directory();
  const size_t at = tail.rfind("PK\5\6", tail.size() - kEndBytes);
  if (at == std::string::npos || at < kZip64LocatorBytes) fail_no_directory();

  const std::string_view locator = slice(tail, at - kZip64LocatorBytes, kZip64LocatorBytes);
  if (!locator.starts_with("PK\6\7")) {
    return read_range(file, field<uint32_t>(tail, at + 16), field<uint32_t>(tail, at + 12),
                      file.size() - tail_bytes + at);
  }
  const auto end_offset = field<uint64_t>(locator, 8);
  const std::string end = file.read_up_to(end_offset, kZip64EndBytes);
  if (!end.starts_with("PK\6\6")) fail_no_directory();
  return read_range(file, field<uint64_t>(end, 48), field<uint64_t>(end, 40), end_offset);
}

// Each 32-bit field that is all ones has its value in the zip64 block of the extra data.
void apply_zip64(std::string_view extra, ZipEntry& entry) {
  while (extra.size() >= 4 && field<uint16_t>(extra, 0) != kZip64ExtraId) {
    extra.remove_prefix(std::min<size_t>(4 + field<uint16_t>(extra, 2), extra.size()));
  }
  size_t offset = 4;
  for (uint64_t* value : {&entry.size, &entry.stored_size, &entry.header_offset}) {
    if (*value != UINT32_MAX) continue;
    *value = field<uint64_t>(extra, offset);
    offset += sizeof(uint64_t);
  }
}

// Takes one record off the front of `directory`.
ZipEntry take_entry(std::string_view& directory) {
  if (!directory.starts_with("PK\1\2")) fail_damaged("its zip directory cannot be read");
  const size_t name_bytes = field<uint16_t>(directory, 28);
  const size_t extra_bytes = field<uint16_t>(directory, 30);
  const size_t comment_bytes = field<uint16_t>(directory, 32);
  const std::string_view record =
      slice(directory, 0, kDirectoryRecordBytes + name_bytes + extra_bytes + comment_bytes);
  directory.remove_prefix(record.size());

  const auto method = field<uint16_t>(record, 10);
  ZipEntry entry{.name = std::string(record.substr(kDirectoryRecordBytes, name_bytes)),
                 .size = field<uint32_t>(record, 24),
                 .stored_size = field<uint32_t>(record, 20),
                 .header_offset = field<uint32_t>(record, 42),
                 .crc = field<uint32_t>(record, 16),
                 .is_deflated = method == kDeflated};
  apply_zip64(record.substr(kDirectoryRecordBytes + name_bytes, extra_bytes), entry);
  std::ranges::replace(entry.name, '\\', '/');  // as some Windows tools write
  TAPER_CHECK((field<uint16_t>(record, 8) & kEncryptedFlag) == 0,
              "it is an encrypted zip archive; zip it again with no password");
  TAPER_CHECK(method == kStored || method == kDeflated, "its entry ", quoted(entry.name),
              " has zip compression method ", method,
              "; zip it again with deflate or with no compression");
  return entry;
}

}  // namespace

std::vector<ZipEntry> read_zip_directory(const InputFile& file) {
  const std::string bytes = read_directory_bytes(file);
  std::vector<ZipEntry> entries;
  // Entries that overlap could otherwise ask for any amount of memory.
  uint64_t unclaimed = file.size();
  for (std::string_view rest = bytes; !rest.empty();) {
    ZipEntry entry = take_entry(rest);
    if (entry.stored_size > unclaimed ||
        entry.size > entry.stored_size * (entry.is_deflated ? kGreatestExpansion : 1)) {
      fail_damaged("the size of ", quoted(entry.name), " does not fit the file");
    }
    unclaimed -= entry.stored_size;
    if (!entry.name.ends_with('/')) entries.push_back(std::move(entry));
  }
  return entries;
}

uint64_t find_zip_data(const InputFile& file, const ZipEntry& entry) {
  const std::string header = file.read_up_to(entry.header_offset, kLocalHeaderBytes);
  if (!header.starts_with("PK\3\4")) fail_damaged(quoted(entry.name), " has no zip header");
  const uint64_t offset = entry.header_offset + kLocalHeaderBytes + field<uint16_t>(header, 26) +
                          field<uint16_t>(header, 28);
  file.check_range(offset, entry.stored_size);
  return offset;
}

}  // namespace taper::formats
