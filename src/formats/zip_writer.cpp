#include "formats/zip_writer.h"

#include <algorithm>

#include "formats/archive.h"

namespace taper::formats {
namespace {

constexpr std::string_view kFolder = "archive/";
constexpr uint16_t kVersion = 20;
constexpr uint16_t kZip64Version = 45;
constexpr uint16_t kUtf8Flag = 1 << 11;
// The format's first day. A fixed date makes equal content give equal files.
constexpr uint16_t kDate = 1 << 5 | 1;
constexpr uint16_t kPaddingExtraId = 'F' | 'B' << 8;  // PyTorch's
constexpr size_t kExtraHeaderBytes = 4;

// Each takes the width of its type.
template <class... Numbers>
std::string fields(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof(numbers)), ...);
  return bytes;
}

// All ones says that the value is in a zip64 record.
template <class T>
T saturated(uint64_t value) {
  return static_cast<T>(std::min<uint64_t>(value, T(-1)));
}

std::string extra_block(uint16_t id, const std::string& content) {
  return fields(id, static_cast<uint16_t>(content.size())) + content;
}

std::string zip64_block(std::initializer_list<uint64_t> values) {
  std::string content;
  for (const uint64_t value : values) content += value >= UINT32_MAX ? fields(value) : "";
  return content.empty() ? "" : extra_block(kZip64ExtraId, content);
}

// What an entry's own header and its record in the directory both hold.
std::string common_fields(const ZipEntry& entry, size_t extra_bytes) {
  const bool is_zip64 = std::max(entry.size, entry.header_offset) >= UINT32_MAX;
  return fields(is_zip64 ? kZip64Version : kVersion, kUtf8Flag,
                entry.is_deflated ? kDeflated : kStored, /*time*/ uint16_t{0}, kDate, entry.crc,
                saturated<uint32_t>(entry.stored_size), saturated<uint32_t>(entry.size),
                static_cast<uint16_t>(entry.name.size()), static_cast<uint16_t>(extra_bytes));
}

}  // namespace

void ZipWriter::put(std::string_view bytes) {
  if (!bytes.empty()) sink_(bytes.data(), bytes.size());
  position_ += bytes.size();
}

void ZipWriter::add(std::string_view name, std::string_view text) {
  const uint32_t crc = checksum_in_blocks(std::as_bytes(std::span(text)));
  add_stored({.name = std::string(name), .size = text.size(), .crc = crc}, text);
}

void ZipWriter::add(std::string_view name, Storage& storage, size_t bytes) {
  if (!storage.device().is_cpu()) return add(name, *transfer(storage, kCPU), bytes);
  add(name, {reinterpret_cast<const char*>(storage.read()), bytes});
}

void ZipWriter::add_stored(ZipEntry entry, std::string_view stored) {
  entry.name.insert(0, kFolder);
  TAPER_CHECK(entry.name.size() <= UINT16_MAX, "the name ", quoted(entry.name), " is too long");
  entry.stored_size = stored.size();
  entry.header_offset = position_;

  std::string extra = zip64_block({entry.size, entry.stored_size});
  const uint64_t unpadded =
      position_ + kLocalHeaderBytes + entry.name.size() + extra.size() + kExtraHeaderBytes;
  extra += extra_block(kPaddingExtraId, std::string(-unpadded % kAlignment, '\0'));
  put(str("PK\3\4", common_fields(entry, extra.size()), entry.name, extra));
  put(stored);

  extra = zip64_block({entry.size, entry.stored_size, entry.header_offset});
  directory_ += str("PK\1\2", fields(kZip64Version), common_fields(entry, extra.size()),
                    fields(/*comment*/ uint16_t{0}, /*disk*/ uint16_t{0}, /*flags*/ uint16_t{0},
                           /*permissions*/ uint32_t{0}, saturated<uint32_t>(entry.header_offset)),
                    entry.name, extra);
  ++count_;
}

void ZipWriter::finish() {
  const uint64_t start = position_;
  const uint64_t bytes = directory_.size();
  put(directory_);
  if (count_ >= UINT16_MAX || position_ >= UINT32_MAX) {
    const std::string end =
        fields(kZip64Version, kZip64Version, /*disks*/ uint64_t{0}, count_, count_, bytes, start);
    put(str("PK\6\6", fields(uint64_t{end.size()}), end, "PK\6\7",
            fields(/*disk*/ uint32_t{0}, position_, /*disks*/ uint32_t{1})));
  }
  const auto count = saturated<uint16_t>(count_);
  put(str("PK\5\6", fields(/*disks*/ uint32_t{0}, count, count, saturated<uint32_t>(bytes),
                           saturated<uint32_t>(start), /*comment*/ uint16_t{0})));
}

}  // namespace taper::formats
