// `for (const auto i : irange(n))`, and sums and products of sizes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

namespace taper {

template <class Integer>
class IntegerRange {
 public:
  struct iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = Integer;
    using difference_type = std::ptrdiff_t;
    using pointer = const Integer*;
    using reference = Integer;

    constexpr Integer operator*() const { return value; }
    constexpr iterator& operator++() {
      ++value;
      return *this;
    }
    constexpr iterator operator++(int) { return {value++}; }
    constexpr bool operator==(iterator other) const { return value == other.value; }
    constexpr bool operator!=(iterator other) const { return value != other.value; }

    Integer value;
  };

  // It is empty unless `first` is below `last`.
  constexpr IntegerRange(Integer first, Integer last)
      : first_(first), last_(last < first ? first : last) {}
  constexpr iterator begin() const { return {first_}; }
  constexpr iterator end() const { return {last_}; }

 private:
  Integer first_;
  Integer last_;
};

template <class First, class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
constexpr IntegerRange<Integer> irange(First begin, Integer end) {
  return {static_cast<Integer>(begin), end};
}

template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
constexpr IntegerRange<Integer> irange(Integer end) {
  return irange(0, end);
}

template <class Iterator>
int64_t multiply_integers(Iterator first, Iterator last) {
  int64_t product = 1;
  for (; first != last; ++first) product *= static_cast<int64_t>(*first);
  return product;
}

template <class Container>
int64_t multiply_integers(const Container& numbers) {
  return multiply_integers(numbers.begin(), numbers.end());
}

template <class Container>
int64_t sum_integers(const Container& numbers) {
  int64_t sum = 0;
  for (const auto number : numbers) sum += static_cast<int64_t>(number);
  return sum;
}

}  // namespace taper
