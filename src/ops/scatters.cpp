// Writing elements by index.
#include "taper/ops/scatters.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/compute/encoders.h"
#include "core/check.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "ops/assertions.h"
#include "ops/geometry.h"
#include "ops/own_derivative.h"
#include "ops/row.h"
#include "ops/selection.h"

namespace taper {
namespace {

using cpu::Combine;

// The elements of a table, and the values that are combined with them. Each pair is the slopes of
// the result by those two.
struct Meeting {
  const Selection& selection;
  Tensor table;
  Tensor values;

  Tensor read(const Tensor& totals) const {
    return read_selection(totals, selection, contiguous_strides(selection.sizes));
  }

  template <class Function>
  Tensor total_of(const Function& term, Combine combine) const {
    Tensor totals = term(table).clone();
    write_selection(totals, selection, term(values), combine);
    return totals;
  }

  // Equal extremes share the gradient.
  std::pair<Tensor, Tensor> shares_of(Combine extreme) const {
    const Tensor best = total_of(as_constant, extreme);
    const Tensor table_wins = (table == best).to(table.dtype());
    const Tensor value_wins = (values == read(best)).to(table.dtype());
    const Tensor counts = table_wins.clone();
    write_selection(counts, selection, value_wins, Combine::kAdd);
    return {table_wins / counts, value_wins / read(counts)};
  }

  // Zeros are kept apart, so that nothing divides by one. A lone other zero stays a factor, for the
  // sake of the second derivative.
  std::pair<Tensor, Tensor> other_factors() const {
    const auto unless_zero = [](const Tensor& x) { return x.masked_fill(x == 0, 1); };
    const auto if_zero = [](const Tensor& x) { return x.masked_fill(x != 0, 0); };
    const auto is_zero = [](const Tensor& x) { return (x == 0).to(x.dtype()); };
    const Tensor product = total_of(unless_zero, Combine::kMultiply);
    const Tensor zeros = total_of(if_zero, Combine::kAdd);
    const Tensor count = total_of(is_zero, Combine::kAdd);
    const auto without = [&](const Tensor& x, const auto& seen) {
      const Tensor other_zeros = seen(count) - is_zero(x);
      return seen(product) / unless_zero(x) *
             where(other_zeros == 1, seen(zeros) - if_zero(x), other_zeros == 0);
    };
    return {without(table, std::identity()),
            without(values, [&](const Tensor& totals) { return read(totals); })};
  }
};

// The inputs are the values, then the indices.
struct Scatter {
  static constexpr PrimitiveTraits kTraits{
      .name = "scatter", .updates_outputs = true, .is_linear = true};
  cpu::IndexMap map;
  Combine combine;

  void run(Operands inputs, Operands outputs) const {
    cpu::scatter(map, inputs.slice(1), outputs[0], inputs[0], combine);
  }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    compute::scatter(commands, map, inputs.slice(1), outputs[0], inputs[0], combine);
  }

  bool is_linear() const { return combine == Combine::kReplace || combine == Combine::kAdd; }

  Kept kept(Places /*wanted*/) const {
    if (!is_linear()) return {.inputs = Places::from(0)};
    Kept result;
    for (size_t i = 0; i < map.indexed_dims.size(); ++i) result.inputs.add(1 + i);
    return result;
  }

