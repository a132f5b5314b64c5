// Every call to the operating system that core makes.
#pragma once

#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace taper::platform {

inline constexpr size_t kHugePageBytes = size_t{2} << 20;

// Fresh pages, huge where the system allows. Null when memory runs out.
void* map_memory(size_t bytes);
void unmap_memory(void* data, size_t bytes);
// Faults in the pages of a block that is about to be written, which is cheaper all at once.
void prefault(void* data, size_t bytes);

// The physical cores that this process may use, given its affinity and its cgroup's quota.
int usable_cores();

// The second-level cache of one core.
int64_t l2_cache_bytes();

void call_in_forked_child(void (*function)());

// Puts the thread's floating-point modes back as it ends. libflame turns on the flushing of
// denormals, and so does loading a library that was built with -ffast-math.
class KeptArithmetic {
 public:
  KeptArithmetic() { std::fegetenv(&modes_); }
  ~KeptArithmetic() { std::fesetenv(&modes_); }
  KeptArithmetic(const KeptArithmetic&) = delete;
  KeptArithmetic& operator=(const KeptArithmetic&) = delete;

 private:
  std::fenv_t modes_{};
};

// Such a program must open no library, which would bring a second C library with it.
bool is_fully_static();

// Null, with the reason in `problem`, if it cannot be loaded. A library is never unloaded. The
// symbols of a shared one serve all libraries that are opened later.
void* open_library(const std::string& path, std::string& problem, bool is_shared = false);
// Null if neither it nor a library that it needs has one. A null library means the whole program.
void* find_symbol(void* library, const char* name);
// The file that defines what lies at this address.
std::string library_path(const void* address);

// Runs code that may abort in a copy of this process. Gives what it wrote to standard error, or
// nothing if it did not return within a few seconds.
std::optional<std::string> rehearse(const std::function<void()>& function);

// Tells the processor that this thread is waiting in a loop.
inline void spin_pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

}  // namespace taper::platform
