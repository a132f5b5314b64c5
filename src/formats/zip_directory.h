// The directory at the end of a zip file, as PKWARE's APPNOTE.TXT lays it out.
//
// minizip is not used because its release 1.1, which Debian 12 ships, ignores the zip64 sizes and
// offsets on 64-bit hosts, and so cannot read a model of 4 GiB or more.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/file.h"

namespace taper::formats {

inline constexpr size_t kLocalHeaderBytes = 30;
inline constexpr uint16_t kZip64ExtraId = 1;
inline constexpr uint16_t kStored = 0;
inline constexpr uint16_t kDeflated = 8;

struct ZipEntry {
  std::string name;
  uint64_t size = 0;  // never more than the file can expand to, so it is safe to allocate
  uint64_t stored_size = 0;
  uint64_t header_offset = 0;
  uint32_t crc = 0;
  bool is_deflated = false;
};

// The files, without the folders.
std::vector<ZipEntry> read_zip_directory(const InputFile& file);

// Where the entry's `stored_size` bytes begin. They all lie inside the file.
uint64_t find_zip_data(const InputFile& file, const ZipEntry& entry);

}  // namespace taper::formats
