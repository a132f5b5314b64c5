// Opening shared libraries, and trying them out.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "core/check.h"
#include "core/platform.h"

namespace taper::platform {

void* open_library(const std::string& path, std::string& problem, bool is_shared) {
  // Named in the code, dlopen would make the linker warn every static program.
  const auto open = reinterpret_cast<decltype(&dlopen)>(find_symbol(nullptr, "dlopen"));
  const KeptArithmetic kept;
  void* library = open(path.c_str(), RTLD_NOW | (is_shared ? RTLD_GLOBAL : RTLD_LOCAL));
  if (library == nullptr) problem = dlerror();
  return library;
}

void* find_symbol(void* library, const char* name) {
  return dlsym(library != nullptr ? library : RTLD_DEFAULT, name);
}

std::string library_path(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? info.dli_fname : "";
}

std::optional<std::string> rehearse(const std::function<void()>& function) {
  constexpr unsigned kMostSeconds = 5;
  std::array<int, 2> ends{};
  TAPER_CHECK(pipe2(ends.data(), O_CLOEXEC) == 0, "cannot open a pipe");
  // fork would run OpenBLAS's handler, which stops its threads under any call that is running.
#if defined(__ANDROID__)
  const pid_t child = fork();  // there is no _Fork before Android 15
#else
  const pid_t child = _Fork();
#endif
  if (child == 0) {
    // Neither the host's crash handlers nor a core dump should follow.
    for (const int cause : {SIGABRT, SIGILL, SIGSEGV, SIGALRM}) std::signal(cause, _exit);
    alarm(kMostSeconds);
    dup2(ends[1], STDERR_FILENO);
    function();
    // A host that ignores SIGCHLD gets no exit status, so a zero byte tells of success.
    _exit(write(STDERR_FILENO, "", 1) == 1 ? 0 : 1);
  }
  close(ends[1]);
  std::string text;
  for (char next = 0; !text.ends_with('\0');) {
    const ssize_t count = read(ends[0], &next, 1);
    if (count == 1) text += next;
    if (count == 0 || (count < 0 && errno != EINTR)) break;
  }
  close(ends[0]);
  TAPER_CHECK(child > 0, "cannot start a process");
  waitpid(child, nullptr, 0);
  return text.ends_with('\0') ? std::optional(text) : std::nullopt;
}

}  // namespace taper::platform
