#include "formats/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

namespace taper::formats {
namespace {

constexpr int kOverwrite = O_WRONLY | O_CREAT | O_TRUNC;

std::string folder_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

// As /dev/stdout does. Whoever holds that descriptor would never see a file that took its name.
bool names_a_descriptor(const std::string& path) {
  std::array<char, PATH_MAX> buffer{};
  if (::realpath(folder_of(path).c_str(), buffer.data()) == nullptr) return false;
  const std::string_view folder = buffer.data();
  return folder.starts_with("/proc/") || folder == "/dev/fd";
}

// The regular file at the end of the path's links, which need not exist yet. Else it is empty.
std::string replaceable_file(std::string path) {
  constexpr int kMostLinks = 40;
  for (int i = 0; i < kMostLinks && !names_a_descriptor(path); ++i) {
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) return errno == ENOENT ? path : "";
    if (!S_ISLNK(status.st_mode)) return S_ISREG(status.st_mode) ? path : "";
    std::array<char, PATH_MAX> link{};
    if (::readlink(path.c_str(), link.data(), link.size() - 1) < 0) fail_with_errno();
    path = str(link[0] == '/' ? "" : folder_of(path), link.data());
  }
  return "";
}

// Gives a name in the folder at which `create` succeeded, or an empty one with the reason in errno.
template <class Create>
std::string at_free_name(const std::string& folder, const Create& create) {
  for (int attempt = 0;; ++attempt) {
    std::string name = str(folder, ".taper-", ::getpid(), "-", attempt);
    if (create(name.c_str())) return name;
    if (errno != EEXIST) return "";
  }
}

// A file with no name, which not even a killed process leaves behind. Only some systems have them.
int open_nameless([[maybe_unused]] const std::string& folder) {
#ifdef O_TMPFILE
  if (::access("/proc/self/fd", X_OK) == 0)
    return ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
#endif
  return -1;
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : target_(replaceable_file(path)) {
  if (!target_.empty() && open_draft()) return;
  target_.clear();
  handle_ = open_handle(path, kOverwrite, "wb");
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

// False if the folder takes no new file.
bool OutputFile::open_draft() {
  struct stat old{};
  const bool exists = ::stat(target_.c_str(), &old) == 0;
  if (exists && ::access(target_.c_str(), W_OK) != 0) fail_with_errno();
  int descriptor = open_nameless(folder_of(target_));
  if (descriptor < 0) {
    draft_ = at_free_name(folder_of(target_), [&](const char* name) {
      descriptor = ::open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
      return descriptor >= 0;
    });
  }
  if (descriptor < 0 && (errno == EACCES || errno == EPERM || errno == EROFS)) return false;
  handle_ = adopt_descriptor(descriptor, "w+b");
  if (exists) {
    // Only root may give a file away, and some file systems have no owners or permissions at all.
    [[maybe_unused]] const bool keeps_group = ::fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                                              ::fchown(descriptor, uid_t(-1), old.st_gid) == 0;
    ::fchmod(descriptor, old.st_mode & 0777);
  }
  return true;
}

void OutputFile::write(const void* data, size_t bytes) {
  if (bytes > 0 && std::fwrite(data, 1, bytes, handle_.get()) != bytes) fail_with_errno();
}

void OutputFile::name_draft() {
  const std::string link = str("/proc/self/fd/", ::fileno(handle_.get()));
  draft_ = at_free_name(folder_of(target_), [&](const char* name) {
    return ::linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
  });
  if (draft_.empty()) fail_with_errno();
}

void OutputFile::copy_draft_to_target() {
  if (std::fseek(handle_.get(), 0, SEEK_SET) != 0) fail_with_errno();
  const FileHandle draft = std::exchange(handle_, open_handle(target_, kOverwrite, "wb"));
  std::array<char, BUFSIZ> block{};
  while (const size_t count = std::fread(block.data(), 1, block.size(), draft.get()))
    write(block.data(), count);
  if (std::ferror(draft.get()) != 0) fail_with_errno();
}

void OutputFile::close() {
  if (!target_.empty()) {
    // Otherwise a power cut could leave the new name on a file with no content.
    if (std::fflush(handle_.get()) != 0) fail_with_errno();
    if (::fsync(::fileno(handle_.get())) != 0 && errno != EINVAL) fail_with_errno();
    if (draft_.empty()) name_draft();
    if (::rename(draft_.c_str(), target_.c_str()) == 0) {
      draft_.clear();
    } else if (errno == EBUSY || errno == EPERM) {
      // The file is mounted by itself, as in a container, or is another user's in a shared folder.
      copy_draft_to_target();
    } else {
      fail_with_errno();
    }
  }
  if (std::fclose(handle_.release()) != 0) fail_with_errno();
}

}  // namespace taper::formats
