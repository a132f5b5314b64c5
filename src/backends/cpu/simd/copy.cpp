// The vectorized parts of copies.
#include "backends/cpu/simd/vector.h"
