// Whole files in and out, with errors that name the file and the cause.
#include "files.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "text.h"

namespace taper::cli {
namespace {

constexpr size_t kMostBytes = size_t{256} << 20;

}  // namespace

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string content;
  // In pieces, because a pipe does not tell its size.
  for (std::array<char, 1 << 16> piece{}; file;) {
    file.read(piece.data(), piece.size());
    const auto count = static_cast<size_t>(file.gcount());
    if (content.size() + count > kMostBytes) {
      fail("{}: expected a file of at most {} MiB, got a larger one", path, kMostBytes >> 20);
    }
    content.append(piece.data(), count);
  }
  if (!file.eof()) fail("{}: cannot read the file: {}", path, std::strerror(errno));
  return content;
}

void write_file(const std::string& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  if (file << content) file.close();
  if (!file) fail("{}: cannot write the file: {}", path, std::strerror(errno));
}

void flush_standard_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    fail("cannot write to standard output: {}", std::strerror(errno));
  }
}

}  // namespace taper::cli
