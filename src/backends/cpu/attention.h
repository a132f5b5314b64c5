// Scaled dot-product attention, without the matrix of all scores.
#pragma once

#include <cstdint>

#include "backends/cpu/isa.h"
#include "core/operand.h"

namespace taper::cpu {

// All operands have the same leading (batch and head) sizes, any strides, and no empty dimension.
// They are float32 or 16-bit floats. A query that may see no key gives zeros.
struct AttentionCall {
  Operand query;   // [..., queries, depth]
  Operand key;     // [..., keys, depth]
  Operand value;   // [..., keys, width]
  Operand mask;    // optional, [..., queries, keys]: true where a key is seen, or a float to add
  Operand output;  // [..., queries, width]
  float scale = 1;
  bool is_causal = false;
};

void attend(const AttentionCall& call);

// Rows of scores to be scaled, masked and turned into probabilities, in place. Each row has room
// for `keys` rounded up to whole vectors. At most one of the masks is set.
struct ScoreRows {
  float* scores = nullptr;
  int64_t rows = 0;
  int64_t keys = 0;
  int64_t row_stride = 0;
  float scale = 1;
  const bool* seen = nullptr;
  const float* added = nullptr;
  int64_t mask_row_stride = 0;
  // Row r sees at most its first `visible + r` keys.
  int64_t visible = 0;
};

// Keys or values where they lie, with contiguous rows.
struct FloatRows {
  const float* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t stride = 0;
};

TAPER_SIMD_DECLARE(void normalize_scores(const ScoreRows& rows);
                   void score_keys(const float* query, const FloatRows& keys, float* scores);
                   void weigh_values(const float* weights, const FloatRows& values, float* output);)

}  // namespace taper::cpu
