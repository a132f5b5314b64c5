// The header that most libtorch programs include.
#pragma once

#include "torch/data.h"
#include "torch/nn.h"
#include "torch/optim.h"
#include "torch/script.h"
