// Forms that follow from another op: its result written in place or to `out`, and copies of views.
#include "ops/derived_forms.h"

#include "core/check.h"
#include "ops/own_derivative.h"
#include "ops/row.h"
#include "taper/ops/linear_algebra.h"
#include "taper/ops/out_forms.h"
#include "taper/ops/scatters.h"

namespace taper {

Tensor& assign(const Tensor& self, const Tensor& result) {
  TAPER_CHECK(result.sizes() == self.sizes() && canCast(result.dtype(), self.dtype()),
              "expected a result that ", self, " can take in place, got ", result);
  return self.copy_(result);
}

Tensor& detail::write_out(Tensor& out, const Tensor& result) {
  TAPER_CHECK(!result.requires_grad(),
              "an op with `out` has no derivative, and an input requires one; use the op without "
              "`out`, or a NoGradGuard");
  TAPER_CHECK(canCast(result.dtype(), out.dtype()), "expected a result that ", out,
              " can take, got ", result);
  return out.resize_(result.sizes()).copy_(result);
}

namespace {

Tensor copied(const Tensor& view) { return view.clone(MemoryFormat::Contiguous); }

std::vector<Tensor> copied(std::vector<Tensor> views) {
  for (Tensor& view : views) view = copied(view);
  return views;
}

template <class Signature, Signature* Function>
struct Overload;

template <class Result, class... Rest, Result (*Function)(const Tensor&, Rest...)>
struct Overload<Result(const Tensor&, Rest...), Function> {
  static Result in_place(const Tensor& self, Rest... rest) {
    return assign(self, Function(before_overwriting(self), rest...));
  }
  static Result copy(const Tensor& self, Rest... rest) { return copied(Function(self, rest...)); }
};

// For a name with one overload.
template <auto Function>
using Only = Overload<std::remove_pointer_t<decltype(Function)>, Function>;

template <class... Rest>
using Taking = Tensor(const Tensor&, Rest...);
template <class... Rest>
using ByIndex = Taking<int64_t, const Tensor&, Rest...>;

constexpr std::array kRows{
    op<Only<tril>::in_place>("aten::tril_", "self!, diagonal=0"),
    op<Only<triu>::in_place>("aten::triu_", "self!, diagonal=0"),
    op<Only<cumsum>::in_place>("aten::cumsum_", "self!, dim, *, dtype=None"),
    op<Only<cumprod>::in_place>("aten::cumprod_", "self!, dim, *, dtype=None"),
    op<Only<addmm>::in_place>("aten::addmm_", "self!, mat1, mat2, *, beta=1, alpha=1"),
    op<Only<addmv>::in_place>("aten::addmv_", "self!, mat, vec, *, beta=1, alpha=1"),
    op<Only<baddbmm>::in_place>("aten::baddbmm_", "self!, batch1, batch2, *, beta=1, alpha=1"),
    op<Only<masked_scatter>::in_place>("aten::masked_scatter_", "self!, mask, source"),
    op<Only<scatter_reduce>::in_place>("aten::scatter_reduce_.two",
                                       "self!, dim, index, src, reduce, *, include_self=True"),
    op<Only<index_reduce>::in_place>("aten::index_reduce_",
                                     "self!, dim, index, source, reduce, *, include_self=True"),
    op<Overload<ByIndex<const Tensor&>, index_fill>::in_place>("aten::index_fill_.int_Tensor",
                                                               "self!, dim, index, value"),
    op<Overload<ByIndex<const Scalar&>, index_fill>::in_place>("aten::index_fill_.int_Scalar",
                                                               "self!, dim, index, value"),
    op<Overload<ByIndex<const Tensor&, std::string_view>, scatter>::in_place>(
        "aten::scatter_.reduce", "self!, dim, index, src, *, reduce"),
    op<Overload<ByIndex<const Scalar&, std::string_view>, scatter>::in_place>(
        "aten::scatter_.value_reduce", "self!, dim, index, value, *, reduce"),

    op<Only<alias>::copy>("aten::alias_copy", "self"),
    op<Only<as_strided>::copy>("aten::as_strided_copy", "self, size, stride, storage_offset=None"),
    op<Only<detach>::copy>("aten::detach_copy", "self"),
    op<Only<diagonal>::copy>("aten::diagonal_copy", "self, offset=0, dim1=0, dim2=1"),
    op<Only<expand>::copy>("aten::expand_copy", "self, size, *, implicit=False"),
    op<Overload<Taking<int64_t, int64_t, int64_t>, narrow>::copy>("aten::narrow_copy",
                                                                  "self, dim, start, length"),
    op<Only<permute>::copy>("aten::permute_copy", "self, dims"),
    op<Only<select>::copy>("aten::select_copy.int", "self, dim, index"),
    op<Only<slice>::copy>("aten::slice_copy.Tensor", "self, dim=0, start=None, end=None, step=1"),
    op<Overload<std::vector<Tensor>(const Tensor&, int64_t, int64_t), split>::copy>(
        "aten::split_copy.Tensor", "self, split_size, dim=0"),
    op<Only<split_with_sizes>::copy>("aten::split_with_sizes_copy", "self, split_sizes, dim=0"),
    op<Overload<Taking<>, squeeze>::copy>("aten::squeeze_copy", "self"),
    op<Overload<Taking<int64_t>, squeeze>::copy>("aten::squeeze_copy.dim", "self, dim"),
    op<Overload<Taking<IntArrayRef>, squeeze>::copy>("aten::squeeze_copy.dims", "self, dim"),
    op<Only<t>::copy>("aten::t_copy", "self"),
    op<Only<transpose>::copy>("aten::transpose_copy.int", "self, dim0, dim1"),
    op<Only<unbind>::copy>("aten::unbind_copy.int", "self, dim=0"),
    op<Only<unfold>::copy>("aten::unfold_copy", "self, dimension, size, step"),
    op<Only<unsqueeze>::copy>("aten::unsqueeze_copy", "self, dim"),
    op<Only<reshape>::copy>("aten::view_copy", "self, size"),
    op<Overload<Taking<ScalarType>, view>::copy>("aten::view_copy.dtype", "self, dtype"),
};

}  // namespace

OpList derived_forms_ops() { return selected<kRows>(); }

}  // namespace taper
