// What the ops that reduce have in common.
#pragma once

#include "backends/cpu/reduce.h"
#include "taper/tensor.h"

namespace taper {

// Some dimensions of a tensor, checked.
class ReducedDims {
 public:
  // No list, or an empty one, means all dimensions.
  ReducedDims(const Tensor& self, OptionalIntArrayRef dims);

  // How many elements go into each result.
  int64_t count() const { return count_; }

  // `input` has the sizes of the constructor's tensor. The reduced dimensions stay, with size 1.
  Tensor reduce(const cpu::Reduction& reduction, const Tensor& input, ScalarType dtype,
                const Tensor& center = {}) const;

  // The mean, and the mean of the squared distances from `center`, in the input's compute type.
  Tensor mean(const Tensor& input) const;
  Tensor mean_square(const Tensor& input, const Tensor& center = {}) const;

  // Drops the reduced dimensions from a result, unless `keepdim`.
  Tensor finish(Tensor result, bool keepdim) const;

  // For a reduction that has no identity, such as the maximum.
  void expect_elements(const Tensor& self) const;

 private:
  Dims dims_;
  Dims kept_sizes_;
  Dims dropped_sizes_;
  int64_t count_ = 1;
};

// The gradient of x, from that of `normalized`, which is (x - mean) * scale with the statistics
// taken over `dims`. If not `centered`, the mean is 0.
Tensor unnormalized_gradient(const Tensor& gradient, const Tensor& normalized, const Tensor& scale,
                             const ReducedDims& dims, bool centered);

// Whether a derivative may use a float32 kernel that only the CPU has, and that has no derivative.
inline bool suits_gradient_kernel(const Tensor& gradient) {
  return gradient.is_cpu() && gradient.scalar_type() != kDouble && gradient.numel() > 0 &&
         !GradMode::is_enabled();
}

void expect_floating(const Tensor& tensor);

}  // namespace taper
