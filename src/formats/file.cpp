#include "formats/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace taper::formats {

void fail_with_errno() { fail(std::generic_category().message(errno)); }

FileHandle adopt_descriptor(int descriptor, const char* mode) {
  if (descriptor < 0) fail_with_errno();
  FileHandle handle(::fdopen(descriptor, mode), [](std::FILE* file) { return std::fclose(file); });
  if (!handle) {
    ::close(descriptor);
    fail("out of memory");
  }
  return handle;
}

FileHandle open_handle(const std::string& path, int flags, const char* mode) {
  return adopt_descriptor(::open(path.c_str(), flags | O_CLOEXEC, 0666), mode);
}

std::string quoted(std::string_view text) {
  constexpr size_t kLongest = 120;
  return str("\"", printable(text.substr(0, kLongest)), text.size() > kLongest ? "...\"" : "\"");
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(const std::string& path)
    : handle_(open_handle(path, O_RDONLY | O_NONBLOCK, "rb")) {
  struct stat status{};
  if (::fstat(::fileno(handle_.get()), &status) != 0) fail_with_errno();
  TAPER_CHECK(!S_ISDIR(status.st_mode), "it is a folder; give the path of a file");
  TAPER_CHECK(S_ISREG(status.st_mode), "it is a pipe or a device; save its content to a file");
  size_ = status.st_size;
}

void InputFile::check_range(uint64_t offset, uint64_t bytes) const {
  TAPER_CHECK(offset <= size_ && bytes <= size_ - offset, "it is cut short or damaged: expected ",
              bytes, " bytes from offset ", offset, ", but the file has ", size_,
              " in all; copy or download it again");
}

void InputFile::read(uint64_t offset, size_t bytes, void* destination) const {
  check_range(offset, bytes);
  if (!handle_) {
    std::copy_n(bytes_ + offset, bytes, static_cast<char*>(destination));
    return;
  }
  for (size_t done = 0; done < bytes;) {
    const ssize_t count = ::pread(::fileno(handle_.get()), static_cast<char*>(destination) + done,
                                  bytes - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_with_errno();
    TAPER_CHECK(count > 0, "it became shorter while it was being read; try again");
    done += count;
  }
}

std::string InputFile::read_up_to(uint64_t offset, size_t bytes) const {
  offset = std::min(offset, size_);
  std::string content(std::min<uint64_t>(bytes, size_ - offset), '\0');
  read(offset, content.size(), content.data());
  return content;
}

}  // namespace taper::formats
