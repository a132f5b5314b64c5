#include "backends/cpu/embedding.h"

#include <cstring>

#include "backends/cpu/copy.h"
#include "core/check.h"
#include "core/parallel.h"

namespace taper::cpu {

void look_up_rows(const Operand& table, const PackedWeight* packed, const Operand& indices,
                  const Operand& output) {
  const Staged rows(indices, Staged::kRead, kLong);
  for (const int64_t row : IntArrayRef(rows->as<const int64_t>(), rows->numel())) {
    TAPER_CHECK(row >= 0 && row < table.size(0), "embedding: index ", row,
                " is out of range for a table of ", table.size(0), " rows");
  }
  const int64_t width = table.size(1);
  const auto row_of = [](const Operand& matrix, int64_t row) {
    return Operand{matrix.at(row * matrix.stride(0)), matrix.dtype, matrix.sizes.slice(1),
                   matrix.strides.slice(1)};
  };
  parallel_ranges(output.size(0), 8192 / width, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = rows->as<int64_t>()[i];
      const Operand to = row_of(output, i);
      if (packed != nullptr) {
        packed->unpack_output(row, to);
      } else if (table.stride(1) == 1 && to.stride(0) == 1) {
        std::memcpy(to.data, row_of(table, row).data, width * elementSize(table.dtype));
      } else {
        copy(row_of(table, row), to);
      }
    }
  });
}

}  // namespace taper::cpu
