// Reading files. Errors leave out the path, which `about_file` adds once.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "core/check.h"

namespace taper::formats {

// Printable, shortened and in double quotes.
std::string quoted(std::string_view text);

// Calls `function`, and turns an Error that it throws into "ACTION PATH: reason".
template <class Function>
decltype(auto) about_file(const char* action, const std::string& path, const Function& function) {
  try {
    return function();
  } catch (const Error& error) {
    fail(action, " ", printable(path), ": ", printable(error.what()));
  }
}

// For content that no version of the file's writer produces.
template <class... Parts>
[[noreturn]] void fail_damaged(const Parts&... parts) {
  fail("it is damaged (", parts..., "); copy, download or save it again");
}

[[noreturn]] void fail_with_errno();

using FileHandle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Takes what `open` gave, and throws if that failed.
FileHandle adopt_descriptor(int descriptor, const char* mode);
FileHandle open_handle(const std::string& path, int flags, const char* mode);

// A regular file, or the bytes of one in memory. Any number of threads may read it at once.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  // The bytes must outlive it.
  InputFile(const char* bytes, uint64_t size)
      : handle_(nullptr, nullptr), bytes_(bytes), size_(size) {}

  uint64_t size() const { return size_; }

  // Throws unless the file has that many bytes from `offset` on.
  void check_range(uint64_t offset, uint64_t bytes) const;

  void read(uint64_t offset, size_t bytes, void* destination) const;

  // Gives fewer bytes where the file ends first.
  std::string read_up_to(uint64_t offset, size_t bytes) const;

 private:
  FileHandle handle_;
  const char* bytes_ = nullptr;
  uint64_t size_ = 0;
};

}  // namespace taper::formats
