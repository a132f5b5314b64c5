// The Mersenne Twister's two steps. Its state has a 32-bit word in each of 624 64-bit lanes.
#include "backends/cpu/simd/random.h"

#include "backends/cpu/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {
namespace {

using Words = hn::ScalableTag<uint64_t>;
using OneWord = hn::CappedTag<uint64_t, 1>;
constexpr int64_t kWordLanes = hn::MaxLanes(Words());

template <class Tag>
HWY_INLINE void twist_at(Tag tag, uint64_t* word, const uint64_t* following,
                         const uint64_t* lagging) {
  const auto joined = (hn::LoadU(tag, word) & hn::Set(tag, 0x80000000U)) |
                      (hn::LoadU(tag, following) & hn::Set(tag, 0x7fffffffU));
  const auto if_odd = hn::Zero(tag) - (joined & hn::Set(tag, 1));
  hn::StoreU(
      hn::LoadU(tag, lagging) ^ hn::ShiftRight<1>(joined) ^ (if_odd & hn::Set(tag, 0x9908b0dfU)),
      tag, word);
}

HWY_INLINE void twist_run(uint64_t* words, const uint64_t* lagging, int64_t count) {
  const int64_t whole = count - count % kWordLanes;
  for (int64_t i = 0; i < whole; i += kWordLanes)
    twist_at(Words(), words + i, words + i + 1, lagging + i);
  for (int64_t i = whole; i < count; ++i)
    twist_at(OneWord(), words + i, words + i + 1, lagging + i);
}

template <class Tag>
HWY_INLINE void temper_at(Tag tag, const uint64_t* from, uint64_t* to) {
  auto value = hn::LoadU(tag, from) & hn::Set(tag, 0xffffffffU);
  value = value ^ hn::ShiftRight<11>(value);
  value = value ^ (hn::ShiftLeft<7>(value) & hn::Set(tag, 0x9d2c5680U));
  value = value ^ (hn::ShiftLeft<15>(value) & hn::Set(tag, 0xefc60000U));
  hn::StoreU(value ^ hn::ShiftRight<18>(value), tag, to);
}

}  // namespace

void twist(uint64_t* words) {
  constexpr int64_t kLag = 397;
  constexpr int64_t kRest = kTwisterWords - kLag;
  twist_run(words, words + kLag, kRest);
  twist_run(words + kRest, words, kLag - 1);
  twist_at(OneWord(), words + kTwisterWords - 1, words, words + kLag - 1);
}

void temper(const uint64_t* words, int64_t count, uint64_t* values) {
  int64_t i = 0;
  for (; i + kWordLanes <= count; i += kWordLanes) temper_at(Words(), words + i, values + i);
  for (; i < count; ++i) temper_at(OneWord(), words + i, values + i);
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
