#include "taper/config.h"

#include "core/check.h"
#include "ops/op.h"
#include "taper/runtime.h"

namespace taper {
namespace {

std::string compiler() {
#if defined(__clang__)
  return str("Clang ", __clang_major__, ".", __clang_minor__, ".", __clang_patchlevel__);
#else
  return "GCC " __VERSION__;
#endif
}

std::string describe(const AlgebraLibrary& library) {
  std::string text = library.name;
  if (!library.version.empty()) text += str(" ", library.version);
  if (!library.kernel.empty()) text += str(", for ", library.kernel);
  if (!library.path.empty()) text += str(" (", library.path, ")");
  return text;
}

std::string describe(const BackendInfo& backend) {
  std::string text = str(Device(backend.type), ": ");
  if (!backend.available) {
    return str(text, backend.built ? "built, but not available: " : "not built: ",
               printable(backend.reason), "\n");
  }
  text += "available\n";
  DeviceIndex index = 0;
  for (const std::string& name : backend.devices) {
    text += str("  ", Device(backend.type, index++), ": ", printable(name), "\n");
  }
  for (const auto& [name, path, version, reason] : backend.libraries) {
    const std::string state =
        path.empty() ? str("not loaded: ", reason) : str(version, " (", path, ")");
    text += str("  ", name, ": ", printable(state), "\n");
  }
  return text;
}

}  // namespace

Config get_config() {
  return {.version = version(),
          .compiler = compiler(),
          .isa = cpu_isa(),
          .threads = get_num_threads(),
          .op_count = std::ssize(all_ops()),
          .blas = {.requested = "builtin",
                   .name = "builtin",
                   .version = version(),
                   .kernel = cpu_isa()},
          .lapack = {.requested = "none", .name = "none"},
          .backends = {backend_info(kVulkan), backend_info(kCUDA), backend_info(kHIP)}};
}

std::string show_config() {
  const Config config = get_config();
  std::string text = str("taper ", config.version, "\n");
  text += str("compiler: ", config.compiler, "\n");
  text += str("cpu: ", config.isa, ", ", config.threads,
              config.threads == 1 ? " thread\n" : " threads\n");
  text += str("ops: ", config.op_count, "\n");
  text += str("blas: ", describe(config.blas), "\n");
  text += str("lapack: ", describe(config.lapack), "\n");
  for (const BackendInfo& backend : config.backends) text += describe(backend);
  return text;
}

}  // namespace taper
