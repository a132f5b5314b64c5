// The ways to make a tensor.
#pragma once

#include "core/derivative.h"
#include "core/dims.h"
#include "core/shape.h"
#include "core/storage.h"
#include "taper/tensor.h"

namespace taper {

// Throws unless every element lies inside the storage.
Tensor tensor_on(StoragePtr storage, ScalarType dtype, const Geometry& geometry);

// The same elements, of which autograd knows nothing.
Tensor untracked_alias(const Tensor& tensor);

namespace detail {
Tensor untracked_view(const Tensor& parent, const Geometry& geometry, ScalarType dtype);
}

// Another view of the parent's storage.
Tensor make_view(const Tensor& parent, const Geometry& geometry);

// The view whose geometry `place` makes of the parent's. Every view op ends here. To learn which
// elements the view has, whatever the parent's strides, autograd calls it on contiguous ones too.
template <class Place>
Tensor view_of(const Tensor& parent, ScalarType dtype, const Place& place) {
  Geometry geometry = parent.impl().geometry;
  place(geometry);
  Tensor view = detail::untracked_view(parent, geometry, dtype);
  if (Tracker* tracker = Tracker::of(parent)) {
    const Geometry whole{parent.sizes(), contiguous_strides(parent.sizes())};
    Geometry part = whole;
    place(part);
    tracker->track_view(parent, view, whole, part);
  }
  return view;
}

template <class Place>
Tensor view_of(const Tensor& parent, const Place& place) {
  return view_of(parent, parent.scalar_type(), place);
}

// Gives `self` the storage, geometry and dtype of `other`, as `squeeze_` and `resize_` do.
void take_elements(const Tensor& self, const Tensor& other);

// From a complex tensor's geometry to that of its parts, in a last dimension.
void split_parts(Geometry& geometry);

// The view of a complex tensor's real (0) or imaginary (1) parts.
Tensor complex_part(const Tensor& tensor, int64_t part);

// An uninitialised tensor, contiguous unless strides are given. While a plan is being recorded it
// is shape-only, so an op must fill it through `launch` and never through a pointer.
Tensor new_tensor(IntArrayRef sizes, const TensorOptions& options);
Tensor new_tensor(IntArrayRef sizes, IntArrayRef strides, const TensorOptions& options);

// The tensor, or else a copy with its strides, whose `const_data_ptr` the host can follow.
Tensor readable(const Tensor& tensor);

}  // namespace taper
