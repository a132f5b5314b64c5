// Reading elements by index.
#include "backends/compute/encoders.h"
#include "backends/cpu/copy.h"
#include "core/check.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "ops/geometry.h"
#include "ops/row.h"
#include "ops/selection.h"
#include "taper/ops/searching.h"

namespace taper {
namespace {

// The inputs are the table, then the indices.
struct Gather {
  static constexpr PrimitiveTraits kTraits{.name = "gather", .is_linear = true};
  cpu::IndexMap map;

  void run(Operands inputs, Operands outputs) const {
    cpu::gather(map, inputs.slice(1), inputs[0], outputs[0]);
  }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    compute::gather(commands, map, inputs.slice(1), inputs[0], outputs[0]);
  }

  static Kept kept(Places /*wanted*/) { return {.inputs = Places::from(1)}; }

  void derive(Backward& pass) const {
    const Tensor& gradient = pass.gradient();
    write_selection(pass.total(0), kept_selection(pass, map, gradient.sizes()), gradient,
                    cpu::Combine::kAdd);
  }
};

// A copy that walks some dimensions backwards.
struct Flip {
  static constexpr PrimitiveTraits kTraits{
      .name = "flip", .layout = LayoutPreference::kLikeInput, .is_linear = true};
  Dims dims;

  void run(Operands inputs, Operands outputs) const {
    const Operand& input = inputs[0];
    Dims strides = input.strides;
    int64_t last = 0;
    for (const int64_t dim : dims) {
      last += (input.size(dim) - 1) * strides[dim];
      strides[dim] = -strides[dim];
    }
    cpu::copy({input.at(last), input.dtype, input.sizes, strides}, outputs[0]);
  }

  void derive(Backward& pass) const { pass.give(0, pass.gradient().flip(dims)); }
};

Tensor read(const Tensor& table, Selection selection) {
  const Dims strides = contiguous_strides(selection.sizes);
  return read_selection(table, std::move(selection), strides);
}

}  // namespace

Tensor read_selection(const Tensor& table, Selection selection, IntArrayRef strides) {
  Tensor result = new_tensor(selection.sizes, strides, table.options());
  selection.indices.insert(selection.indices.begin(), table);
  launch(Gather{selection.map}, selection.indices, result);
  return result;
}

Tensor index(const Tensor& self, OptionalTensorList indices) {
  Selection selection = select_advanced(self, indices);
  // The dimensions that are not indexed keep their order in memory.
  Dims like = selection.map.shared_dims;
  for (int64_t& dim : like) dim = dim == cpu::IndexMap::kNone ? 0 : self.stride(dim);
  const Dims strides = dense_strides_like(selection.sizes, like);
  return read_selection(self, std::move(selection), strides);
}

Tensor index_select(const Tensor& self, int64_t dim, const Tensor& index) {
  if (self.dim() == 0) return self.unsqueeze(0).index_select(dim, index).view(IntArrayRef());
  return read(self, select_slices(self, dim, index));
}

Tensor gather(const Tensor& self, int64_t dim, const Tensor& index, bool /*sparse_grad*/) {
  const Tensor table = at_least_1d(self);
  const Tensor result = read(table, select_elements(table, dim, at_least_1d(index)));
  return index.dim() == 0 ? result.squeeze(0) : result;
}

Tensor take_along_dim(const Tensor& self, const Tensor& indices, std::optional<int64_t> dim) {
  if (!dim) return self.flatten().gather(0, indices.flatten());
  TAPER_CHECK(self.dim() == indices.dim() && self.dim() > 0,
              "expected indices with as many dimensions as ", self, ", got ", indices);
  const int64_t along = wrap_dim(*dim, self.dim());
  Dims sizes = self.sizes();
  sizes[along] = indices.size(along);
  sizes = broadcast_sizes(sizes, indices.sizes());
  const Tensor index = indices.expand(sizes);
  sizes[along] = self.size(along);
  const Tensor table = self.expand(sizes);
  Selection selection = select_elements(table, along, index);
  selection.map.wraps = true;
  return read(table, std::move(selection));
}

