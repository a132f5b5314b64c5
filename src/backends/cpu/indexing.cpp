// The indices are first checked and summed into one tensor of offsets, no larger than they are
// together. Elements then move in runs, by memcpy where the offset stays the same.
#include "backends/cpu/indexing.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "backends/cpu/loop_nest.h"
#include "core/dispatch.h"
#include "core/memory.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

constexpr int64_t kGrainElements = 8192;

// Calls `visit(start, run)` on all cores, for runs that cover the innermost loop.
template <size_t N, class Visit>
void parallel_runs(IntArrayRef sizes, const std::array<IntArrayRef, N>& strides,
                   const Visit& visit) {
  using Nest = LoopNest<N>;
  Nest nest(sizes, strides, Nest::kByFirstStrides);
  const typename Nest::Loop inner = nest.take_innermost();
  parallel_ranges(nest.count() * inner.size, kGrainElements, [&](int64_t begin, int64_t end) {
    nest.for_each_part(inner.size, begin, end, [&](auto start, int64_t first, int64_t last) {
      Nest::advance(start, inner, first);
      visit(start, typename Nest::Loop{last - first, inner.strides});
    });
  });
}

// Where each position of the list lies in the table: at `offsets()` under `offset_strides()`, plus
// its own coordinates under `shared_strides()`.
class Addresses {
 public:
  Addresses(const IndexMap& map, Operands indices, const Operand& table, IntArrayRef list_sizes)
      : sizes_(list_sizes.size(), 1), shared_strides_(list_sizes.size()) {
    for (size_t dim = 0; dim < list_sizes.size(); ++dim) {
      const int64_t shared = map.shared_dims[dim];
      if (shared != IndexMap::kNone) shared_strides_[dim] = table.strides[shared];
      for (const Operand& index : indices) {
        if (index.strides[dim] != 0) sizes_[dim] = list_sizes[dim];
      }
    }
    offset_strides_ = contiguous_strides(sizes_);
    for (size_t dim = 0; dim < sizes_.size(); ++dim) {
      if (sizes_[dim] == 1) offset_strides_[dim] = 0;
    }
    const int64_t count = element_count(sizes_);
    memory_ = allocate(count * sizeof(int64_t));
    std::fill_n(offsets(), count, 0);
    for (size_t i = 0; i < indices.size(); ++i) {
      if (indices[i].dtype == kInt) {
        add<int32_t>(indices[i], table, map.indexed_dims[i], map.wraps);
      } else {
        add<int64_t>(indices[i], table, map.indexed_dims[i], map.wraps);
      }
    }
  }

  int64_t* offsets() const { return reinterpret_cast<int64_t*>(memory_.get()); }
  IntArrayRef offset_strides() const { return offset_strides_; }
  IntArrayRef shared_strides() const { return shared_strides_; }

 private:
  template <class Index>
  void add(const Operand& index, const Operand& table, int64_t dim, bool wraps) {
    const int64_t size = table.size(dim);
    const int64_t stride = table.stride(dim);
    const int64_t least = wraps ? -size : 0;
    parallel_runs<2>(sizes_, {offset_strides_, index.strides}, [&](auto start, auto run) {
      int64_t* sums = offsets() + start[0];
      const Index* values = index.as<Index>() + start[1];
      for (int64_t i = 0; i < run.size; ++i) {
        const int64_t value = values[i * run.strides[1]];
        TAPER_CHECK(value >= least && value < size, "index ", value,
                    " is out of range for dimension ", dim, " of size ", size);
        sums[i] += (value < 0 ? value + size : value) * stride;
      }
    });
  }

  Dims sizes_;
  Dims offset_strides_;
  Dims shared_strides_;
  Memory memory_;
};

using Nest = LoopNest<3>;
constexpr size_t kList = 0;
constexpr size_t kTable = 1;
constexpr size_t kOffset = 2;

struct Run {
  void* list;
  void* table;
  const int64_t* offsets;
  Nest::Loop loop;

  bool is_contiguous() const { return loop.strides == Nest::Offsets{1, 1, 0}; }

  template <class T>
  T& in_list(int64_t i) const {
    return static_cast<T*>(list)[i * loop.strides[kList]];
  }

  template <class T>
  T& in_table(int64_t i) const {
    return static_cast<T*>(table)[offsets[i * loop.strides[kOffset]] + i * loop.strides[kTable]];
  }
};

