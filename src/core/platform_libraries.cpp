// Opening shared libraries. It stands apart, since the linker warns of dlopen in a static program.
#include <dlfcn.h>

#include "core/platform.h"

namespace taper::platform {

void* open_library(const std::string& path, std::string& problem) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) problem = dlerror();
  return library;
}

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

std::string library_path(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? info.dli_fname : "";
}

}  // namespace taper::platform
