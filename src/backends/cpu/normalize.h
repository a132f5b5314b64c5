// Softmax and layer norm. They compute in float32, on operands of any strides, and the output does
// not overlap an input.
#pragma once

#include <cstdint>

#include "backends/cpu/isa.h"
#include "backends/cpu/slabs.h"

namespace taper::cpu {

enum class SoftmaxKind : uint8_t {
  kPlain,
  kLog,
  kSafe,  // zeros, not NaN, where every element is -infinity
};

void softmax(SoftmaxKind kind, int64_t dim, const Operand& input, const Operand& output);

struct RowNorm {
  int64_t dims = 1;      // how many of the last dimensions make a row
  bool centered = true;  // false for RMS norm
  float epsilon = 0;
};

// The weight and the bias have the sizes of a row, or are absent.
void normalize_rows(const RowNorm& norm, const Operand& input, const Operand& weight,
                    const Operand& bias, const Operand& output);

// Along the last dimension, from the softmax's result and the gradient of that.
void softmax_gradient(SoftmaxKind kind, const Operand& result, const Operand& gradient,
                      const Operand& output);

// The weight is optional. `sums` is [parts, 2, sizes of a row]: for each of that many equal shares
// of the rows, the gradients of the weight and of the bias.
void norm_gradients(const RowNorm& norm, const Operand& input, const Operand& weight,
                    const Operand& gradient, const Operand& output, const Operand& sums);

// One contiguous row. The weight and the bias may be null.
struct NormRow {
  const float* input = nullptr;
  const float* weight = nullptr;
  const float* bias = nullptr;
  float* output = nullptr;
  int64_t length = 0;
};

// The softmax of each column goes to `output`, which has the panel's stride.
TAPER_SIMD_DECLARE(void softmax_panel(SoftmaxKind kind, const Panel<float>& panel, float* output);
                   void normalize_row(const RowNorm& norm, const NormRow& row);
                   // These write to the row's output. `sums` has two rows, which they add to.
                   void softmax_row_gradient(SoftmaxKind kind, const NormRow& row,
                                             const float* gradient);
                   void norm_row_gradients(const RowNorm& norm, const NormRow& row,
                                           const float* gradient, float* sums);)

}  // namespace taper::cpu
