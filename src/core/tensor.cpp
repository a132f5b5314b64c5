// TensorBase's properties, and the making of tensors.
#include "core/accelerator.h"
#include "core/check.h"
#include "core/dispatch.h"
#include "core/primitive.h"
#include "core/shape.h"
#include "core/tensor_impl.h"

namespace taper {
namespace {

std::shared_ptr<TensorImpl> blank_tensor() {
  return std::allocate_shared_for_overwrite<TensorImpl>(SmallBlocks<TensorImpl>());
}

[[gnu::always_inline]] inline Tensor with_new_storage(std::shared_ptr<TensorImpl>&& tensor,
                                                      int64_t elements, TensorOptions options) {
  tensor->dtype = options.dtype();
  const size_t bytes = elements * elementSize(tensor->dtype);
  Device device = options.has_device() ? options.device() : default_device();
  device = device.is_cpu() ? kCPU : resolve(device);
  tensor->storage = is_recording() ? std::make_shared<Storage>(bytes, nullptr, device)
                                   : new_storage(bytes, device);
  return Tensor(std::move(tensor));
}

}  // namespace

Tensor tensor_on(StoragePtr storage, ScalarType dtype, const Geometry& geometry) {
  const int64_t reach = extent(geometry.sizes, geometry.strides);
  const auto capacity =
      static_cast<int64_t>(storage->bytes() >> std::countr_zero(elementSize(dtype)));
  TAPER_CHECK(geometry.offset >= 0 && (reach == 0 || geometry.offset <= capacity - reach),
              "a view with shape ", geometry.sizes, ", strides ", geometry.strides, " and offset ",
              geometry.offset, " does not fit in a storage of ", capacity, " elements");
  auto tensor = blank_tensor();
  tensor->storage = std::move(storage);
  tensor->geometry = geometry;
  // An empty view points at nothing, so its offset may not lead outside the storage either.
  tensor->geometry.offset = std::min(geometry.offset, capacity);
  tensor->dtype = dtype;
  return Tensor(std::move(tensor));
}

Tensor untracked_alias(const Tensor& tensor) {
  const TensorImpl& impl = tensor.impl();
  auto alias = blank_tensor();
  alias->storage = impl.storage;
  alias->geometry = impl.geometry;
  alias->dtype = impl.dtype;
  alias->is_number = impl.is_number;
  alias->route = impl.route;
  return Tensor(std::move(alias));
}

Tensor detail::untracked_view(const Tensor& parent, const Geometry& geometry, ScalarType dtype) {
  const TensorImpl& from = parent.impl();
  Tensor view = tensor_on(from.storage, dtype, geometry);
  view.impl().route = from.route;
  const std::shared_ptr<TensorImpl>& root = from.base ? from.base : parent.getIntrusivePtr();
  if (GradMode::is_enabled()) {
    view.impl().base = root;
  } else if (root->unseen_base.expired()) {
    view.impl().unseen_base = root;
  } else {
    view.impl().unseen_base = root->unseen_base;
  }
  return view;
}

Tensor make_view(const Tensor& parent, const Geometry& geometry) {
  Tensor view = detail::untracked_view(parent, geometry, parent.scalar_type());
  if (Tracker* tracker = Tracker::of(parent)) {
    tracker->track_view(parent, view, parent.impl().geometry, view.impl().geometry);
  }
  return view;
}

void take_elements(const Tensor& self, const Tensor& other) {
  TensorImpl& impl = self.impl();
  impl.storage->note_move();
  if (impl.storage != other.impl().storage) {
    other.impl().storage->keep_original();
    impl.base = nullptr;
    impl.unseen_base.reset();
  } else if (Tracker* tracker = Tracker::of(self)) {
    tracker->track_change(self, other);
  }
  impl.storage = other.impl().storage;
  impl.geometry = other.impl().geometry;
  impl.dtype = other.impl().dtype;
}

void split_parts(Geometry& geometry) {
  for (int64_t& stride : geometry.strides) stride *= 2;
  geometry.offset *= 2;
  geometry.sizes.push_back(2);
  geometry.strides.push_back(1);
}

Tensor complex_part(const Tensor& tensor, int64_t part) {
  return view_of(tensor, toRealValueType(tensor.dtype()), [&](Geometry& geometry) {
    for (int64_t& stride : geometry.strides) stride *= 2;
    geometry.offset = 2 * geometry.offset + part;
  });
}

Tensor new_tensor(IntArrayRef sizes, IntArrayRef strides, const TensorOptions& options) {
  auto tensor = blank_tensor();
  tensor->geometry.sizes.append(sizes);
  tensor->geometry.strides.append(strides);
  return with_new_storage(std::move(tensor), extent(sizes, strides), options);
}

Tensor new_tensor(IntArrayRef sizes, const TensorOptions& options) {
  auto tensor = blank_tensor();
  tensor->geometry.sizes.append(sizes);
  const int64_t count = lay_out(sizes, tensor->geometry.strides);
  return with_new_storage(std::move(tensor), count, options);
}

Tensor readable(const Tensor& tensor) {
  if (tensor.is_cpu() || is_recording()) return tensor;
  Tensor copy = new_tensor(tensor.sizes(), tensor.strides(), tensor.options().device(kCPU));
  Storage& storage = *copy.impl().storage;
  copy_bytes({tensor.device(), read_operand(tensor).data}, {kCPU, storage.write()},
             storage.bytes());
  return copy;
}

void TensorBase::fail_undefined() { fail("expected a tensor, got an undefined one"); }

void TensorBase::fail_dimension(int64_t dim) const {
  if (this->dim() > 0) wrap_dim(dim, this->dim());
  fail("asked for dimension ", dim, " of a 0-d tensor");
}

int64_t TensorBase::_version() const { return int64_t(impl().storage->version(impl().route)); }

Device TensorBase::device() const { return impl().storage->device(); }

bool TensorBase::is_contiguous(MemoryFormat format) const {
  if (format == MemoryFormat::Contiguous || format == MemoryFormat::Preserve) {
    return taper::is_contiguous(sizes(), strides());
  }
  return dim() == (format == MemoryFormat::ChannelsLast ? 4 : 5) &&
         same_layout(sizes(), strides(), channels_last_strides(sizes()));
}

const void* TensorBase::const_data_ptr() const {
  const StoragePtr& storage = impl().storage;
  return (is_recording() ? Observer::current()->known_bytes(storage) : storage->read()) +
         storage_offset() * element_size();
}

void* TensorBase::data_ptr() const {
  if (is_recording()) throw ValueNeeded();
  return impl().storage->expose() + storage_offset() * element_size();
}

Scalar TensorBase::item() const {
  TAPER_CHECK(numel() == 1, "item: expected a tensor with one element, got ", *this);
  const Tensor element = readable(Tensor(impl_));
  return with_dtype(scalar_type(), [&]<class T>() { return Scalar(*element.const_data_ptr<T>()); });
}

void TensorBase::check_dtype(ScalarType expected) const {
  TAPER_CHECK(scalar_type() == expected, "asked for ", expected, " elements of ", *this);
}

}  // namespace taper
