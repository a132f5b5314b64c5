// The header that most libtorch programs include.
#pragma once

#include "torch/nn.h"
#include "torch/script.h"
