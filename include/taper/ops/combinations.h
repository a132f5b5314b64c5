// Ops that list combinations of elements or of positions.
#pragma once

#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "taper/tensor.h"

namespace taper {

TAPER_API Tensor cartesian_prod(TensorList tensors);
TAPER_API Tensor combinations(const Tensor& self, int64_t r = 2, bool with_replacement = false);
TAPER_API Tensor nonzero_static(const Tensor& self, int64_t size, int64_t fill_value = -1);

TAPER_API Tensor tril_indices(int64_t row, int64_t col, int64_t offset = 0,
                              TensorOptions options = {});

TAPER_API Tensor triu_indices(int64_t row, int64_t col, int64_t offset = 0,
                              TensorOptions options = {});

}  // namespace taper
