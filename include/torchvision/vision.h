// torchvision's ops, under its name. A model that calls them needs no header.
#pragma once

#include "torch/script.h"

namespace vision = taper::vision;  // NOLINT(misc-unused-alias-decls)