  void derive(Backward& pass) const {
    Tensor gradient = pass.gradient();
    const Selection selection = kept_selection(pass, map, pass.input_shape(0).sizes);
    const size_t table = pass.input_count() - 1;
    if (!is_linear()) {
      const Meeting meeting{selection, pass.input(table), pass.input(0)};
      const auto [of_table, of_values] =
          combine == Combine::kMultiply ? meeting.other_factors() : meeting.shares_of(combine);
      pass.give_if_wanted(0, [&] { return meeting.read(gradient) * of_values; });
      return pass.give_if_wanted(table, [&] { return gradient * of_table; });
    }
    pass.give_if_wanted(0, [&] {
      return read_selection(gradient, selection, contiguous_strides(selection.sizes));
    });
    if (!pass.wants(table)) return;
    if (combine == Combine::kReplace) {
      gradient = gradient.clone();
      write_selection(gradient, selection, gradient.new_zeros({}), combine);
    }
    pass.give(table, gradient);
  }
};

void check_values(const Tensor& table, const Tensor& values) {
  TAPER_CHECK(values.dtype() == table.dtype(), "expected values of ", table.dtype(), ", got ",
              values);
}

void write_slices(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                  Combine combine) {
  const Tensor table = at_least_1d(self);
  Selection selection = select_slices(table, dim, index);
  TAPER_CHECK(at_least_1d(source).sizes().equals(selection.sizes), "expected a source of shape ",
              selection.sizes, ", got ", source);
  write_selection(table, std::move(selection), source, combine);
}

void write_elements(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
                    Combine combine) {
  const Tensor table = at_least_1d(self);
  Selection selection = select_elements(table, dim, at_least_1d(index));
  if (index.numel() == 0) return;
  const Tensor values = at_least_1d(src);
  TAPER_CHECK(std::ranges::equal(selection.sizes, values.sizes(), std::less_equal()),
              "expected a source at least as large as the index ", index.sizes(), ", got ", src);
  const Tensor used =
      view_of(values, [&](Geometry& geometry) { geometry.sizes = selection.sizes; });
  write_selection(table, std::move(selection), used, combine);
}

// If the only index is a mask, gives it in a shape that broadcasts to `self`.
std::optional<Tensor> lone_mask(const Tensor& self, OptionalTensorList indices) {
  std::optional<Tensor> mask;
  int64_t dim = 0;
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    const Tensor index = indices[i].value_or(Tensor());
    if (!index.defined()) continue;
    if (mask || index.dtype() != kBool) return std::nullopt;
    mask = index;
    dim = i;
  }
  if (!mask) return std::nullopt;
  check_mask(self, dim, *mask);
  Dims sizes = mask->sizes();
  sizes.resize(self.dim() - dim, 1);
  return index_for(self, *mask).view(sizes);
}

Tensor contiguous_copy(const Tensor& self) { return self.clone(MemoryFormat::Contiguous); }

Combine combine_named(std::string_view reduce) {
  if (reduce == "sum" || reduce == "mean") return Combine::kAdd;
  if (reduce == "prod") return Combine::kMultiply;
  if (reduce == "amax" || reduce == "max") return Combine::kMax;
  TAPER_CHECK(reduce == "amin" || reduce == "min",
              "expected the reduction 'sum', 'prod', 'mean', 'amax' or 'amin', got '", reduce, "'");
  return Combine::kMin;
}

Tensor reduce_by_index(decltype(write_slices)* write_to, const Tensor& self, int64_t dim,
                       const Tensor& index, const Tensor& source, std::string_view reduce,
                       bool include_self) {
  const Combine combine = combine_named(reduce);
  TAPER_CHECK(self.is_floating_point() || isIntegralType(self.dtype(), reduce != "mean"),
              "cannot take the ", reduce, " of ", self);
  Tensor result = contiguous_copy(self);
  const auto constant = [&](const Scalar& value, ScalarType dtype) {
    return self.new_full({}, value, dtype).expand_as(source);
  };
  if (!include_self) {
    // An extreme may start from any of its values, but that one would then get a second share of
    // the gradient.
    Tensor start = source;
    if (combine == Combine::kAdd || combine == Combine::kMultiply) {
      start = constant(combine == Combine::kAdd ? 0 : 1, self.dtype());
    } else if (self.is_floating_point()) {
      start = constant(combine == Combine::kMax ? -HUGE_VAL : HUGE_VAL, self.dtype());
    }
    write_to(result, dim, index, start, Combine::kReplace);
  }
  write_to(result, dim, index, source, combine);
  if (reduce != "mean") return result;
  const Tensor counts = self.new_full(self.sizes(), include_self ? 1 : 0, kLong);
  write_to(counts, dim, index, constant(1, kLong), Combine::kAdd);
  return self.is_floating_point() ? result.div_(counts.clamp_min(1))
                                  : result.floor_divide_(counts.clamp_min(1));
}

int64_t count_classes(const Tensor& labels) {
  TAPER_CHECK(labels.numel() > 0, "cannot count the classes of ", labels, "; pass num_classes");
  const Tensor dense = readable(labels.contiguous());
  const int64_t most = std::ranges::max(std::span(dense.const_data_ptr<int64_t>(), dense.numel()));
  TAPER_CHECK(most >= 0 && most < std::numeric_limits<int64_t>::max(), "the class ", most,
              " is out of range");
  return most + 1;
}

}  // namespace

