// The header of torch::optim.
#pragma once

#include "taper/optim.h"
#include "torch/script.h"
