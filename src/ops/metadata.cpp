// Reading a tensor's geometry, and changing it in place.
#include "taper/ops/metadata.h"

#include "core/check.h"
#include "core/primitive.h"
#include "core/shape.h"
#include "core/tensor_impl.h"
#include "ops/row.h"
#include "taper/ops/literals.h"

namespace taper {
namespace {

// A plan replays kernels and no changes of geometry, so it may change only what it made itself.
void become(const Tensor& self, const Tensor& other) {
  if (is_recording() && !self.impl().storage->is_shape_only()) throw ValueNeeded();
  take_elements(self, other);
}

Tensor& take_view(Tensor& self, const Tensor& view) {
  become(self, view);
  return self;
}

Tensor resized(const Tensor& self, IntArrayRef size, IntArrayRef strides) {
  const int64_t offset = self.storage_offset();
  const int64_t room =
      static_cast<int64_t>(self.impl().storage->bytes()) / self.element_size() - offset;
  if (element_count(size) <= room) return make_view(self, {size, strides, offset});
  Tensor grown = new_tensor(size, strides, self.options());
  if (room == 0) return grown;
  // A recording cannot know what the storage of an input holds beyond the input.
  if (self.impl().storage->is_shape_only()) throw ValueNeeded();
  grown.as_strided(room, 1).copy_(self.as_strided(room, 1));
  return grown;
}

}  // namespace

const Tensor& resize_(const Tensor& self, IntArrayRef size,
                      std::optional<MemoryFormat> memory_format) {
  if (memory_format || self.sizes() != size) {
    element_count(size);
    const Dims strides = format_strides(size, memory_format.value_or(MemoryFormat::Contiguous));
    become(self, resized(self, size, strides));
  }
  return self;  // NOLINT(bugprone-return-const-ref-from-parameter): libtorch's signature
}

Tensor& unsqueeze_(Tensor& self, int64_t dim) { return take_view(self, self.unsqueeze(dim)); }
Tensor& squeeze_(Tensor& self) { return take_view(self, self.squeeze()); }
Tensor& squeeze_(Tensor& self, int64_t dim) { return take_view(self, self.squeeze(dim)); }
Tensor& squeeze_(Tensor& self, IntArrayRef dims) { return take_view(self, self.squeeze(dims)); }
Tensor& t_(Tensor& self) { return take_view(self, self.t()); }

Tensor& transpose_(Tensor& self, int64_t dim0, int64_t dim1) {
  return take_view(self, self.transpose(dim0, dim1));
}

const Tensor& resize_as_(const Tensor& self, const Tensor& other,
                         std::optional<MemoryFormat> memory_format) {
  return resize_(self, other.sizes(), memory_format);
}

Tensor& as_strided_(Tensor& self, IntArrayRef size, IntArrayRef stride,
                    std::optional<int64_t> storage_offset) {
  return take_view(self, self.as_strided(size, stride, storage_offset));
}

Tensor& set_(Tensor& self, const Tensor& source) {
  TAPER_CHECK(self.dtype() == source.dtype() && self.device() == source.device(),
              "set_: expected a source with the dtype and device of ", self, ", got ", source);
  return take_view(self, source.alias());
}

Tensor& set_(Tensor& self) { return set_(self, self.new_empty({0})); }

namespace {

// One plan serves an input at every offset, so a recording does not know the true one.
int64_t sym_storage_offset(const Tensor& self) {
  if (self.impl().storage->is_shape_only()) throw ValueNeeded();
  return self.storage_offset();
}

Tensor shape_as_tensor(const Tensor& self) { return tensor(self.sizes()); }

constexpr std::array kRows{
    op<resize_>("aten::resize_", "self!, size, *, memory_format=None"),
    op<unsqueeze_>("aten::unsqueeze_", "self!, dim"),
    op<Tensor&(Tensor&), squeeze_>("aten::squeeze_", "self!"),
    op<Tensor&(Tensor&, int64_t), squeeze_>("aten::squeeze_.dim", "self!, dim"),
    op<Tensor&(Tensor&, IntArrayRef), squeeze_>("aten::squeeze_.dims", "self!, dim"),
    op<transpose_>("aten::transpose_", "self!, dim0, dim1"),
    op<t_>("aten::t_", "self!"),
    op<sym_storage_offset>("aten::sym_storage_offset", "self"),
    op("aten::sym_stride.int", "self, dim",
       [](const Tensor& self, int64_t dim) { return self.stride(dim); }),
    op("aten::sym_is_contiguous", "self, memory_format=contiguous_format",
       [](const Tensor& self, MemoryFormat format) { return self.is_contiguous(format); }),
    op<shape_as_tensor>("aten::_shape_as_tensor", "self"),
    op<transpose_>("aten::swapdims_", "self!, dim0, dim1"),
    op<transpose_>("aten::swapaxes_", "self!, axis0, axis1"),
    op<resize_as_>("aten::resize_as_", "self!, the_template, *, memory_format=None"),
    op<as_strided_>("aten::as_strided_", "self!, size, stride, storage_offset=None"),
    op("aten::promote_types", "type1, type2",
       [](ScalarType first, ScalarType second) { return promoteTypes(first, second); }),
};

}  // namespace

OpList metadata_ops() { return selected<kRows>(); }

}  // namespace taper