void write_selection(const Tensor& table, Selection selection, const Tensor& values,
                     Combine combine) {
  check_values(table, values);
  TAPER_CHECK(!table.is_complex() || combine == Combine::kReplace || combine == Combine::kAdd,
              "expected real numbers for a reduction other than a sum, got ", table);
  check_writable(table);
  Tensor source = may_overlap(table, values) ? values.clone() : values;
  if (goes_with_any_device(source)) source = source.to(table.device());
  selection.indices.insert(selection.indices.begin(), source.expand(selection.sizes));
  launch(Scatter{selection.map, combine}, selection.indices, table);
}

Tensor& index_put_(Tensor& self, OptionalTensorList indices, const Tensor& values,
                   bool accumulate) {
  // This needs no count of the mask's elements, so it can be planned.
  const std::optional<Tensor> mask = lone_mask(self, indices);
  if (mask && values.numel() == 1 && !accumulate) {
    const Tensor value = values.view(IntArrayRef());
    return self.masked_fill_(*mask, may_overlap(self, value) ? value.clone() : value);
  }
  write_selection(self, select_advanced(self, indices), values,
                  accumulate ? Combine::kAdd : Combine::kReplace);
  return self;
}

Tensor& index_copy_(Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  write_slices(self, dim, index, source, Combine::kReplace);
  return self;
}

Tensor& index_add_(Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                   const Scalar& alpha) {
  check_values(self, source);
  const Tensor scaled =
      alpha.toDouble() == 1 ? source : source.mul(source.new_full(IntArrayRef(), alpha));
  write_slices(self, dim, index, scaled, Combine::kAdd);
  return self;
}

Tensor& scatter_(Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  write_elements(self, dim, index, src, Combine::kReplace);
  return self;
}

Tensor& scatter_(Tensor& self, int64_t dim, const Tensor& index, const Scalar& value) {
  return self.scatter_(dim, index, self.new_full(IntArrayRef(), value).expand_as(index));
}

Tensor& scatter_add_(Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  write_elements(self, dim, index, src, Combine::kAdd);
  return self;
}

Tensor index_put(const Tensor& self, OptionalTensorList indices, const Tensor& values,
                 bool accumulate) {
  return self.clone().index_put_(indices, values, accumulate);
}

Tensor index_copy(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  return contiguous_copy(self).index_copy_(dim, index, source);
}

Tensor index_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                 const Scalar& alpha) {
  return contiguous_copy(self).index_add_(dim, index, source, alpha);
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  return contiguous_copy(self).scatter_(dim, index, src);
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value) {
  return contiguous_copy(self).scatter_(dim, index, value);
}

Tensor scatter_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  return contiguous_copy(self).scatter_add_(dim, index, src);
}

Tensor scatter_reduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
                      std::string_view reduce, bool include_self) {
  return reduce_by_index(write_elements, self, dim, index, src, reduce, include_self);
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
               std::string_view reduce) {
  TAPER_CHECK(reduce == "add" || reduce == "multiply",
              "expected the reduction 'add' or 'multiply', got '", reduce, "'");
  return scatter_reduce(self, dim, index, src, reduce == "add" ? "sum" : "prod");
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value,
               std::string_view reduce) {
  return scatter(self, dim, index, self.new_full(IntArrayRef(), value).expand_as(index), reduce);
}

Tensor index_reduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                    std::string_view reduce, bool include_self) {
  TAPER_CHECK(reduce != "sum",
              "expected the reduction 'prod', 'mean', 'amax' or 'amin'; for 'sum', use index_add");
  return reduce_by_index(write_slices, self, dim, index, source, reduce, include_self);
}

Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& value) {
  TAPER_CHECK(value.dim() == 0, "expected a 0-d value, got ", value);
  if (Tracker::of(value) != nullptr) {
    // An index that comes twice must not count twice in the value's gradient.
    const Tensor is_filled = index_fill(zeros_like(self, kBool), dim, index, true);
    return where(is_filled, value.to(self.dtype()), self);
  }
  Tensor result = self.clone();
  const Tensor table = at_least_1d(result);
  Selection selection = select_slices(table, dim, index);
  selection.map.wraps = true;
  write_selection(table, std::move(selection), value.to(self.dtype()), Combine::kReplace);
  return result;
}

Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value) {
  return index_fill(self, dim, index, self.new_full(IntArrayRef(), value));
}

