// Ops that join tensors.
#pragma once

#include <optional>

#include "taper/tensor.h"

namespace taper {

// The result has the promoted dtype, and is channels-last if every input is.
TAPER_API Tensor cat(TensorList tensors, int64_t dim = 0);
TAPER_API Tensor concat(TensorList tensors, int64_t dim = 0);
TAPER_API Tensor concatenate(TensorList tensors, int64_t dim = 0);
TAPER_API Tensor stack(TensorList tensors, int64_t dim = 0);
TAPER_API Tensor hstack(TensorList tensors);
TAPER_API Tensor vstack(TensorList tensors);

// Differences of neighbours, after joining `prepend`, `self` and `append`.
TAPER_API Tensor diff(const Tensor& self, int64_t n = 1, int64_t dim = -1,
                      const std::optional<Tensor>& prepend = std::nullopt,
                      const std::optional<Tensor>& append = std::nullopt);

TAPER_API Tensor dstack(TensorList tensors);
TAPER_API Tensor column_stack(TensorList tensors);
TAPER_API Tensor block_diag(TensorList tensors);

}  // namespace taper
