// The grad mode, and the parts of derivative.h that need no op.
#include "core/derivative.h"

#include <utility>

#include "core/primitive.h"
#include "core/storage.h"

namespace taper {
namespace {

constinit thread_local bool records_gradients = true;
constinit thread_local bool only_infers = false;

}  // namespace

bool GradMode::is_enabled() { return records_gradients; }
void GradMode::set_enabled(bool on) { records_gradients = on; }

InferenceMode::InferenceMode(bool on) : grad_mode_(!on), was_on_(std::exchange(only_infers, on)) {}
InferenceMode::~InferenceMode() { only_infers = was_on_; }
bool InferenceMode::is_enabled() { return only_infers; }

Shape::Shape(const Tensor& tensor) {
  if (!tensor.defined()) return;
  const TensorImpl& impl = tensor.impl();
  sizes.append(impl.geometry.sizes);
  options = TensorOptions(impl.dtype).device(impl.storage->device());
  const IntArrayRef strides = impl.geometry.strides;
  for (int64_t dim = 1; dim < std::ssize(sizes); ++dim) {
    if (sizes[innermost] == 1 || (sizes[dim] > 1 && strides[dim] <= strides[innermost])) {
      innermost = dim;
    }
  }
}

constinit std::atomic<Tracker*> Tracker::installed{nullptr};

bool Tracker::concerns(TensorList inputs, TensorList outputs) {
  const auto requires_grad = [](const Tensor& tensor) { return tensor.requires_grad(); };
  const auto changes_tracked = [](const Tensor& tensor) {
    if (!tensor.defined()) return false;
    const TensorImpl& root = tensor.impl().base ? *tensor.impl().base : tensor.impl();
    const std::shared_ptr<TensorImpl> unseen = root.unseen_base.lock();
    return tensor.requires_grad() || (unseen && unseen->requires_grad);
  };
  return (std::ranges::any_of(inputs, requires_grad) ||
          std::ranges::any_of(outputs, changes_tracked)) &&
         records_gradients && !is_recording();
}

}  // namespace taper
