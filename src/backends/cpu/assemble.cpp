#include "backends/cpu/assemble.h"

#include "backends/cpu/copy.h"
#include "backends/cpu/fill.h"

namespace taper::cpu {
namespace {

Operand block_of(const Operand& whole, int64_t offset, IntArrayRef sizes) {
  return {whole.at(offset), whole.dtype, sizes, whole.strides};
}

// The coordinate within [0, size) that one outside it takes its value from.
int64_t source_of(Padding::Mode mode, int64_t coordinate, int64_t size) {
  const bool is_before = coordinate < 0;
  if (mode == Padding::kReflect) return is_before ? -coordinate : 2 * (size - 1) - coordinate;
  if (mode == Padding::kCircular) return is_before ? coordinate + size : coordinate - size;
  return is_before ? 0 : size - 1;
}

// Writes the coordinates from `begin` up to `end` along `dim`, which lie outside `done`.
void extend(const Padding& padding, const Operand& done, int64_t dim, int64_t begin, int64_t end) {
  if (begin == end) return;
  const int64_t stride = done.stride(dim);
  Dims sizes = done.sizes;
  if (padding.mode == Padding::kConstant) {
    sizes[dim] = end - begin;
    return fill(padding.value, block_of(done, begin * stride, sizes));
  }
  sizes[dim] = 1;
  for (int64_t coordinate = begin; coordinate < end; ++coordinate) {
    const int64_t source = source_of(padding.mode, coordinate, done.size(dim));
    copy(block_of(done, source * stride, sizes), block_of(done, coordinate * stride, sizes));
  }
}

}  // namespace

void concatenate(Operands parts, int64_t dim, const Operand& output) {
  int64_t start = 0;
  for (const Operand& part : parts) {
    copy(part, block_of(output, start * output.stride(dim), part.sizes));
    start += part.size(dim);
  }
}

// The finished block grows by one dimension at a time, which takes care of the corners.
void pad(const Padding& padding, const Operand& input, const Operand& output) {
  if (input.numel() == 0) return fill(padding.value, output);
  Dims sizes = input.sizes;
  int64_t offset = 0;
  for (int64_t dim = 0; dim < input.dim(); ++dim) {
    offset += padding.before[dim] * output.stride(dim);
  }
  copy(input, block_of(output, offset, sizes));
  for (int64_t dim = input.dim(); dim-- > 0;) {
    const Operand done = block_of(output, offset, sizes);
    const int64_t before = padding.before[dim];
    extend(padding, done, dim, -before, 0);
    extend(padding, done, dim, sizes[dim], output.size(dim) - before);
    offset -= before * output.stride(dim);
    sizes[dim] = output.size(dim);
  }
}

}  // namespace taper::cpu
