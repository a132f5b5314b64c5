// libtorch's `torch` namespace, as another name for `taper`.
#pragma once

#include "ATen/ATen.h"

namespace torch {

using namespace at;

namespace autograd {
using namespace taper::autograd;
using taper::AutoGradMode;
using taper::GradMode;
}  // namespace autograd

namespace jit {

using namespace taper::jit;
using taper::IValue;
using taper::Kwargs;
using taper::pickle_load;

namespace script {
using taper::jit::ExtraFilesMap;
using taper::jit::Method;
using taper::jit::Module;
}  // namespace script

}  // namespace jit
}  // namespace torch

#define TORCH_LIBRARY(name_space, library) TAPER_LIBRARY(name_space, CPU, library)
#define TORCH_LIBRARY_FRAGMENT(name_space, library) TAPER_LIBRARY(name_space, CPU, library)
#define TORCH_LIBRARY_IMPL(name_space, key, library) TAPER_LIBRARY(name_space, key, library)
#define TORCH_FN(function) (function)
#define TORCH_SELECTIVE_NAME(name) name
#define TORCH_SELECTIVE_SCHEMA(schema) schema
