#include "backends/gpu/library.h"

#include <cstdlib>
#include <vector>

#include "core/check.h"
#include "core/platform.h"

namespace taper::gpu {
namespace {

std::vector<std::string> folders_of(Vendor vendor) {
  const bool is_nvidia = vendor == Vendor::kNvidia;
  std::vector<std::string> folders{"", is_nvidia ? "/usr/local/cuda/lib64/" : "/opt/rocm/lib/"};
  if (const char* home = std::getenv(is_nvidia ? "CUDA_HOME" : "ROCM_PATH")) {
    folders.insert(folders.begin(), {str(home, "/lib64/"), str(home, "/lib/")});
  }
  return folders;
}

}  // namespace

Library::Library(Vendor vendor, const char* name, std::initializer_list<int> versions)
    : vendor_(vendor) {
  std::string problem;
  for (const std::string& folder : folders_of(vendor)) {
    for (const int version : versions) {
      file_ = str(folder, "lib", name, ".so.", version);
      std::string reason;
      handle_ = platform::open_library(file_, reason);
      if (handle_ != nullptr) return;
      // That a file is there but broken says more than that another is absent.
      const bool is_absent = reason.starts_with(file_ + ": cannot open");
      if (!is_absent || (problem.empty() && folder.empty())) problem = reason;
    }
  }
  fail(problem);
}

void* Library::find(const char* name, bool is_required) const {
  void* address = platform::find_symbol(handle_, name);
  TAPER_CHECK(address != nullptr || !is_required, file_, " has no function ", name,
              "; install a newer one");
  return address;
}

std::string Library::path() const { return platform::library_path(some_function_); }

}  // namespace taper::gpu
