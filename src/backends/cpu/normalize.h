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
                   void normalize_row(const RowNorm& norm, const NormRow& row);)

}  // namespace taper::cpu
