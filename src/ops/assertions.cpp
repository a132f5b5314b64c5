// The checks that torch.export leaves in a program.
#include "ops/assertions.h"

#include "backends/compute/encoders.h"
#include "core/check.h"
#include "core/primitive.h"
#include "ops/row.h"
#include "taper/ops/special.h"

namespace taper {
namespace {

// A primitive, so that a program with an assertion can still be planned. It passes its condition
// on.
struct Assertion {
  static constexpr PrimitiveTraits kTraits{.name = "assertion", .has_effects = true};
  std::string message;

  void run(Operands inputs, Operands outputs) const {
    *outputs[0].as<bool>() = *inputs[0].as<bool>();
    TAPER_CHECK(*inputs[0].as<bool>(), printable(message));
  }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    compute::check(commands, message, inputs[0], outputs[0]);
  }
};

void assert_async(const Tensor& self, std::string_view message) {
  TAPER_CHECK(self.numel() == 1, "expected one element, got ", self);
  launch(Assertion{std::string(message)}, self.to(kBool), self.new_empty({}, kBool));
}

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
    op<assert_async>("aten::_assert_async.msg", "self, assert_msg"),
    op<assert_tensor_metadata>(
        "aten::_assert_tensor_metadata",
        "a, size=None, stride=None, dtype=None, *, device=None, layout=None"),
    op("aten::_assert_async", "self",
       [](const Tensor& self) { assert_async(self, "an assertion of the model failed"); }),
    op("aten::_is_all_true", "self", [](const Tensor& self) { return self.all(); }),
    op("aten::_is_any_true", "self", [](const Tensor& self) { return self.any(); }),
    op<is_nonzero>("aten::is_nonzero", "self"),
};

}  // namespace

void assert_all(const Tensor& condition, std::string_view message) {
  assert_async(condition.all(), message);
}

bool is_nonzero(const Tensor& self) { return self.ne(0).item<bool>(); }

OpList assertions_ops() { return selected<kRows>(); }

}  // namespace taper
