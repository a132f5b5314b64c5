#include "core/platform.h"

#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <set>
#include <string>

#include "core/check.h"

namespace taper::platform {
namespace {

// The start of a file under /proc or /sys, or nothing if it is absent.
std::string read_system_file(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return {};
  std::array<char, 4096> text{};
  const size_t length = std::fread(text.data(), 1, text.size(), file);
  static_cast<void>(std::fclose(file));
  return {text.data(), length};
}

// Reads "QUOTA PERIOD". A quota of "max" or -1 is no limit.
int cores_in_quota(const std::string& text) {
  char* rest = nullptr;
  const double quota = std::strtod(text.c_str(), &rest);
  const double period = std::strtod(rest, nullptr);
  return quota > 0 && period > 0 ? static_cast<int>(std::ceil(quota / period)) : INT_MAX;
}

int cgroup_cores() {
  int cores = cores_in_quota(read_system_file("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") +
                             read_system_file("/sys/fs/cgroup/cpu/cpu.cfs_period_us"));
  // In version 2, the process's own group and each of its ancestors may set a limit.
  const std::string groups = "\n" + read_system_file("/proc/self/cgroup");
  const size_t line = groups.find("\n0::/");
  if (line == std::string::npos) return cores;
  const size_t start = line + 4;
  const std::string group = groups.substr(start, groups.find('\n', start) - start) + "/";
  for (size_t end = 0; end != std::string::npos; end = group.find('/', end + 1)) {
    const std::string path = str("/sys/fs/cgroup", group.substr(0, end), "/cpu.max");
    cores = std::min(cores, cores_in_quota(read_system_file(path)));
  }
  return cores;
}

// Two hardware threads of one core share its arithmetic units, so they count once.
int affinity_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) {
    return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  }
  std::set<std::string> cores;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    const std::string siblings =
        read_system_file(str("/sys/devices/system/cpu/cpu", cpu, "/topology/thread_siblings_list"));
    cores.insert(siblings.empty() ? str(cpu) : siblings);
  }
  return static_cast<int>(cores.size());
}

}  // namespace

void* map_memory(size_t bytes) {
  // Only aligned ranges get huge pages, so map more and trim both ends.
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t kept = (bytes + page - 1) / page * page;
  void* mapped = mmap(nullptr, kept + kHugePageBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const size_t skipped = -reinterpret_cast<uintptr_t>(mapped) % kHugePageBytes;
  std::byte* data = static_cast<std::byte*>(mapped) + skipped;
  if (skipped != 0) munmap(mapped, skipped);
  munmap(data + kept, kHugePageBytes - skipped);
  madvise(data, kept, MADV_HUGEPAGE);
  return data;
}

void unmap_memory(void* data, size_t bytes) { munmap(data, bytes); }

void prefault(void* data, size_t bytes) {
  constexpr int kPopulateWrite = 23;  // older headers lack the name, and older kernels ignore it
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, data, bytes) != nullptr)
    madvise(data, bytes / page * page, kPopulateWrite);
}

int usable_cores() { return std::max(1, std::min(affinity_cores(), cgroup_cores())); }

int64_t l2_cache_bytes() {
  static const int64_t bytes = [] {
    const std::string size = read_system_file("/sys/devices/system/cpu/cpu0/cache/index2/size");
    const int64_t kibibytes = std::strtoll(size.c_str(), nullptr, 10);
    return (kibibytes > 0 ? kibibytes : 512) * 1024;
  }();
  return bytes;
}

void call_in_forked_child(void (*function)()) { pthread_atfork(nullptr, nullptr, function); }

bool is_fully_static() {
  // The program itself comes first.
  const auto examine = [](dl_phdr_info* program, size_t /*size*/, void* /*unused*/) {
    const auto names_loader = [](const auto& header) { return header.p_type == PT_INTERP; };
    return std::any_of(program->dlpi_phdr, program->dlpi_phdr + program->dlpi_phnum, names_loader)
               ? 1
               : 2;
  };
  return dl_iterate_phdr(examine, nullptr) == 2;
}

}  // namespace taper::platform
