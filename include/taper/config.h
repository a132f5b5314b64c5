// What this process was built with, and what it really loaded.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "taper/backends.h"
#include "taper/blas.h"
#include "taper/context.h"

namespace taper {

struct Config {
  std::string version;
  std::string compiler;
  std::string isa;
  int threads = 0;
  int64_t op_count = 0;  // overloads, after the build's op list
  AlgebraLibrary blas;
  AlgebraLibrary lapack;
  std::vector<BackendInfo> backends;  // Vulkan, CUDA and HIP, whether or not they are built
};

// It loads the drivers and their libraries, to ask them. `show_config` gives the same as text.
TAPER_API Config get_config();

}  // namespace taper