// It reads the source by a running count of the mask, so it can be planned.
Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source) {
  TAPER_CHECK(mask.dtype() == kBool, "expected a bool mask, got ", mask);
  check_values(self, source);
  const std::vector<Tensor> both = broadcast_tensors({self, mask});
  const Tensor counts = both[1].flatten().cumsum(0);
  assert_all(counts <= source.numel(), str("expected a mask that chooses at most the ",
                                           source.numel(), " elements of the source"));
  if (source.numel() == 0) return contiguous_copy(both[0]);
  const Tensor values = source.flatten().index_select(0, (counts - 1).clamp_min(0));
  return where(mask, values.view_as(both[0]), self).contiguous();
}

Tensor one_hot(const Tensor& self, int64_t num_classes) {
  TAPER_CHECK(self.dtype() == kLong, "expected int64 classes, got ", self);
  Dims sizes = self.sizes();
  sizes.push_back(num_classes == -1 ? count_classes(self) : num_classes);
  return self.new_zeros(sizes).scatter_(-1, self.unsqueeze(-1), 1);
}

namespace {

template <class Values, class... Reduce>
using Scattered = Tensor(const Tensor&, int64_t, const Tensor&, const Values&, Reduce...);
template <class Values>
using ScatterInPlace = Tensor&(Tensor&, int64_t, const Tensor&, const Values&);

constexpr std::array kRows{
    op<index_put>("aten::index_put", "self, indices, values, accumulate=False"),
    op<index_put_>("aten::index_put_", "self!, indices, values, accumulate=False"),
    op<index_copy>("aten::index_copy", "self, dim, index, source"),
    op<index_copy_>("aten::index_copy_", "self!, dim, index, source"),
    op<index_add>("aten::index_add", "self, dim, index, source, *, alpha=1"),
    op<index_add_>("aten::index_add_", "self!, dim, index, source, *, alpha=1"),
    op<Scattered<Tensor>, scatter>("aten::scatter.src", "self, dim, index, src"),
    op<Scattered<Scalar>, scatter>("aten::scatter.value", "self, dim, index, value"),
    op<ScatterInPlace<Tensor>, scatter_>("aten::scatter_.src", "self!, dim, index, src"),
    op<ScatterInPlace<Scalar>, scatter_>("aten::scatter_.value", "self!, dim, index, value"),
    op<scatter_add>("aten::scatter_add", "self, dim, index, src"),
    op<scatter_add_>("aten::scatter_add_", "self!, dim, index, src"),
    op<scatter_reduce>("aten::scatter_reduce.two",
                       "self, dim, index, src, reduce, *, include_self=True"),
    op<Scattered<Tensor, std::string_view>, scatter>("aten::scatter.reduce",
                                                     "self, dim, index, src, *, reduce"),
    op<Scattered<Scalar, std::string_view>, scatter>("aten::scatter.value_reduce",
                                                     "self, dim, index, value, *, reduce"),
    op<index_reduce>("aten::index_reduce",
                     "self, dim, index, source, reduce, *, include_self=True"),
    op<Scattered<Tensor>, index_fill>("aten::index_fill.int_Tensor", "self, dim, index, value"),
    op<Scattered<Scalar>, index_fill>("aten::index_fill.int_Scalar", "self, dim, index, value"),
    op<masked_scatter>("aten::masked_scatter", "self, mask, source"),
    op<index_put>("aten::_unsafe_index_put", "self, indices, values, accumulate=False"),
    op("aten::_index_put_impl_", "self!, indices, values, accumulate=False, unsafe=False",
       [](Tensor& self, OptionalTensorList indices, const Tensor& values, bool accumulate,
          bool /*unsafe*/) { return index_put_(self, indices, values, accumulate); }),
    op<one_hot>("aten::one_hot", "self, num_classes=-1"),
    op<put>("aten::put", "self, index, source, accumulate=False"),
    op("aten::put_", "self!, index, source, accumulate=False",
       [](const Tensor& self, const Tensor& index, const Tensor& source, bool accumulate) {
         return self.copy_(put(self, index, source, accumulate));
       }),
};

}  // namespace

// The index counts elements in row-major order.
Tensor put(const Tensor& self, const Tensor& index, const Tensor& source, bool accumulate) {
  TAPER_CHECK(
      index.dtype() == kLong && index.numel() == source.numel() && source.dtype() == self.dtype(),
      "expected an int64 index, and a value of ", self.dtype(), " for each place, got ", index,
      " and ", source);
  return self.flatten()
      .index_put({index.flatten()}, source.flatten(), accumulate)
      .view(self.sizes());
}

OpList scatters_ops() { return selected<kRows>(); }

}  // namespace taper
