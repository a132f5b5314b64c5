// A tensor seen as [outer, length, inner], where `length` spans the dimensions that a kernel works
// along. This view lets one kernel serve every dimension and every order of strides.
#pragma once

#include <algorithm>
#include <cstdint>

#include "backends/cpu/copy.h"
#include "core/dispatch.h"
#include "core/parallel.h"

namespace taper::cpu {

// `outer` row-major matrices, one after another, each of `length` rows and `inner` columns.
struct Slabs {
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
};

// An order of dimensions in which `dims` are neighbours. If the operand is dense and they are
// neighbours in memory already, it is the operand's own order, and staging it copies nothing.
class SlabLayout {
 public:
  SlabLayout(const Operand& operand, IntArrayRef dims);

  const Slabs& slabs() const { return slabs_; }

  // For any operand of the same rank.
  Staged stage(const Operand& operand, Staged::Use use, ScalarType dtype) const {
    if (order_.empty() || !operand.present()) return {operand, use, dtype};
    return {operand, use, dtype, ordered_strides(operand.sizes, order_)};
  }

 private:
  Dims order_;  // empty for row-major order
  Slabs slabs_;
};

// Some neighbouring columns of a slab. With a stride of 1, it is one contiguous run of `rows`.
template <class T>
struct Panel {
  const T* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t stride = 0;

  T at(int64_t row, int64_t column) const { return data[row * stride + column]; }
};

inline constexpr int64_t kPanelColumns = 256;

// Where a panel lies.
struct PanelPlace {
  int64_t slab = 0;
  int64_t column = 0;
  int64_t columns = 0;

  int64_t offset_in(const Slabs& slabs) const { return slab * slabs.length * slabs.inner + column; }

  template <class T>
  Panel<T> of(const T* data, const Slabs& slabs) const {
    return {data + offset_in(slabs), slabs.length, columns, slabs.inner};
  }
};

// Calls `function(place)` on all cores. `grain` is the number of elements that is worth a thread.
template <class Function>
void for_each_panel(const Slabs& slabs, int64_t grain, const Function& function) {
  const int64_t across = ceil_div(slabs.inner, kPanelColumns);
  const int64_t count = slabs.outer * across;
  const int64_t elements = slabs.outer * slabs.length * slabs.inner;
  const int64_t least = elements <= grain ? count : ceil_div(grain, ceil_div(elements, count));
  parallel_ranges(count, least, [&](int64_t begin, int64_t end) {
    PanelPlace place;
    if (begin > 0) place = {begin / across, begin % across * kPanelColumns};
    for (int64_t item = begin; item < end; ++item) {
      place.columns = std::min(kPanelColumns, slabs.inner - place.column);
      function(place);
      place.column += place.columns;
      if (place.column == slabs.inner) place = {place.slab + 1};
    }
  });
}

// Calls `function.operator()<T>()` with the T of `compute_type(type)`.
template <class Function>
void with_compute_type(ScalarType type, const Function& function) {
  switch (compute_type(type)) {
    case kFloat: return function.template operator()<float>();
    case kDouble: return function.template operator()<double>();
    default: return function.template operator()<int64_t>();
  }
}

}  // namespace taper::cpu
