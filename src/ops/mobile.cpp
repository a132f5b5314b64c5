// The ops that optimize_for_mobile writes. A "prepacked" weight is only the tuple of the arguments
// that made it, which is also how files store it; the planner does the packing.
#include <limits>

#include "core/check.h"
#include "ops/row.h"
#include "taper/ops/convolution.h"

namespace taper {
namespace {

using Bias = std::optional<Tensor>;
using Bound = std::optional<Scalar>;

IValue pack_linear(const Tensor& weight, const Bias& bias, const Bound& low, const Bound& high) {
  return std::tuple(weight, bias, low, high);
}

IValue pack_convolution(const Tensor& weight, const Bias& bias, IntArrayRef stride,
                        IntArrayRef padding, IntArrayRef dilation, int64_t groups, const Bound& low,
                        const Bound& high) {
  return std::tuple(weight, bias, stride.vec(), padding.vec(), dilation.vec(), groups, low, high);
}

IValue pack_transposed(const Tensor& weight, const Bias& bias, IntArrayRef stride,
                       IntArrayRef padding, IntArrayRef output_padding, IntArrayRef dilation,
                       int64_t groups, const Bound& low, const Bound& high) {
  return std::tuple(weight, bias, stride.vec(), padding.vec(), output_padding.vec(), dilation.vec(),
                    groups, low, high);
}

// Each kind of tuple starts with the weight and the bias, and ends with the bounds of the result.
class Packed {
 public:
  Packed(const IValue& value, size_t count) : parts_(value.toTupleRef().elements()) {
    TAPER_CHECK(parts_.size() == count, "expected a prepacked weight of ", count, " parts, got ",
                parts_.size());
  }

  const Tensor& weight() const { return parts_[0].toTensor(); }
  // A convolution's result has the format of the input alone, so the weight must suggest none.
  Tensor plain_weight() const { return weight().to(MemoryFormat::Contiguous); }
  Bias bias() const { return optional<Tensor>(1); }
  Dims list(size_t index) const { return detail::unbox_int_list(&parts_[index]); }
  int64_t groups() const { return parts_[parts_.size() - 3].toInt(); }

  Tensor clamp(const Tensor& result) const {
    const Bound low = optional<Scalar>(parts_.size() - 2);
    const Bound high = optional<Scalar>(parts_.size() - 1);
    return low || high ? result.clamp(low, high) : result;
  }

 private:
  template <class T>
  std::optional<T> optional(size_t index) const {
    return detail::Unbox<std::optional<T>>(&parts_[index]).get();
  }

  ArrayRef<IValue> parts_;
};

Tensor run_linear(const Tensor& input, const IValue& prepacked) {
  const Packed packed(prepacked, 4);
  return packed.clamp(linear(input, packed.weight(), packed.bias()));
}

Tensor run_convolution(const Tensor& input, const IValue& prepacked) {
  const Packed packed(prepacked, 8);
  return packed.clamp(conv2d(input, packed.plain_weight(), packed.bias(), packed.list(2),
                             packed.list(3), packed.list(4), packed.groups()));
}

Tensor run_transposed(const Tensor& input, const IValue& prepacked) {
  const Packed packed(prepacked, 9);
  return packed.clamp(conv_transpose2d(input, packed.plain_weight(), packed.bias(), packed.list(2),
                                       packed.list(3), packed.list(4), packed.groups(),
                                       packed.list(5)));
}

// PyTorch's fused op clamps, so an infinite sum becomes the largest finite number.
std::optional<Scalar> upper_bound(const Tensor& sum) {
  TAPER_CHECK(sum.dtype() != kBool, "expected numbers, got ", sum);
  if (sum.dtype() == kDouble) return std::numeric_limits<double>::max();
  return sum.dtype() == kFloat ? Bound(std::numeric_limits<float>::max()) : std::nullopt;
}

template <class Other>
Tensor add_relu(const Tensor& self, const Other& other, const Scalar& alpha) {
  const Tensor sum = self.add(other, alpha);
  return sum.clamp(0, upper_bound(sum));
}

template <class Other>
Tensor& add_relu_in_place(Tensor& self, const Other& other, const Scalar& alpha) {
  return clamp_(add_(self, other, alpha), 0, upper_bound(self));
}

constexpr std::array kRows{
    op<pack_linear>("prepacked::linear_clamp_prepack",
                    "W, B=None, output_min=None, output_max=None"),
    op<pack_convolution>(
        "prepacked::conv2d_clamp_prepack",
        "W, B, stride, padding, dilation, groups, output_min=None, output_max=None"),
    op<pack_transposed>("prepacked::conv2d_transpose_clamp_prepack",
                        "W, B, stride, padding, output_padding, dilation, groups, output_min=None, "
                        "output_max=None"),
    op<run_linear>("prepacked::linear_clamp_run", "X, W_prepack"),
    op<run_convolution>("prepacked::conv2d_clamp_run", "X, W_prepack"),
    op<run_transposed>("prepacked::conv2d_transpose_clamp_run", "X, W_prepack"),
    op<&add_relu<Tensor>>("aten::_add_relu.Tensor", "self, other, *, alpha=1"),
    op<&add_relu<Scalar>>("aten::_add_relu.Scalar", "self, other, alpha=1"),
    op<&add_relu_in_place<Tensor>>("aten::_add_relu_.Tensor", "self!, other, *, alpha=1"),
    op<&add_relu_in_place<Scalar>>("aten::_add_relu_.Scalar", "self!, other, alpha=1"),
};

}  // namespace

OpList mobile_ops() { return selected<kRows>(); }

}  // namespace taper