Tensor flip(const Tensor& self, IntArrayRef dims) {
  const Dims flipped = distinct_dims(dims, self.dim());
  if (flipped.empty() || self.numel() <= 1) return self.clone();
  if (self.is_cpu()) {
    Tensor result = empty_like(self);
    launch(Flip{flipped}, self, result);
    return result;
  }
  // The kernels of GPUs take no negative strides.
  Selection all{self.sizes(), {flipped, all_dims(self)}, {}};
  for (const int64_t dim : flipped) {
    all.map.shared_dims[dim] = cpu::IndexMap::kNone;
    const Tensor backwards = arange(self.size(dim) - 1, -1, -1, self.options().dtype(kLong));
    all.indices.push_back(select_slices(self, dim, backwards).indices[0]);
  }
  return read_selection(self, std::move(all), strides_like(self, MemoryFormat::Preserve));
}

Tensor nonzero(const Tensor& self) {
  const Tensor mask = readable(self.to(kBool).contiguous());
  const std::span flags(mask.const_data_ptr<bool>(), mask.numel());
  const int64_t count = std::ranges::count(flags, true);
  // As in PyTorch, the coordinates of one dimension lie together.
  const Tensor result = new_tensor({self.dim(), count}, TensorOptions(kLong).device(kCPU)).t();
  auto* next = write_operand(result).as<int64_t>();
  const IntArrayRef sizes = self.sizes();
  Dims position(sizes.size());
  for (const bool flag : flags) {
    if (flag && !sizes.empty()) {
      for (int64_t dim = 0; dim < std::ssize(sizes); ++dim) next[dim * count] = position[dim];
      ++next;
    }
    for (size_t dim = sizes.size(); dim-- > 0 && ++position[dim] == sizes[dim];) position[dim] = 0;
  }
  count_fallback(self.device());
  return result.to(self.device());
}

Tensor take(const Tensor& self, const Tensor& index) {
  TAPER_CHECK(index.dtype() == kLong, "expected an int64 index, got ", index);
  common_device(index, self);
  return taper::index(self.flatten(), {index}).contiguous();
}

Tensor masked_select(const Tensor& self, const Tensor& mask) {
  TAPER_CHECK(mask.dtype() == kBool, "expected a bool mask, got ", mask);
  common_device(mask, self);
  const std::vector<Tensor> both = broadcast_tensors({self, mask});
  return index(both[0].flatten(), {both[1].flatten()});
}

namespace {

Tensor unsafe_index(const Tensor& self, OptionalTensorList indices) {
  for (const std::optional<Tensor>& each : indices) {
    TAPER_CHECK(!each || !each->defined() || each->dtype() == kLong || each->dtype() == kInt,
                "expected indices of int64 or int32, got ", *each, "; index takes masks");
  }
  return index(self, indices);
}

Scalar item(const Tensor& self) { return self.item(); }

constexpr std::array kRows{
    op<Tensor(const Tensor&, OptionalTensorList), index>("aten::index.Tensor", "self, indices"),
    op<unsafe_index>("aten::_unsafe_index.Tensor", "self, indices"),
    op<index_select>("aten::index_select", "self, dim, index"),
    op<gather>("aten::gather", "self, dim, index, *, sparse_grad=False"),
    op<take>("aten::take", "self, index"),
    op<take_along_dim>("aten::take_along_dim", "self, indices, dim=None"),
    op<flip>("aten::flip", "self, dims"),
    op<nonzero>("aten::nonzero", "self"),
    op<nonzero>("aten::argwhere", "self"),
    op<nonzero_numpy>("aten::nonzero_numpy", "self"),
    op<nonzero_numpy>("aten::where", "condition"),
    op<masked_select>("aten::masked_select", "self, mask"),
    op<item>("aten::item", "self"),
    op<item>("aten::_local_scalar_dense", "self"),
};

}  // namespace

std::vector<Tensor> nonzero_numpy(const Tensor& self) {
  return at_least_1d(self).nonzero().unbind(1);
}

std::vector<Tensor> where(const Tensor& condition) { return nonzero_numpy(condition); }

OpList gathers_ops() { return selected<kRows>(); }

}  // namespace taper
