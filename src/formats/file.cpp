#include "formats/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>

namespace taper::formats {
namespace {

[[noreturn]] void fail_with_errno() { fail(std::generic_category().message(errno)); }

int close_handle(std::FILE* file) { return std::fclose(file); }

FileHandle open_handle(const std::string& path, int flags, const char* mode) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) fail_with_errno();
  FileHandle handle(::fdopen(descriptor, mode), close_handle);
  if (!handle) {
    ::close(descriptor);
    fail("out of memory");
  }
  return handle;
}

// The bytes in the first character of `text`, or 0 if it is a control character or is not UTF-8.
size_t printable_length(std::string_view text) {
  const auto byte = [&](size_t index) { return static_cast<uint8_t>(text[index]); };
  if (byte(0) < 0x80) return byte(0) >= ' ' && byte(0) != 0x7f ? 1 : 0;
  const size_t length = std::countl_one(byte(0));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  uint32_t code = byte(0) & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if (std::countl_one(byte(i)) != 1) return 0;
    code = (code << 6) | (byte(i) & 0x3fU);
  }
  const uint32_t least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= least && code <= 0x10ffff && !is_surrogate ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    result += length == 0 ? "?" : text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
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

OutputFile::OutputFile(const std::string& path)
    : handle_(open_handle(path, O_WRONLY | O_CREAT | O_TRUNC, "wb")) {}

void OutputFile::write(const void* data, size_t bytes) {
  if (std::fwrite(data, 1, bytes, handle_.get()) != bytes) fail_with_errno();
}

void OutputFile::close() {
  if (std::fclose(handle_.release()) != 0) fail_with_errno();
}

}  // namespace taper::formats
