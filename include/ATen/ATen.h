// libtorch's `at` and `c10` namespaces, as other names for `taper`.
#pragma once

#include "taper/taper.h"

namespace at {
using namespace taper;
}

namespace c10 {
using namespace taper;
}
