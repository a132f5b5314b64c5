// Sums, products, extremes, truth tests and scans.
#include "ops/reductions.h"

#include <utility>

#include "backends/compute/encoders.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "ops/expression.h"
#include "ops/geometry.h"
#include "ops/row.h"
#include "taper/ops/joins.h"

namespace taper {
namespace {

using cpu::Fold;
using OptionalDtype = std::optional<ScalarType>;

// The product of the elements before each one.
Tensor products_before(const Tensor& self, int64_t dim) {
  if (self.size(dim) == 0) return self;
  const Tensor first = ones_like(self.narrow(dim, 0, 1));
  return cat({first, self.slice(dim, 0, -1).cumprod(dim)}, dim);
}

// The product of all the other elements along `dims`. It does not divide, so zeros are no trouble.
Tensor products_of_others(const Tensor& self, IntArrayRef dims) {
  if (dims.empty()) return ones_like(self);
  const Dims first = IntArrayRef(all_dims(self)).slice(0, dims.size());
  const Tensor moved = self.movedim(dims, first);
  const Tensor rows = moved.flatten(0, first.back());
  const Tensor others = products_before(rows, 0) * products_before(rows.flip(0), 0).flip(0);
  return others.view_as(moved).movedim(first, dims);
}

// Its inputs are the tensor and, optionally, the center.
struct Reduce {
  static constexpr PrimitiveTraits kTraits{.name = "reduce"};
  cpu::Reduction reduction;
  Dims dims;

  void run(Operands inputs, Operands outputs) const {
    cpu::reduce(reduction, dims, inputs[0], inputs[1], outputs[0]);
  }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    compute::reduce(commands, reduction, dims, inputs[0], inputs[1], outputs[0]);
  }

  Kept kept(Places /*wanted*/) const {
    if (reduction.fold == Fold::kSum) return {};
    const bool is_extreme = reduction.fold == Fold::kMax || reduction.fold == Fold::kMin;
    return {.inputs = {0, 1}, .outputs = is_extreme ? Places{0} : Places()};
  }

  void derive(Backward& pass) const {
    const Shape& shape = pass.input_shape(0);
    const Tensor gradient =
        reduction.divisor == 1 ? pass.gradient() : pass.gradient() / reduction.divisor;
    if (reduction.fold == Fold::kSum)
      return pass.give(0, gradient.to(shape.options).expand(shape.sizes));
    const Tensor input = pass.input(0);
    if (reduction.fold == Fold::kProduct)
      return pass.give(0, gradient * products_of_others(input, dims));
    if (reduction.fold == Fold::kSquares) {
      const Tensor center = pass.input(1);
      const Tensor slopes = center.defined()
                                ? fused([](Value g, Value x, Value c) { return 2 * g * (x - c); },
                                        gradient, input, center)
                                : 2 * gradient * input;
      pass.give_if_wanted(1, [&] { return -slopes.sum(dims, /*keepdim=*/true); });
      if (pass.wants(0)) pass.give(0, slopes);
      return;
    }
    // Equal extremes share the gradient.
    const Tensor is_chosen = (input == pass.output(0)) | input.isnan();
    pass.give(0, gradient / is_chosen.sum(dims, /*keepdim=*/true) * is_chosen);
  }

  static double flops(Operands inputs, Operands /*outputs*/) { return double(inputs[0].numel()); }

  std::string label(Operands /*inputs*/) const {
    constexpr std::array kNames{"sum", "squares", "product", "max", "min"};
    const bool is_mean = reduction.fold == Fold::kSum && reduction.divisor != 1;
    return is_mean ? "mean" : kNames[static_cast<size_t>(reduction.fold)];
  }
};

// The sums of complex numbers are the sums of their parts.
struct ReduceParts : Reduce {
  static constexpr PrimitiveTraits kTraits{.name = "reduce", .is_linear = true};
};

struct Locate {
  static constexpr PrimitiveTraits kTraits{.name = "locate"};
  int64_t dim;

  void run(Operands inputs, Operands outputs) const {
    cpu::locate(dim, inputs[0], inputs[1], outputs[0]);
  }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    compute::locate(commands, dim, inputs[0], inputs[1], outputs[0]);
  }
};

struct Scan {
  static constexpr PrimitiveTraits kTraits{.name = "scan", .layout = LayoutPreference::kLikeInput};
  Fold fold;
  int64_t dim;

