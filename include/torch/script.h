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
