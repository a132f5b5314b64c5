// What the dense and depthwise kernels share: a float32, channels-last output, and its epilogue.
#pragma once

#include "backends/cpu/convolution.h"
#include "backends/cpu/copy.h"

namespace taper::cpu {

// A row is one pixel, counted over the whole batch, and a column is one channel.
class ConvolutionOutput {
 public:
  explicit ConvolutionOutput(const ConvolutionCall& call);

  int64_t rows() const { return rows_; }
  int64_t columns() const { return columns_; }
  float* at(int64_t row, int64_t column) const {
    return output_->as<float>() + row * columns_ + column;
  }
  const Epilogue& epilogue() const { return epilogue_; }

  // Applies an activation that the epilogue could not, to a block that was just written.
  void activate(float* block, int64_t rows, int64_t columns) const;

  void commit() const { output_.commit(); }

 private:
  ConvolutionOutput(const ConvolutionCall& call, const Dims& strides);

  Staged scale_;
  Staged bias_;
  Staged residual_;
  Staged output_;
  int64_t columns_;
  int64_t rows_;
  Epilogue epilogue_;
  TileFunction activation_ = nullptr;
  std::array<double, 2> parameters_;
};

}  // namespace taper::cpu
