// Ops that change a tensor's geometry in place. Every handle to the tensor sees the change.
#pragma once

#include <optional>

#include "taper/tensor.h"

namespace taper {

// Keeps the elements in the order of memory, and leaves new ones uninitialised. A tensor that
// outgrows its storage moves to a new one, which its earlier views do not share.
TAPER_API const Tensor& resize_(const Tensor& self, IntArrayRef size,
                                std::optional<MemoryFormat> memory_format = std::nullopt);

TAPER_API Tensor& unsqueeze_(Tensor& self, int64_t dim);
TAPER_API Tensor& squeeze_(Tensor& self);
TAPER_API Tensor& squeeze_(Tensor& self, int64_t dim);
TAPER_API Tensor& squeeze_(Tensor& self, IntArrayRef dims);
TAPER_API Tensor& transpose_(Tensor& self, int64_t dim0, int64_t dim1);
TAPER_API Tensor& t_(Tensor& self);

TAPER_API const Tensor& resize_as_(const Tensor& self, const Tensor& other,
                                   std::optional<MemoryFormat> memory_format = std::nullopt);
TAPER_API Tensor& as_strided_(Tensor& self, IntArrayRef size, IntArrayRef stride,
                              std::optional<int64_t> storage_offset = std::nullopt);
// Makes `self` the same view of the same storage as `source`, or else empty.
TAPER_API Tensor& set_(Tensor& self, const Tensor& source);
TAPER_API Tensor& set_(Tensor& self);

}  // namespace taper