using RunFunction = void (*)(Run);

template <class T>
void read_run(Run run) {
  if (run.is_contiguous()) {
    std::memcpy(run.list, &run.in_table<T>(0), run.loop.size * sizeof(T));
    return;
  }
  for (int64_t i = 0; i < run.loop.size; ++i) run.in_list<T>(i) = run.in_table<T>(i);
}

template <class T>
void write_run(Run run) {
  if (run.is_contiguous()) {
    std::memcpy(&run.in_table<T>(0), run.list, run.loop.size * sizeof(T));
    return;
  }
  for (int64_t i = 0; i < run.loop.size; ++i) run.in_table<T>(i) = run.in_list<T>(i);
}

template <Combine How, class T>
T combined(T a, T b) {
  // Unsigned arithmetic wraps where signed arithmetic would be undefined.
  using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, decltype(a + b)>;
  if constexpr (How == Combine::kAdd) return static_cast<T>(Wide(a) + Wide(b));
  if constexpr (How == Combine::kMultiply) return static_cast<T>(Wide(a) * Wide(b));
  return (How == Combine::kMax ? a < b : b < a) || std::isnan(double(b)) ? b : a;
}

template <Combine How, class T>
void combine_run(Run run) {
  for (int64_t i = 0; i < run.loop.size; ++i) {
    T& element = run.in_table<T>(i);
    element = combined<How>(element, run.in_list<T>(i));
  }
}

RunFunction scatter_function(ScalarType dtype, Combine combine) {
  using enum Combine;
  if (combine != kReplace) {
    return with_dtype(dtype, [&]<class T>() -> RunFunction {
      if (combine == kAdd) return combine_run<kAdd, T>;
      if (combine == kMultiply) return combine_run<kMultiply, T>;
      return combine == kMax ? combine_run<kMax, T> : combine_run<kMin, T>;
    });
  }
  return with_element_size(dtype, []<class T>() -> RunFunction { return write_run<T>; });
}

}  // namespace

void gather(const IndexMap& map, Operands indices, const Operand& table, const Operand& list) {
  const Addresses addresses(map, indices, table, list.sizes);
  const RunFunction read =
      with_element_size(list.dtype, []<class T>() -> RunFunction { return read_run<T>; });
  parallel_runs<3>(list.sizes,
                   {list.strides, addresses.shared_strides(), addresses.offset_strides()},
                   [&](const Nest::Offsets& start, const Nest::Loop& loop) {
                     read({list.at(start[kList]), table.at(start[kTable]),
                           addresses.offsets() + start[kOffset], loop});
                   });
}

void scatter(const IndexMap& map, Operands indices, const Operand& table, const Operand& list,
             Combine combine) {
  const int64_t count = list.numel();
  if (count == 0) return;
  const Addresses addresses(map, indices, table, list.sizes);
  const RunFunction write = scatter_function(list.dtype, combine);
  const std::array strides{list.strides, addresses.shared_strides(), addresses.offset_strides()};
  const auto scatter_part = [&](IntArrayRef sizes, const Nest::Offsets& origin) {
    Nest nest(sizes, strides, Nest::kRowMajor);
    const Nest::Loop inner = nest.take_innermost();
    nest.for_each(0, nest.count(), [&](const Nest::Offsets& start) {
      write({list.at(origin[kList] + start[kList]), table.at(origin[kTable] + start[kTable]),
             addresses.offsets() + origin[kOffset] + start[kOffset], inner});
    });
  };

  // Only along a shared dimension is it certain that two threads never reach one element.
  int64_t dim = 0;
  while (dim < list.dim() && (list.size(dim) == 1 || strides[kTable][dim] == 0)) ++dim;
  if (dim == list.dim()) return scatter_part(list.sizes, {});
  // Threads that wrote to one cache line would take turns on it.
  constexpr int64_t kLeastSpan = 256;
  const int64_t grain =
      std::max(kGrainElements / (count / list.size(dim)), kLeastSpan / strides[kTable][dim]);
  parallel_ranges(list.size(dim), grain, [&](int64_t begin, int64_t end) {
    Dims sizes = list.sizes;
    sizes[dim] = end - begin;
    scatter_part(sizes, {begin * strides[kList][dim], begin * strides[kTable][dim],
                         begin * strides[kOffset][dim]});
  });
}

}  // namespace taper::cpu
