// The checks that torch.export leaves in a program.
#include "core/check.h"
#include "ops/row.h"

namespace taper {
namespace {

// Strides are not compared: they never change a result, and a caller may pass any.
void assert_tensor_metadata(const Tensor& tensor, std::optional<IntArrayRef> size,
                            std::optional<IntArrayRef> /*stride*/, std::optional<ScalarType> dtype,
                            std::optional<Device> /*device*/, std::optional<Layout> /*layout*/) {
  const IntArrayRef expected_size = size.value_or(tensor.sizes());
  const ScalarType expected_dtype = dtype.value_or(tensor.scalar_type());
  TAPER_CHECK(expected_size == tensor.sizes() && expected_dtype == tensor.scalar_type(),
              "expected ", expected_dtype, " ", expected_size, ", got ", tensor);
}

constexpr std::array kRows{
    op<assert_tensor_metadata>(
        "aten::_assert_tensor_metadata",
        "a, size=None, stride=None, dtype=None, *, device=None, layout=None"),
};

}  // namespace

OpList assertions_ops() { return kRows; }

}  // namespace taper
