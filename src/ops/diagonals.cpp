// Reading, making and replacing diagonals.
#include "taper/ops/diagonals.h"

#include <algorithm>

#include "core/check.h"
#include "core/shape.h"
#include "ops/row.h"

namespace taper {

Tensor diag_embed(const Tensor& self, int64_t offset, int64_t dim1, int64_t dim2) {
  constexpr int64_t kFarthest = int64_t{1} << 32;
  TAPER_CHECK(offset > -kFarthest && offset < kFarthest, "the offset ", offset,
              " makes the matrix too large");
  const int64_t side = self.size(-1) + std::abs(offset);
  const int64_t first = wrap_dim(dim1, self.dim() + 1);
  const int64_t second = wrap_dim(dim2, self.dim() + 1);
  TAPER_CHECK(first != second, "expected two different dimensions, got ", dim1, " and ", dim2);
  Dims sizes = self.sizes();
  sizes.pop_back();
  sizes.insert_at(std::min(first, second), side);
  sizes.insert_at(std::max(first, second), side);
  Tensor result = self.new_zeros(sizes);
  result.diagonal(offset, first, second).copy_(self);
  return result;
}

Tensor diag(const Tensor& self, int64_t diagonal) {
  TAPER_CHECK(self.dim() == 1 || self.dim() == 2, "expected a vector or a matrix, got ", self);
  return self.dim() == 1 ? diag_embed(self, diagonal) : self.diagonal(diagonal).clone();
}

Tensor diagonal_scatter(const Tensor& self, const Tensor& src, int64_t offset, int64_t dim1,
                        int64_t dim2) {
  Tensor result = self.clone();
  const Tensor part = result.diagonal(offset, dim1, dim2);
  TAPER_CHECK(src.sizes() == part.sizes(), "expected a source of shape ", part.sizes(), ", got ",
              src);
  part.copy_(src);
  return result;
}

Tensor trace(const Tensor& self) {
  TAPER_CHECK(self.dim() == 2, "expected a matrix, got ", self);
  return self.diagonal().sum();
}

namespace {

// With `wrap`, the diagonal of a tall matrix starts again one row after each end.
Tensor fill_diagonal(const Tensor& self, const Scalar& fill_value, bool wrap) {
  TAPER_CHECK(self.dim() == 2 ||
                  (self.dim() > 2 && std::ranges::count(self.sizes(), self.size(0)) == self.dim()),
              "expected a matrix, or more dimensions of one size, got ", self);
  Tensor line = self;
  while (line.dim() > 1) line = line.diagonal();
  line.fill_(fill_value);
  const int64_t period = self.size(1) + 1;
  for (int64_t row = period; wrap && period > 1 && row < self.size(0); row += period)
    self.diagonal(-row).fill_(fill_value);
  return self;
}

constexpr std::array kRows{
    op<diag>("aten::diag", "self, diagonal=0"),
    op<diag_embed>("aten::diag_embed", "self, offset=0, dim1=-2, dim2=-1"),
    op<diagonal_scatter>("aten::diagonal_scatter", "self, src, offset=0, dim1=0, dim2=1"),
    op<trace>("aten::trace", "self"),
    op<fill_diagonal>("aten::fill_diagonal_", "self!, fill_value, wrap=False"),
    op<diagflat>("aten::diagflat", "self, offset=0"),
};

}  // namespace

Tensor diagflat(const Tensor& self, int64_t offset) { return diag_embed(self.flatten(), offset); }

Tensor& fill_diagonal_(Tensor& self, const Scalar& fill_value, bool wrap) {
  fill_diagonal(self, fill_value, wrap);
  return self;
}

OpList diagonals_ops() { return selected<kRows>(); }

}  // namespace taper
