// LoopNest: the fewest loops that visit the elements of several operands of one shape.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/shape.h"

namespace taper::cpu {

template <size_t N>
class LoopNest {
 public:
  // One number for each operand, counting elements.
  using Offsets = std::array<int64_t, N>;

  struct Loop {
    int64_t size;
    Offsets strides;
  };

  enum Order : uint8_t { kRowMajor, kByFirstStrides };

  // The shape must have elements.
  LoopNest(IntArrayRef sizes, const std::array<IntArrayRef, N>& strides, Order order) {
    for (size_t dim = 0; dim < sizes.size(); ++dim) {
      if (sizes[dim] == 1) continue;
      Loop loop{sizes[dim], {}};
      for (size_t i = 0; i < N; ++i) loop.strides[i] = strides[i][dim];
      size_t place = depth_++;
      while (order == kByFirstStrides && place > 0 &&
             loops_[place - 1].strides[0] < loop.strides[0]) {
        loops_[place] = loops_[place - 1];
        --place;
      }
      loops_[place] = loop;
    }
    for (size_t level = depth_; level-- > 1;) {
      if (!continues(loops_[level - 1], loops_[level])) continue;
      loops_[level].size *= loops_[level - 1].size;
      take(level - 1);
    }
  }

  // Outermost first.
  ArrayRef<Loop> loops() const { return {loops_.data(), depth_}; }

  int64_t count() const {
    int64_t product = 1;
    for (const Loop& loop : loops()) product *= loop.size;
    return product;
  }

  // Removes a loop, for the caller to run itself.
  Loop take(size_t level) {
    const Loop taken = loops_[level];
    for (--depth_; level < depth_; ++level) loops_[level] = loops_[level + 1];
    return taken;
  }

  // With no loop left, this is one of a single step.
  Loop take_innermost() { return depth_ > 0 ? take(depth_ - 1) : Loop{1, {}}; }

  // Calls `visit(offsets)` for the steps from `begin` up to `end`.
  template <class Visit>
  void for_each(int64_t begin, int64_t end, const Visit& visit) const {
    std::array<int64_t, kMostLoops> position;
    Offsets offsets{};
    int64_t rest = begin;
    for (size_t level = depth_; level-- > 0;) {
      position[level] = rest == 0 ? 0 : rest % loops_[level].size;
      rest = rest == 0 ? 0 : rest / loops_[level].size;
      advance(offsets, loops_[level], position[level]);
    }
    for (int64_t step = begin; step < end; ++step) {
      visit(offsets);
      for (size_t level = depth_; level-- > 0;) {
        advance(offsets, loops_[level], 1);
        if (++position[level] < loops_[level].size) break;
        advance(offsets, loops_[level], -position[level]);
        position[level] = 0;
      }
    }
  }

  // Each step has `parts` parts, and `begin` and `end` count those of all steps. Calls
  // `visit(offsets, first, last)` with each step's share of the range.
  template <class Visit>
  void for_each_part(int64_t parts, int64_t begin, int64_t end, const Visit& visit) const {
    int64_t passed = begin / parts * parts;
    for_each(begin / parts, ceil_div(end, parts), [&](const Offsets& offsets) {
      visit(offsets, std::max<int64_t>(begin - passed, 0), std::min(end - passed, parts));
      passed += parts;
    });
  }

  static void advance(Offsets& offsets, const Loop& loop, int64_t steps) {
    for (size_t i = 0; i < N; ++i) offsets[i] += loop.strides[i] * steps;
  }

 private:
  // Each loop at least doubles the number of elements, which fits in 64 bits.
  static constexpr size_t kMostLoops = 64;

  static bool continues(const Loop& outer, const Loop& inner) {
    for (size_t i = 0; i < N; ++i) {
      if (outer.strides[i] != inner.strides[i] * inner.size) return false;
    }
    return true;
  }

  size_t depth_ = 0;
  std::array<Loop, kMostLoops> loops_;
};

}  // namespace taper::cpu
