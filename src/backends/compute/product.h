// Product: a convolution or a batch of matrix products, described once for every way to run it.
#pragma once

#include "backends/compute/launch.h"
#include "backends/compute/schedule.h"
#include "backends/cpu/convolution.h"

namespace taper::compute {

// The operands must outlive it.
class Product {
 public:
  enum Kind : uint8_t { kDense, kDepthwise };

  // The call's activation is one that kernels/activations.inc has.
  Product(Commands& commands, const cpu::ConvolutionCall& call, Kind kind = kDense);
  Product(Commands& commands, const Operand& left, const Operand& right, const Operand& output);

  const ProductShape& shape() const { return shape_; }

  // Throws NoKernel if the schedule is the library's, and that is absent or refuses.
  void encode(const Schedule& schedule);
  void encode_best();
  void encode_depthwise();

 private:
  void bind(int slot, const Operand& operand, int64_t column_dim);
  void describe_window(const cpu::ConvolutionCall& call, Launch::Strides& pixels);
  void set_shape(int64_t products, int64_t rows, int64_t columns, int64_t depth);
  void* bind_partials(int splits);
  void finish_partials();
  void encode_thin();
  bool try_blas();
  bool try_dnn();

  Commands& commands_;
  Launch launch_;
  ProductParameters parameters_{};
  ProductShape shape_{};
  std::array<Operand, kSlots> operands_;
  std::array<cpu::WindowAxis, 2> axes_;
  const Kernel* strips_ = nullptr;  // if set, the rows are strips of pixels
};

}  // namespace taper::compute
