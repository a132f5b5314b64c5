// Reading zip archives, the container of all of PyTorch's formats.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "formats/file.h"
#include "formats/zip_directory.h"

namespace taper::formats {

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

 private:
  const InputFile& file_;
  Index entries_;
};

}  // namespace taper::formats
