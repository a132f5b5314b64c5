// Reading zip archives, the container of all of PyTorch's formats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "formats/file.h"

namespace taper::formats {

// For one thread at a time. The file must outlive it.
class Archive {
 public:
  struct Entry {
    std::string name;
    uint64_t size = 0;  // never more than the file can expand to, so it is safe to allocate
    uint32_t crc = 0;
    bool is_compressed = false;
    uint64_t directory_offset = 0;
  };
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
  void read_directory();

  const InputFile& file_;
  std::unique_ptr<void, int (*)(void*)> zip_;
  Index entries_;
};

}  // namespace taper::formats
