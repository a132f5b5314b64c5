// The largest of some rows in each column, and the row that it came from.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <type_traits>

#include "backends/cpu/isa.h"

namespace taper::cpu {

// Among equals the first wins. A column in which nothing beats `floor` gives that and `no_winner`.
template <class T>
struct Contest {
  std::span<const int32_t> positions;  // of rows in the slab
  const T* slab = nullptr;
  int64_t width = 0;
  T floor = 0;
  int32_t no_winner = 0;
  bool nan_wins = false;
};

TAPER_SIMD_DECLARE(void pick_winners(const Contest<float>& contest, float* best, int32_t* winners);)

template <class T>
void pick_winners(const Contest<T>& contest, T* best, int32_t* winners) {
  if constexpr (std::is_same_v<T, float>) {
    TAPER_SIMD(pick_winners)(contest, best, winners);
  } else {
    std::fill_n(best, contest.width, contest.floor);
    std::fill_n(winners, contest.width, contest.no_winner);
    for (const int32_t position : contest.positions) {
      const T* row = contest.slab + position * contest.width;
      for (int64_t i = 0; i < contest.width; ++i) {
        if (row[i] > best[i] || (contest.nan_wins && std::isnan(row[i]))) {
          best[i] = row[i];
          winners[i] = position;
        }
      }
    }
  }
}

}  // namespace taper::cpu
