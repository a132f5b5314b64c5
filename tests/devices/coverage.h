// Coverage: a whole run on a GPU fails unless the harness has checked every kernel.
#pragma once

#include "backends/compute/commands.h"

namespace taper::test {

void note_kernels(const compute::Commands& commands);

}  // namespace taper::test
