// libtorch's macros for registering ops.
#pragma once

#include "torch/script.h"
