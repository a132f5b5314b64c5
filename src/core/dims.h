// Dims: a list of sizes or strides that needs no allocation at ordinary ranks.
#pragma once

#include <vector>

#include "taper/inline_vector.h"
