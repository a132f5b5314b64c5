// The header that most libtorch programs include.
#pragma once

#include "torch/script.h"
