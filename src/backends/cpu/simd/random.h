// The vector kernels of the Mersenne Twister.
#pragma once

#include <cstdint>

#include "backends/cpu/isa.h"

namespace taper::cpu {

inline constexpr int kTwisterWords = 624;

// `twist` renews all the words of a state, and `temper` makes 32 random bits of each word.
TAPER_SIMD_DECLARE(void twist(uint64_t* words);
                   void temper(const uint64_t* words, int64_t count, uint64_t* values);)

}  // namespace taper::cpu
