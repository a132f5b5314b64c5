#include "backends/cpu/convolution_output.h"

namespace taper::cpu {

ConvolutionOutput::ConvolutionOutput(const ConvolutionCall& call)
    : ConvolutionOutput(call, channels_last_strides(call.output.sizes)) {}

ConvolutionOutput::ConvolutionOutput(const ConvolutionCall& call, const Dims& strides)
    : scale_(call.scale, Staged::kRead, kFloat, {1}),
      bias_(call.bias, Staged::kRead, kFloat, {1}),
      residual_(call.residual, Staged::kRead, kFloat, strides),
      output_(call.output, Staged::kWrite, kFloat, strides),
      columns_(call.output.size(1)),
      rows_(call.output.numel() / columns_),
      epilogue_{scale_->as<float>(), bias_->as<float>(), residual_->as<float>(), columns_},
      parameters_(call.activation.parameters) {
  const ElementKernel* kernel = call.activation.kernel;
  if (kernel == nullptr) return;
  if (kernel->algebra == Algebra::kClamp) {
    epilogue_.clamps = true;
    epilogue_.low = static_cast<float>(parameters_[0]);
    epilogue_.high = static_cast<float>(parameters_[1]);
  } else {
    activation_ = kernel->float32[active_isa()];
  }
}

void ConvolutionOutput::activate(float* block, int64_t rows, int64_t columns) const {
  if (activation_ == nullptr) return;
  Tile tile{rows, columns, block, columns_};
  tile.inputs[0] = {block, columns_};
  tile.parameters = parameters_;
  activation_(tile);
}

}  // namespace taper::cpu
