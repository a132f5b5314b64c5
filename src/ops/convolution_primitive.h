// The primitive behind convolutions and matrix products, which the planner fuses and packs.
#pragma once

#include <memory>
#include <string>

#include "backends/compute/encoders.h"
#include "backends/cpu/convolution.h"
#include "core/primitive.h"

namespace taper {

// cpu::ConvolutionCall gives the contract. An op passes an input, a weight and perhaps a bias; the
// planner adds the rest.
struct Convolution {
  static constexpr PrimitiveTraits kTraits{.name = "convolution",
                                           .layout = LayoutPreference::kChannelsLast};
  enum Input : uint8_t { kInput, kWeight, kScale, kBias, kResidual };

  struct Kernels {
    void (*run)(const cpu::ConvolutionCall&) = nullptr;
    void (*encode)(compute::Commands&, const cpu::ConvolutionCall&) = nullptr;
    bool is_depthwise = false;
  };
  static constexpr Kernels kDense{cpu::convolve_dense, compute::kIfBuilt<compute::convolve_dense>,
                                  false};
  static constexpr Kernels kDepthwise{cpu::convolve_depthwise,
                                      compute::kIfBuilt<compute::convolve_depthwise>, true};

  // Chosen by the op, so that the planner keeps no kernel in a binary that lacks the op.
  Kernels kernels;
  cpu::WindowAxis vertical;
  cpu::WindowAxis horizontal;
  int64_t groups = 1;
  cpu::Activation activation;
  std::shared_ptr<const cpu::PackedWeight> packed;

  cpu::ConvolutionCall call(Operands inputs, Operands outputs) const;
  void run(Operands inputs, Operands outputs) const { kernels.run(call(inputs, outputs)); }
  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    kernels.encode(commands, call(inputs, outputs));
  }
  // In convolution_gradients.cpp.
  static Kept kept(Places wanted);
  void derive(Backward& pass) const;
  static double flops(Operands inputs, Operands outputs);
  std::string label(Operands inputs) const;
};

// Throws unless the operands of a product or convolution share a dtype that it can compute in.
void check_product_dtypes(const Tensor& left, const Tensor& right, const Tensor& bias = {});

}  // namespace taper
