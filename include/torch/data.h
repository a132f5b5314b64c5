// The header of torch::data.
#pragma once

#include "taper/data.h"
#include "torch/script.h"
