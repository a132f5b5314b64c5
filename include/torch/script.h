// libtorch's `torch` namespace, as another name for `taper`.
#pragma once

#include "ATen/ATen.h"

namespace torch {

using namespace taper;

namespace jit {

using namespace taper::jit;
using taper::IValue;

namespace script {
using taper::jit::Module;
}

}  // namespace jit
}  // namespace torch

#define TORCH_LIBRARY(name_space, library) TAPER_LIBRARY(name_space, CPU, library)
#define TORCH_LIBRARY_FRAGMENT(name_space, library) TAPER_LIBRARY(name_space, CPU, library)
#define TORCH_LIBRARY_IMPL(name_space, key, library) TAPER_LIBRARY(name_space, key, library)
#define TORCH_FN(function) (function)
