// A header of libtorch that programs include beside <torch/script.h>.
#pragma once

#include "torch/script.h"
