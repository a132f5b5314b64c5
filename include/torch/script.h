// Loading and calling models, and registering ops, under libtorch's names.
#pragma once

#include "ATen/ATen.h"
#include "taper/library.h"
#include "taper/module.h"
#include "taper/serialize.h"
#include "taper/tuning.h"
#include "taper/weights.h"
#include "torch/version.h"

namespace taper::autograd {
using taper::AutoGradMode;
using taper::GradMode;
using taper::InferenceMode;
using taper::Tensor;
}  // namespace taper::autograd

namespace taper::jit {

using taper::IValue;
using taper::Kwargs;
using taper::pickle_load;
using taper::pickle_save;
using taper::RegisterOperators;

namespace script {
using jit::ExtraFilesMap;
using jit::Method;
using jit::Module;
}  // namespace script

}  // namespace taper::jit

#define TORCH_LIBRARY(name_space, library) TAPER_LIBRARY(name_space, CPU, library)
#define TORCH_LIBRARY_FRAGMENT(name_space, library) TAPER_LIBRARY(name_space, CPU, library)
#define TORCH_LIBRARY_IMPL(name_space, key, library) TAPER_LIBRARY(name_space, key, library)
#define TORCH_FN(function) (function)
#define TORCH_SELECTIVE_NAME(name) name
#define TORCH_SELECTIVE_SCHEMA(schema) schema
