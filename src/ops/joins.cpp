// Joining tensors.
#include "taper/ops/joins.h"

#include <algorithm>

#include "backends/compute/encoders.h"
#include "backends/cpu/assemble.h"
#include "core/check.h"
#include "core/primitive.h"
#include "ops/geometry.h"
#include "ops/own_derivative.h"
#include "ops/row.h"
#include "taper/ops/padding.h"

namespace taper {
namespace {

struct Concatenate {
  static constexpr PrimitiveTraits kTraits{
      .name = "cat", .layout = LayoutPreference::kLikeInput, .is_linear = true};
  int64_t dim;

  void run(Operands inputs, Operands outputs) const { cpu::concatenate(inputs, dim, outputs[0]); }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    compute::concatenate(commands, inputs, dim, outputs[0]);
  }

  void derive(Backward& pass) const {
    int64_t start = 0;
    for (size_t i = 0; i < pass.input_count(); ++i) {
      const int64_t size = pass.input_shape(i).sizes[dim];
      pass.give_if_wanted(i, [&] { return pass.gradient().narrow(dim, start, size); });
      start += size;
    }
  }
};

void check_not_empty(TensorList tensors) {
  TAPER_CHECK(!tensors.empty(), "expected at least one tensor, got none");
}

// PyTorch lets a tensor of shape [0] join any others.
bool is_placeholder(const Tensor& tensor) { return tensor.dim() == 1 && tensor.size(0) == 0; }

Dims joined_sizes(TensorList parts, int64_t dim) {
  Dims sizes = parts[0].sizes();
  int64_t total = 0;
  for (const Tensor& part : parts) {
    if (part.dim() == parts[0].dim()) sizes[dim] = part.size(dim);
    TAPER_CHECK(part.sizes().equals(sizes), "expected shapes that differ only in dimension ", dim,
                ", got ", parts[0].sizes(), " and ", part.sizes());
    TAPER_CHECK(!__builtin_add_overflow(total, sizes[dim], &total), "the result is too large");
  }
  sizes[dim] = total;
  return sizes;
}

Tensor as_rows(const Tensor& part) {
  return part.dim() > 1 ? part : at_least_1d(part).unsqueeze(0);
}

template <class Function>
std::vector<Tensor> transformed(TensorList tensors, const Function& function) {
  std::vector<Tensor> results(tensors.size());
  std::ranges::transform(tensors, results.begin(), function);
  return results;
}

}  // namespace

Tensor cat(TensorList tensors, int64_t dim) {
  check_not_empty(tensors);
  ScalarType dtype = tensors[0].dtype();
  MemoryFormat format = suggested_format(tensors[0]);
  std::vector<Tensor> parts;
  parts.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    TAPER_CHECK(tensor.dim() > 0, "expected tensors with at least one dimension, got ", tensor);
    dtype = promoteTypes(dtype, tensor.dtype());
    if (suggested_format(tensor) != format) format = MemoryFormat::Contiguous;
    if (!is_placeholder(tensor)) parts.push_back(tensor);
  }
  const TensorOptions options = tensors[0].options().dtype(dtype);
  if (parts.empty()) return with_zero_gradient(tensors, empty({0}, options));
  dim = wrap_dim(dim, parts[0].dim());
  Tensor result = empty(joined_sizes(parts, dim), options, format);
  std::erase_if(parts, [](const Tensor& part) { return part.numel() == 0; });
  if (parts.size() < tensors.size()) result = with_zero_gradient(tensors, result);
  if (result.is_complex()) {
    for (Tensor& part : parts) part = part.to(dtype);
  }
  launch(Concatenate{dim}, parts, result);
  return result;
}

Tensor concat(TensorList tensors, int64_t dim) { return cat(tensors, dim); }
Tensor concatenate(TensorList tensors, int64_t dim) { return cat(tensors, dim); }

