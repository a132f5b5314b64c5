// What a tensor is inside. It is no API, and stands here only so that asking for a size is no call.
#pragma once

#include <memory>

#include "taper/dtype.h"
#include "taper/inline_vector.h"

namespace taper {

class Storage;

// How a tensor came by its storage. As in PyTorch, backward notices no write through `data()` to a
// tensor that it kept.
enum class Route : uint8_t { kPlain, kData };

namespace autograd {
struct History;
}

// Where a tensor's elements lie in its storage. Strides and the offset count elements.
struct Geometry {
  Dims sizes;
  Dims strides;
  int64_t offset = 0;

  friend bool operator==(const Geometry& a, const Geometry& b) {
    return a.sizes == b.sizes && a.strides == b.strides && a.offset == b.offset;
  }
};

struct TensorImpl {
  std::shared_ptr<Storage> storage;
  Geometry geometry;
  ScalarType dtype = kFloat;
  bool is_number = false;  // see complex_number
  Route route = Route::kPlain;
  bool requires_grad = false;  // so does a view whose base does
  // What a write to this view changes too. It is no view itself, and is set only in grad mode.
  std::shared_ptr<TensorImpl> base;
  // The same for a view that autograd did not see being made, and so cannot follow a write through.
  std::weak_ptr<TensorImpl> unseen_base;
  std::shared_ptr<autograd::History> history;
};

}  // namespace taper