  void run(Operands inputs, Operands outputs) const { cpu::scan(fold, dim, inputs[0], outputs[0]); }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    compute::scan(commands, fold, dim, inputs[0], outputs[0]);
  }

  Kept kept(Places /*wanted*/) const { return fold == Fold::kSum ? Kept() : Kept{.inputs = {0}}; }

  void derive(Backward& pass) const {
    Tensor sums = pass.gradient();
    if (sums.dim() == 0) return pass.give(0, sums);
    if (fold == Fold::kSum) return pass.give(0, sums.flip(dim).cumsum(dim).flip(dim));
    // Solves sums[i] = gradient[i] + input[i + 1] * sums[i + 1] by doubling, with no division.
    const Tensor input = pass.input(0).to(sums.dtype());
    const int64_t length = input.size(dim);
    Tensor factors = input.slice(dim, 1);
    for (int64_t step = 1; step < length; step *= 2) {
      const int64_t reached = length - step;
      sums = cat({sums.slice(dim, 0, reached).addcmul(factors, sums.slice(dim, step)),
                  sums.slice(dim, reached)},
                 dim);
      if (reached > step)
        factors = factors.slice(dim, 0, reached - step) * factors.slice(dim, step);
    }
    pass.give(0, products_before(input, dim) * sums);
  }
};

struct ScanParts : Scan {
  static constexpr PrimitiveTraits kTraits{.name = "scan", .is_linear = true};
};

ScalarType total_type(const Tensor& self, OptionalDtype dtype) {
  return dtype.value_or(isIntegralType(self.dtype(), /*include_bool=*/true) ? kLong : self.dtype());
}

// Elements are rounded to the result's dtype first. Kernels convert to a compute type themselves.
Tensor rounded_to(const Tensor& self, ScalarType dtype) {
  return dtype == compute_type(dtype) ? self : self.to(dtype);
}

Tensor total(Fold fold, const Tensor& self, OptionalIntArrayRef dim, bool keepdim,
             OptionalDtype dtype) {
  const ReducedDims dims(self, dim);
  const ScalarType type = total_type(self, dtype);
  return dims.finish(dims.reduce({fold}, rounded_to(self, type), type), keepdim);
}

Tensor extreme(Fold fold, const Tensor& self, IntArrayRef dim, bool keepdim) {
  const ReducedDims dims(self, dim);
  dims.expect_elements(self);
  return dims.finish(dims.reduce({fold}, self, self.scalar_type()), keepdim);
}

// The extremes along `dim`, which is all of `dims`, and where they are. The dimension stays.
std::pair<Tensor, Tensor> find_extremes(Fold fold, const Tensor& self, int64_t dim,
                                        const ReducedDims& dims) {
  dims.expect_elements(self);
  Tensor values =
      dims.reduce({fold}, self.requires_grad() ? self.detach() : self, self.scalar_type());
  Tensor indices = new_tensor(values.sizes(), self.options().dtype(kLong));
  launch(Locate{wrap_dim(dim, self.dim())}, {self, values}, indices);
  return {std::move(values), std::move(indices)};
}

std::tuple<Tensor, Tensor> extreme_with_index(Fold fold, const Tensor& self, int64_t dim,
                                              bool keepdim) {
  const ReducedDims dims(self, dim);
  auto [values, indices] = find_extremes(fold, self, dim, dims);
  // Of equal extremes, only the one that the index names gets the gradient.
  if (Tracker::of(self) != nullptr) values = self.gather(dim, indices);
  return {dims.finish(std::move(values), keepdim), dims.finish(std::move(indices), keepdim)};
}

Tensor index_of_extreme(Fold fold, const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  if (dim) {
    const ReducedDims dims(self, *dim);
    return dims.finish(find_extremes(fold, self, *dim, dims).second, keepdim);
  }
  const Tensor index = index_of_extreme(fold, self.flatten(), 0, false);
  return keepdim ? index.view(Dims(self.dim(), 1)) : index;
}

// Of bools, a sum is `any` and a product is `all`.
Tensor truth(Fold fold, const Tensor& self, OptionalIntArrayRef dim, bool keepdim) {
  const bool reduces_none = dim && dim->empty();
  const Tensor result = reduces_none ? self.to(kBool, false, true, MemoryFormat::Contiguous)
                                     : total(fold, self, dim, keepdim, kBool);
  return self.scalar_type() == kByte ? result.to(kByte) : result;
}

Tensor running_total(Fold fold, const Tensor& self, int64_t dim, OptionalDtype dtype) {
  const ScalarType type = total_type(self, dtype);
  Tensor result = new_tensor(self.sizes(), self.options().dtype(type));
  const Scan scan{fold, wrap_dim(dim, self.dim())};
  if (result.is_complex() && fold == Fold::kSum) {
    launch(ScanParts{scan}, self.to(type), result);
  } else {
    launch(scan, rounded_to(self, type), result);
  }
  return result;
}

}  // namespace

