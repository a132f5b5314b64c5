// libtorch's header for the lite interpreter.
#pragma once

#include "torch/script.h"
