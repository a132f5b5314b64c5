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
  Staged(const Operand& original, Use use, ScalarType dtype);
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;
  ~Staged() = default;

  const Operand& operator*() const { return staged_; }
  const Operand* operator->() const { return &staged_; }

  // After writing: brings the elements to the original.
  void commit() const;

 private:
  void stage(Use use);

  Operand original_;
  Dims strides_;
  Memory memory_;
  Operand staged_;
};

}  // namespace taper::cpu
