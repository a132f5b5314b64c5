// Walking across a run of floats a few vectors at a time, so that a kernel's body is written once
// for the bulk and for the tail.
#pragma once

#include "backends/cpu/simd/vector.h"

// Loops over the vectors of a strip, unrolled so that an array of them stays in registers.
// NOLINTBEGIN(bugprone-macro-parentheses): `index` is declared here
#define TAPER_EACH_VECTOR(index, strip) \
  _Pragma("GCC unroll 4") for (int index = 0; (index) < decltype(strip)::kVectors; ++(index))
// NOLINTEND(bugprone-macro-parentheses)

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {

// Whole vectors, from element `first` of any row.
template <int Vectors>
struct Strip {
  static constexpr int kVectors = Vectors;
  int64_t first;

  HWY_INLINE Vector read(const float* row, int index = 0) const {
    return load(row + first + index * kLanes);
  }
  HWY_INLINE void write(Vector value, float* row, int index = 0) const {
    store(value, row + first + index * kLanes);
  }
};

// Fewer elements than a vector holds. The other lanes read as zero.
struct Tail {
  static constexpr int kVectors = 1;
  int64_t first;
  int64_t count;

  HWY_INLINE Vector read(const float* row, int /*index*/ = 0) const {
    return load_first(row + first, count);
  }
  HWY_INLINE void write(Vector value, float* row, int /*index*/ = 0) const {
    store_first(value, row + first, count);
  }
};

// Covers [first, count) with strips of `Widest` vectors, then ever narrower ones, then a Tail.
template <int Widest = 1, class Function>
HWY_INLINE void for_each_strip(int64_t count, const Function& function, int64_t first = 0) {
  for (; first + Widest * kLanes <= count; first += Widest * kLanes) function(Strip<Widest>{first});
  if constexpr (Widest > 1) {
    for_each_strip<Widest / 2>(count, function, first);
  } else if (first < count) {
    function(Tail{first, count - first});
  }
}

// NaN wins. What Highway's Max and Min make of a NaN differs between processors.
HWY_INLINE Vector larger(Vector best, Vector value) {
  return hn::IfThenElse(hn::Or(value > best, hn::IsNaN(value)), value, best);
}
HWY_INLINE Vector smaller(Vector best, Vector value) {
  return hn::IfThenElse(hn::Or(value < best, hn::IsNaN(value)), value, best);
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