ReducedDims::ReducedDims(const Tensor& self, OptionalIntArrayRef dims) : kept_sizes_(self.sizes()) {
  const Dims given = distinct_dims(dims.value_or(IntArrayRef()), self.dim());
  TAPER_CHECK(given.empty() || self.dim() <= 64, "expected at most 64 dimensions, got ",
              self.dim());
  for (int64_t dim = 0; dim < self.dim(); ++dim) {
    if (!given.empty() && std::ranges::find(given, dim) == given.end()) {
      dropped_sizes_.push_back(kept_sizes_[dim]);
    } else {
      dims_.push_back(dim);
      count_ *= std::exchange(kept_sizes_[dim], 1);
    }
  }
}

Tensor ReducedDims::reduce(const cpu::Reduction& reduction, const Tensor& input, ScalarType dtype,
                           const Tensor& center) const {
  Tensor result = new_tensor(kept_sizes_, input.options().dtype(dtype));
  if (result.is_complex() && reduction.fold == Fold::kSum) {
    launch(ReduceParts{{reduction, dims_}}, {input.to(dtype), center}, result);
  } else {
    launch(Reduce{reduction, dims_}, {input, center}, result);
  }
  return result;
}

Tensor ReducedDims::mean(const Tensor& input) const {
  return reduce({Fold::kSum, double(count_)}, input, compute_type(input.scalar_type()));
}

Tensor ReducedDims::mean_square(const Tensor& input, const Tensor& center) const {
  return reduce({Fold::kSquares, double(count_)}, input, compute_type(input.scalar_type()), center);
}

Tensor ReducedDims::finish(Tensor result, bool keepdim) const {
  if (keepdim) return result;
  TensorImpl& impl = result.impl();
  // A result that nothing else knows needs no view, which would cost as much as a short sum.
  const bool is_private = result.use_count() == 1 && impl.storage.use_count() == 1 && !impl.history;
  if (!is_private || !result.is_contiguous()) return result.view(dropped_sizes_);
  impl.geometry.sizes = dropped_sizes_;
  lay_out(dropped_sizes_, impl.geometry.strides);
  return result;
}

void ReducedDims::expect_elements(const Tensor& self) const {
  TAPER_CHECK(count_ > 0, "expected at least one element along the dimensions ", dims_, ", got ",
              self);
}

void expect_floating(const Tensor& tensor) {
  TAPER_CHECK(tensor.is_floating_point(), "expected a floating-point tensor, got ", tensor);
}

Tensor sum(const Tensor& self, OptionalDtype dtype) {
  return sum(self, std::nullopt, false, dtype);
}

Tensor sum(const Tensor& self, OptionalIntArrayRef dim, bool keepdim, OptionalDtype dtype) {
  return total(Fold::kSum, self, dim, keepdim, dtype);
}

Tensor mean(const Tensor& self, OptionalDtype dtype) {
  return mean(self, std::nullopt, false, dtype);
}

Tensor mean(const Tensor& self, OptionalIntArrayRef dim, bool keepdim, OptionalDtype dtype) {
  const ScalarType type = dtype.value_or(self.scalar_type());
  TAPER_CHECK(!isIntegralType(type, /*include_bool=*/true),
              "expected a floating-point input or dtype, got ", type);
  const ReducedDims dims(self, dim);
  return dims.finish(dims.reduce({Fold::kSum, double(dims.count())}, self, type), keepdim);
}

Tensor prod(const Tensor& self, OptionalDtype dtype) {
  return total(Fold::kProduct, self, std::nullopt, false, dtype);
}

Tensor prod(const Tensor& self, int64_t dim, bool keepdim, OptionalDtype dtype) {
  return total(Fold::kProduct, self, dim, keepdim, dtype);
}

Tensor amax(const Tensor& self, IntArrayRef dim, bool keepdim) {
  return extreme(Fold::kMax, self, dim, keepdim);
}

Tensor amin(const Tensor& self, IntArrayRef dim, bool keepdim) {
  return extreme(Fold::kMin, self, dim, keepdim);
}

Tensor max(const Tensor& self) { return amax(self); }
Tensor min(const Tensor& self) { return amin(self); }

std::tuple<Tensor, Tensor> max(const Tensor& self, int64_t dim, bool keepdim) {
  return extreme_with_index(Fold::kMax, self, dim, keepdim);
}

std::tuple<Tensor, Tensor> min(const Tensor& self, int64_t dim, bool keepdim) {
  return extreme_with_index(Fold::kMin, self, dim, keepdim);
}

