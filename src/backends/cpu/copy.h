// Copies between any strides and dtypes.
#pragma once

#include <cstdint>

#include "core/memory.h"
#include "core/operand.h"

namespace taper::cpu {

// Both have the same sizes and do not overlap. It runs on all cores, and converts as `to` does.
// With one dtype, the source may have negative strides.
void copy(const Operand& from, const Operand& to);

// A strided matrix of any dtype. Strides count elements.
struct Block {
  const void* data = nullptr;
  ScalarType dtype = kFloat;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
};

// Writes the block as rows of float32, on the calling thread. Contiguous rows, contiguous columns
// (a transpose) and the 16-bit floats, bytes and bools are all vectorized.
void load_floats(const Block& from, float* to, int64_t to_row_stride);

// Lets a kernel assume one dtype and layout. If the operand has them already, nothing is copied.
class Staged {
 public:
  enum Use : uint8_t { kRead, kWrite };

  // An absent operand stays absent.
  Staged(const Operand& original, Use use, ScalarType dtype, IntArrayRef strides);
  // Contiguous.
  Staged(const Operand& original, Use use, ScalarType dtype) : staged_(original) {
    staged_.dtype = dtype;
    if (original.present() && (original.dtype != dtype || !has_row_major_strides(original))) {
      stage(original, use, contiguous_strides(original.sizes));
    }
  }
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;
  ~Staged() = default;

  const Operand& operator*() const { return staged_; }
  const Operand* operator->() const { return &staged_; }

  // After writing: brings the elements to the original.
  void commit() const {
    if (memory_) copy(staged_, original_);
  }

 private:
  // Even along a dimension of size 1.
  static bool has_row_major_strides(const Operand& operand) {
    int64_t expected = 1;
    for (size_t i = operand.sizes.size(); i-- > 0; expected *= operand.sizes[i]) {
      if (operand.strides[i] != expected) return false;
    }
    return true;
  }

  void stage(const Operand& original, Use use, IntArrayRef strides);

  Operand original_;
  Dims strides_;
  Memory memory_;
  Operand staged_;
};

}  // namespace taper::cpu
