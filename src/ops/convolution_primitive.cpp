#include "ops/convolution_primitive.h"

#include "core/check.h"

namespace taper {

cpu::ConvolutionCall Convolution::call(Operands inputs, Operands outputs) const {
  return {.vertical = vertical,
          .horizontal = horizontal,
          .groups = groups,
          .input = inputs[kInput],
          .weight = inputs[kWeight],
          .packed = packed.get(),
          .scale = inputs[kScale],
          .bias = inputs[kBias],
          .residual = inputs[kResidual],
          .activation = activation,
          .output = outputs[0]};
}

double Convolution::flops(Operands inputs, Operands outputs) {
  return 2 * double(outputs[0].numel()) * double(element_count(inputs[kWeight].sizes.slice(1)));
}

std::string Convolution::label(Operands inputs) const {
  const Operand& weight = inputs[kWeight];
  std::string text = "linear";
  if (weight.dim() == 4) {
    text = str(kernels.is_depthwise ? "depthwise " : "conv ", weight.size(2), "x", weight.size(3));
    if (vertical.stride > 1) text += str("/", vertical.stride);
    if (groups > 1 && !kernels.is_depthwise) text += str(" in ", groups, " groups");
  }
  if (inputs[kScale].dim() > 0) text += " + scale";
  if (inputs[kBias].dim() > 0) text += " + bias";
  if (inputs[kResidual].dim() > 0) text += " + residual";
  if (activation.kernel != nullptr) text += str(" + ", activation.kernel->name);
  return text;
}

void check_product_dtypes(const Tensor& left, const Tensor& right, const Tensor& bias) {
  TAPER_CHECK(left.scalar_type() == right.scalar_type(), "expected operands of one dtype, got ",
              left, " and ", right);
  TAPER_CHECK(!bias.defined() || bias.scalar_type() == left.scalar_type(), "expected a bias of ",
              left.scalar_type(), ", got ", bias);
  TAPER_CHECK(left.scalar_type() != kBool, "expected numbers, got ", left);
}

}  // namespace taper
