// The header of torch::nn.
#pragma once

#include "taper/nn.h"
#include "torch/script.h"

// The one macro without a prefix, since modules written for libtorch spell it so.
#define FORWARD_HAS_DEFAULT_ARGS(...) TAPER_FORWARD_DEFAULTS(__VA_ARGS__)
