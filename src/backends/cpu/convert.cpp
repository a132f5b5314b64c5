#include "backends/cpu/convert.h"

#include "backends/cpu/simd/elementwise.h"
#include "core/dispatch.h"

namespace taper::cpu {
namespace {

// The arguments are copies, so that the compiler knows that no store changes them.
template <class From, class To>
void convert_elements(Block from, BlockTarget to) {
  // A bool that came from a file may hold any byte.
  using Stored = std::conditional_t<std::is_same_v<From, bool>, uint8_t, From>;
  for (int64_t row = 0; row < from.rows; ++row) {
    const Stored* source = static_cast<const Stored*>(from.data) + row * from.row_stride;
    To* target = static_cast<To*>(to.data) + row * to.row_stride;
    for (int64_t column = 0; column < from.columns; ++column) {
      target[column * to.column_stride] =
          convert<To>(static_cast<From>(source[column * from.column_stride]));
    }
  }
}

template <class To>
void load_as(const Block& from, const BlockTarget& to) {
  with_dtype(from.dtype, [&]<class From>() { convert_elements<From, To>(from, to); });
}

template <class From>
void store_from(const Block& from, const BlockTarget& to) {
  with_dtype(to.dtype, [&]<class To>() { convert_elements<From, To>(from, to); });
}

}  // namespace

void load_block(const Block& from, ScalarType compute, void* to, int64_t to_row_stride) {
  if (compute == kFloat) return load_floats(from, static_cast<float*>(to), to_row_stride);
  const BlockTarget target{to, compute, to_row_stride};
  return compute == kDouble ? load_as<double>(from, target) : load_as<int64_t>(from, target);
}

void store_block(const Block& from, const BlockTarget& to) {
  if (from.dtype == kFloat && TAPER_SIMD(try_store_floats)(from, to)) return;
  if (from.dtype == kFloat) return store_from<float>(from, to);
  return from.dtype == kDouble ? store_from<double>(from, to) : store_from<int64_t>(from, to);
}

}  // namespace taper::cpu
