// Matrix products in which each group of rows or columns has its own matrix, as in a mixture of
// experts. The groups' sizes are values, so these are not planned.
#include <algorithm>

#include "core/check.h"
#include "ops/own_derivative.h"
#include "ops/row.h"
#include "ops/values.h"

namespace taper {
namespace {

struct Group {
  int64_t index;
  int64_t start;
  int64_t end;

  Tensor slice(const Tensor& tensor, int64_t dim) const { return tensor.slice(dim, start, end); }
};

// Leaves out the empty groups, whose matrices then are never read.
std::vector<Group> read_groups(const Tensor& ends, int64_t length) {
  const std::vector<int64_t> each = read_integers(ends);
  std::vector<Group> groups;
  int64_t start = 0;
  for (int64_t index = 0; index < std::ssize(each); start = each[index++]) {
    TAPER_CHECK(each[index] >= start && each[index] <= length,
                "expected offsets that rise from 0 to at most ", length, ", got ", each);
    if (each[index] > start) groups.push_back({index, start, each[index]});
  }
  return groups;
}

// `ends` cuts each operand that is not a batch: along the depth if both are cut, and otherwise
// along the dimension that the result keeps. What lies beyond the last group is 0.
Tensor multiply_groups(const Tensor& left, const Tensor& right, const Tensor& ends) {
  TAPER_CHECK(std::min(left.dim(), right.dim()) == 2 && std::max(left.dim(), right.dim()) <= 3 &&
                  left.size(-1) == right.size(-2) && left.dtype() == right.dtype(),
              "expected a matrix, and a matrix or a batch to multiply it with, got ", left, " and ",
              right);
  TAPER_CHECK(ends.dim() == 1 && (ends.dtype() == kInt || ends.dtype() == kLong),
              "expected a vector of integer offsets, got ", ends);
  if (left.dim() == right.dim()) {
    Tensor result = with_zero_gradient({left, right},
                                       left.new_zeros({ends.size(0), left.size(0), right.size(1)}));
    for (const Group& group : read_groups(ends, left.size(1)))
      result[group.index].copy_(mm(group.slice(left, 1), group.slice(right, 0)));
    return result;
  }
  if (left.dim() == 3) return multiply_groups(right.t(), left.mT(), ends).t().contiguous();
  TAPER_CHECK(ends.size(0) == right.size(0), "expected an offset for each of ", right.size(0),
              " matrices, got ", ends);
  Tensor result = with_zero_gradient({left, right}, left.new_zeros({left.size(0), right.size(2)}));
  for (const Group& group : read_groups(ends, left.size(0)))
    group.slice(result, 0).copy_(mm(group.slice(left, 0), right[group.index]));
  return result;
}

Tensor grouped_mm(const Tensor& self, const Tensor& mat2, const std::optional<Tensor>& offs,
                  const std::optional<Tensor>& bias, std::optional<ScalarType> out_dtype) {
  TAPER_CHECK(!bias, "expected no bias, as in PyTorch; add it to the result");
  TAPER_CHECK(out_dtype.value_or(self.dtype()) == self.dtype(), "expected an out_dtype of ",
              self.dtype(), ", got ", out_dtype.value_or(self.dtype()));
  return offs ? multiply_groups(self, mat2, *offs) : bmm(self, mat2);
}

constexpr std::array kRows{
    op<grouped_mm>("aten::_grouped_mm", "self, mat2, offs=None, bias=None, out_dtype=None"),
    // Hugging Face's experts are exported with this, unless their weights are bfloat16.
    op<multiply_groups>("transformers::grouped_mm_fallback", "input, weight, offs"),
};

}  // namespace

OpList grouped_products_ops() { return selected<kRows>(); }

}  // namespace taper
