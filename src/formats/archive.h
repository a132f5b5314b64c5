// Reading zip archives, the container of all of PyTorch's formats.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "formats/file.h"
#include "formats/zip_directory.h"

namespace taper::formats {

// Zip's checksum, taken on all cores. `fill(start, count)` may write each block just before.
uint32_t checksum_in_blocks(std::span<const std::byte> bytes,
                            const std::function<void(size_t, size_t)>& fill = {});

// The file must outlive it.
class Archive {
 public:
  using Entry = ZipEntry;
  using Index = std::map<std::string, Entry, std::less<>>;

  static bool is_zip(const InputFile& file);

  explicit Archive(const InputFile& file);

  // Files only, by their paths from the root.
  const Index& entries() const { return entries_; }

  // Makes the outermost folder that holds a file of this name the root. False if none does.
  bool enter_folder_of(std::string_view file_name);

  bool contains(std::string_view name) const { return entries_.contains(name); }

  // Throws if there is none.
  const Entry& entry(std::string_view name) const;

  // Writes `entry.size` bytes, and throws unless they have the entry's checksum.
  void read(const Entry& entry, std::byte* destination) const;

  std::string read_text(std::string_view name) const;

  // The bytes as they lie in the file: not inflated, and not checked.
  std::string read_stored(const Entry& entry) const;

 private:
  const InputFile& file_;
  Index entries_;
};

}  // namespace taper::formats
