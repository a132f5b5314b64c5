// Softmax, and its logarithm.
#include <limits>

#include "backends/compute/encoders.h"
#include "backends/cpu/normalize.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "ops/expression.h"
#include "ops/geometry.h"
#include "ops/reductions.h"
#include "ops/row.h"

namespace taper {
namespace {

using cpu::SoftmaxKind;
using OptionalDtype = std::optional<ScalarType>;

// Its inputs are the softmax's result and the gradient of that.
struct SoftmaxGradient {
  static constexpr PrimitiveTraits kTraits{.name = "softmax gradient"};
  SoftmaxKind kind;

  void run(Operands inputs, Operands outputs) const {
    cpu::softmax_gradient(kind, inputs[0], inputs[1], outputs[0]);
  }
};

struct Softmax {
  static constexpr PrimitiveTraits kTraits{.name = "softmax",
                                           .layout = LayoutPreference::kLikeInput};
  SoftmaxKind kind;
  int64_t dim;

  void run(Operands inputs, Operands outputs) const {
    cpu::softmax(kind, dim, inputs[0], outputs[0]);
  }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    compute::softmax(commands, kind, dim, inputs[0], outputs[0]);
  }

  static Kept kept(Places /*wanted*/) { return {.outputs = {0}}; }

  void derive(Backward& pass) const {
    const Tensor& gradient = pass.gradient();
    const Tensor output = pass.output(0);
    if (dim + 1 == output.dim() && suits_gradient_kernel(gradient)) {
      Tensor result = new_tensor(output.sizes(), output.options());
      launch(SoftmaxGradient{kind}, {output, gradient}, result);
      return pass.give(0, std::move(result));
    }
    if (kind == SoftmaxKind::kLog) {
      const auto slope = [](Value g, Value y, Value sum) {
        return g - apply(cpu::kernels::kExp, {y}) * sum;
      };
      return pass.give(0, fused(slope, gradient, output, gradient.sum(dim, true)));
    }
    const auto slope = [](Value g, Value y, Value sum) { return y * (g - sum); };
    pass.give(0, fused(slope, gradient, output, (gradient * output).sum(dim, true)));
  }

  // The same in plain ops, for what the kernel does not take.
  Tensor decomposed(const Tensor& input) const {
    const Tensor peak = input.amax(dim, true);
    const Tensor shifted = input - peak;
    const Tensor powers = shifted.exp();
    const Tensor total = powers.sum(dim, true);
    const Tensor result = kind == SoftmaxKind::kLog ? shifted - total.log() : powers / total;
    if (kind != SoftmaxKind::kSafe) return result.contiguous();
    return result.masked_fill(peak == -std::numeric_limits<double>::infinity(), 0).contiguous();
  }
};

Tensor softmax_of(SoftmaxKind kind, const Tensor& input, int64_t dim, OptionalDtype dtype) {
  if (dtype && *dtype != input.scalar_type()) return softmax_of(kind, input.to(*dtype), dim, {});
  if (input.dim() == 0) return softmax_of(kind, input.unsqueeze(0), dim, {}).squeeze(0);
  expect_floating(input);
  const Softmax primitive{kind, wrap_dim(dim, input.dim())};
  if (input.scalar_type() == kDouble && input.numel() > 0) {
    // The view gives a dimension of size 1 its usual stride.
    return as_one_step(primitive, input, [&] { return primitive.decomposed(input); })
        .view(input.sizes());
  }
  Tensor output = new_tensor(input.sizes(), input.options());
  launch(primitive, input, output);
  return output;
}

template <SoftmaxKind Kind>
Tensor core_softmax(const Tensor& self, int64_t dim, bool half_to_float) {
  return softmax_of(Kind, self, dim, half_to_float ? kFloat : self.scalar_type());
}

constexpr std::array kRows{
    op<softmax>("aten::special_softmax", "self, dim, dtype=None"),
    op<log_softmax>("aten::special_log_softmax", "self, dim, *, dtype=None"),
    op<softmax>("aten::softmax.int", "self, dim, dtype=None"),
    op<log_softmax>("aten::log_softmax.int", "self, dim, dtype=None"),
    op<_safe_softmax>("aten::_safe_softmax", "self, dim, dtype=None"),
    op<core_softmax<SoftmaxKind::kPlain>>("aten::_softmax", "self, dim, half_to_float"),
    op<core_softmax<SoftmaxKind::kLog>>("aten::_log_softmax", "self, dim, half_to_float"),
};

}  // namespace

Tensor softmax(const Tensor& self, int64_t dim, OptionalDtype dtype) {
  return softmax_of(SoftmaxKind::kPlain, self, dim, dtype);
}

Tensor log_softmax(const Tensor& self, int64_t dim, OptionalDtype dtype) {
  return softmax_of(SoftmaxKind::kLog, self, dim, dtype);
}

Tensor _safe_softmax(const Tensor& self, int64_t dim, OptionalDtype dtype) {
  return softmax_of(SoftmaxKind::kSafe, self, dim, dtype);
}

OpList softmax_ops() { return selected<kRows>(); }

}  // namespace taper