Tensor stack(TensorList tensors, int64_t dim) {
  check_not_empty(tensors);
  const Tensor& first = tensors[0];
  dim = wrap_dim(dim, first.dim() + 1);
  for (const Tensor& tensor : tensors) {
    TAPER_CHECK(tensor.sizes() == first.sizes(), "expected tensors of one shape, got ",
                first.sizes(), " and ", tensor.sizes());
  }
  if (dim == first.dim()) {
    return cat(transformed(tensors, [&](const Tensor& part) { return part.unsqueeze(dim); }), dim);
  }
  return cat(tensors, dim).unflatten(dim, {std::ssize(tensors), first.size(dim)});
}

Tensor hstack(TensorList tensors) {
  check_not_empty(tensors);
  return cat(transformed(tensors, at_least_1d), tensors[0].dim() > 1 ? 1 : 0);
}

Tensor vstack(TensorList tensors) { return cat(transformed(tensors, as_rows)); }

Tensor diff(const Tensor& self, int64_t n, int64_t dim, const std::optional<Tensor>& prepend,
            const std::optional<Tensor>& append) {
  TAPER_CHECK(self.dim() > 0, "expected at least one dimension, got ", self);
  TAPER_CHECK(n >= 0, "expected an order that is not negative, got ", n);
  if (n == 0) return self.clone();
  std::vector<Tensor> parts{self};
  if (prepend) parts.insert(parts.begin(), *prepend);
  if (append) parts.push_back(*append);
  Tensor result = parts.size() > 1 ? cat(parts, dim) : self;
  if (result.numel() == 0 || n >= result.size(dim)) return result.slice(dim, n).clone();
  for (int64_t order = 0; order < n; ++order) {
    const Tensor later = result.slice(dim, 1);
    const Tensor earlier = result.slice(dim, 0, -1);
    result = result.dtype() == kBool ? later.ne(earlier) : later.sub(earlier);
  }
  return result;
}

namespace {

constexpr std::array kRows{
    op<cat>("aten::cat", "tensors, dim=0"),
    op<concat>("aten::concat", "tensors, dim=0"),
    op<concatenate>("aten::concatenate", "tensors, dim=0"),
    op<stack>("aten::stack", "tensors, dim=0"),
    op<hstack>("aten::hstack", "tensors"),
    op<vstack>("aten::vstack", "tensors"),
    op<diff>("aten::diff", "self, n=1, dim=-1, prepend=None, append=None"),
    op<vstack>("aten::row_stack", "tensors"),
    op<dstack>("aten::dstack", "tensors"),
    op<column_stack>("aten::column_stack", "tensors"),
    op<block_diag>("aten::block_diag", "tensors"),
};

}  // namespace

Tensor dstack(TensorList tensors) {
  const auto with_depth = [](const Tensor& part) {
    return part.dim() > 2 ? part : as_rows(part).unsqueeze(2);
  };
  return cat(transformed(tensors, with_depth), 2);
}

Tensor column_stack(TensorList tensors) {
  const auto as_columns = [](const Tensor& part) {
    return part.dim() > 1 ? part : as_rows(part).t();
  };
  return cat(transformed(tensors, as_columns), 1);
}

Tensor block_diag(TensorList tensors) {
  if (tensors.empty()) return empty({1, 0});
  std::vector<Tensor> blocks = transformed(tensors, as_rows);
  int64_t before = 0;
  int64_t after = 0;
  for (const Tensor& block : blocks) {
    TAPER_CHECK(block.dim() == 2, "expected at most 2 dimensions, got ", block);
    TAPER_CHECK(!__builtin_add_overflow(after, block.size(1), &after), "the result is too large");
  }
  for (Tensor& block : blocks) {
    const int64_t width = block.size(1);
    after -= width;
    block = constant_pad_nd(block, {before, after});
    before += width;
  }
  return cat(blocks);
}

OpList joins_ops() { return selected<kRows>(); }

}  // namespace taper
