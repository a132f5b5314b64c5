// Writing a file so that its path holds the old content or the new, and never a part of either.
#pragma once

#include <string>

#include "formats/file.h"

namespace taper::formats {

// It writes a new file beside the old one, and `close` puts that in its place. Without `close`, the
// new file leaves no trace. What cannot be replaced, such as a pipe, a device or a file in a
// read-only folder, is written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(const void* data, size_t bytes);

  // A full disk may show only here.
  void close();

 private:
  bool open_draft();
  void name_draft();
  void copy_draft_to_target();

  std::string target_;  // empty if the file is written directly
  std::string draft_;   // the new file's name, while it has one
  FileHandle handle_{nullptr, nullptr};
};

}  // namespace taper::formats
