#include "backends/cpu/bags.h"

#include <algorithm>
#include <span>

#include "backends/cpu/copy.h"
#include "backends/cpu/element_kernels.h"
#include "core/dispatch.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

constexpr int64_t kGrainElements = 8192;

// T is the table's compute type.
template <class T>
class Bags {
 public:
  explicit Bags(const BagCall& call)
      : call_(call),
        columns_(call.table.size(1)),
        indices_(call.indices, Staged::kRead, kLong),
        offsets_(call.offsets, Staged::kRead, kLong),
        scales_(call.scales, Staged::kRead, dtype_of<T>()),
        output_(call.output, Staged::kWrite, dtype_of<T>()),
        sizes_(call.sizes, Staged::kWrite, kLong),
        winners_(call.winners, Staged::kWrite, kLong) {}

  void run() const {
    const int64_t count = call_.indices.size(0);
    const std::span offsets(offsets_->as<int64_t>(), call_.offsets.size(0));
    TAPER_CHECK(offsets.front() == 0 && offsets.back() <= count && std::ranges::is_sorted(offsets),
                "expected offsets that rise from 0 to at most ", count);
    const int64_t bags = call_.output.size(0);
    parallel_ranges(
        bags, kGrainElements / (count / bags * columns_ + 1), [&](int64_t begin, int64_t end) {
          const Scratch space(columns_ * sizeof(T));
          for (int64_t bag = begin; bag < end; ++bag) {
            reduce(bag, offsets[bag], bag + 1 < std::ssize(offsets) ? offsets[bag + 1] : count,
                   space.as<T>());
          }
        });
    output_.commit();
    sizes_.commit();
    winners_.commit();
  }

 private:
  // The row as contiguous T, in the table or in `space`.
  const T* row_at(int64_t index, T* space) const {
    const Operand& table = call_.table;
    TAPER_CHECK(index >= 0 && index < table.size(0), "index ", index,
                " is out of range for a table of ", table.size(0), " rows");
    const void* row = table.at(index * table.stride(0));
    if (table.dtype == dtype_of<T>() && table.stride(1) == 1) return static_cast<const T*>(row);
    if constexpr (std::is_same_v<T, float>) {
      load_floats({row, table.dtype, 1, columns_, 0, table.stride(1)}, space, columns_);
    } else {
      for (int64_t i = 0; i < columns_; ++i)
        space[i] = static_cast<const T*>(row)[i * table.stride(1)];
    }
    return space;
  }

  void add(const T* row, int64_t position, T* total) const {
    if (scales_->present()) {
      const T scale = scales_->as<T>()[position];
      for (int64_t i = 0; i < columns_; ++i) total[i] += scale * row[i];
      return;
    }
    const TileFunction function =
        std::is_same_v<T, float> ? kernels::kAdd.float32[active_isa()] : kernels::kAdd.float64;
    function({.rows = 1, .columns = columns_, .output = total, .inputs = {{{total}, {row}}}});
  }

  void keep_larger(const T* row, int64_t index, bool is_first, T* largest, int64_t* winners) const {
    for (int64_t i = 0; i < columns_; ++i) {
      if (is_first || row[i] > largest[i]) {
        largest[i] = row[i];
        winners[i] = index;
      }
    }
  }

  void reduce(int64_t bag, int64_t begin, int64_t end, T* space) const {
    T* const result = output_->as<T>() + bag * columns_;
    int64_t* const winners =
        call_.mode == BagMode::kMax ? winners_->as<int64_t>() + bag * columns_ : nullptr;
    std::fill_n(result, columns_, 0);
    if (winners != nullptr) std::fill_n(winners, columns_, 0);
    int64_t taken = 0;
    for (int64_t position = begin; position < end; ++position) {
      const int64_t index = indices_->as<int64_t>()[position];
      const T* row = row_at(index, space);
      if (index == call_.skipped) continue;
      if (winners != nullptr) {
        keep_larger(row, index, taken == 0, result, winners);
      } else {
        add(row, position, result);
      }
      ++taken;
    }
    sizes_->as<int64_t>()[bag] = taken;
    if (call_.mode != BagMode::kMean || taken == 0) return;
    for (int64_t i = 0; i < columns_; ++i) result[i] /= static_cast<T>(taken);
  }

  const BagCall& call_;
  int64_t columns_;
  Staged indices_;
  Staged offsets_;
  Staged scales_;
  Staged output_;
  Staged sizes_;
  Staged winners_;
};

}  // namespace

void reduce_bags(const BagCall& call) {
  if (call.table.dtype == kDouble) return Bags<double>(call).run();
  Bags<float>(call).run();
}

}  // namespace taper::cpu