Tensor argmax(const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  return index_of_extreme(Fold::kMax, self, dim, keepdim);
}

Tensor argmin(const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  return index_of_extreme(Fold::kMin, self, dim, keepdim);
}

Tensor any(const Tensor& self) { return truth(Fold::kSum, self, std::nullopt, false); }
Tensor all(const Tensor& self) { return truth(Fold::kProduct, self, std::nullopt, false); }

Tensor any(const Tensor& self, int64_t dim, bool keepdim) {
  return truth(Fold::kSum, self, dim, keepdim);
}

Tensor all(const Tensor& self, int64_t dim, bool keepdim) {
  return truth(Fold::kProduct, self, dim, keepdim);
}

Tensor any(const Tensor& self, OptionalIntArrayRef dim, bool keepdim) {
  return truth(Fold::kSum, self, dim, keepdim);
}

Tensor all(const Tensor& self, OptionalIntArrayRef dim, bool keepdim) {
  return truth(Fold::kProduct, self, dim, keepdim);
}

Tensor cumsum(const Tensor& self, int64_t dim, OptionalDtype dtype) {
  return running_total(Fold::kSum, self, dim, dtype);
}

Tensor cumprod(const Tensor& self, int64_t dim, OptionalDtype dtype) {
  return running_total(Fold::kProduct, self, dim, dtype);
}

namespace {

using Whole = Tensor(const Tensor&);
using WholeAs = Tensor(const Tensor&, OptionalDtype);
using Along = Tensor(const Tensor&, int64_t, bool);
using AlongAs = Tensor(const Tensor&, int64_t, bool, OptionalDtype);
using Over = Tensor(const Tensor&, OptionalIntArrayRef, bool);
using OverAs = Tensor(const Tensor&, OptionalIntArrayRef, bool, OptionalDtype);
using WithIndex = std::tuple<Tensor, Tensor>(const Tensor&, int64_t, bool);

constexpr std::array kRows{
    op<sum_to_size>("aten::sum_to_size", "self, size"),
    op<WholeAs, sum>("aten::sum", "self, *, dtype=None"),
    op<OverAs, sum>("aten::sum.dim_IntList", "self, dim, keepdim=False, *, dtype=None"),
    op<WholeAs, mean>("aten::mean", "self, *, dtype=None"),
    op<OverAs, mean>("aten::mean.dim", "self, dim, keepdim=False, *, dtype=None"),
    op<WholeAs, prod>("aten::prod", "self, *, dtype=None"),
    op<AlongAs, prod>("aten::prod.dim_int", "self, dim, keepdim=False, *, dtype=None"),
    op<amax>("aten::amax", "self, dim=[], keepdim=False"),
    op<amin>("aten::amin", "self, dim=[], keepdim=False"),
    op<Whole, max>("aten::max", "self"),
    op<Whole, min>("aten::min", "self"),
    op<WithIndex, max>("aten::max.dim", "self, dim, keepdim=False"),
    op<WithIndex, min>("aten::min.dim", "self, dim, keepdim=False"),
    op<argmax>("aten::argmax", "self, dim=None, keepdim=False"),
    op<argmin>("aten::argmin", "self, dim=None, keepdim=False"),
    op<Whole, any>("aten::any", "self"),
    op<Whole, all>("aten::all", "self"),
    op<Along, any>("aten::any.dim", "self, dim, keepdim=False"),
    op<Along, all>("aten::all.dim", "self, dim, keepdim=False"),
    op<Over, any>("aten::any.dims", "self, dim=None, keepdim=False"),
    op<Over, all>("aten::all.dims", "self, dim=None, keepdim=False"),
    op<cumsum>("aten::cumsum", "self, dim, *, dtype=None"),
    op<cumprod>("aten::cumprod", "self, dim, *, dtype=None"),
};

}  // namespace

// Undoes a broadcast.
Tensor sum_to_size(const Tensor& self, IntArrayRef size) {
  TAPER_CHECK(broadcast_sizes(size, self.sizes()) == self.sizes(),
              "expected a size that broadcasts to ", self, ", got ", size);
  if (size.empty()) return self.sum();
  const int64_t added = self.dim() - std::ssize(size);
  Dims dims;
  for (int64_t dim = 0; dim < self.dim(); ++dim) {
    if (dim < added || size[dim - added] != self.size(dim)) dims.push_back(dim);
  }
  return dims.empty() ? self : self.sum(dims, /*keepdim=*/true).view(size);
}

OpList reductions_ops() { return selected<kRows>(); }

}  // namespace taper
