// ExpandingArray: one value for each axis, which may be written as one value for all.
#pragma once

#include <array>
#include <iosfwd>
#include <optional>
#include <vector>

#include "taper/array_ref.h"

namespace taper {
namespace detail {

TAPER_API void check_axis_count(size_t expected, size_t count);

}  // namespace detail

template <size_t D, class T = int64_t>
class ExpandingArray {
 public:
  ExpandingArray(T value) { values_.fill(value); }
  ExpandingArray(const std::array<T, D>& values) : values_(values) {}
  ExpandingArray(ArrayRef<T> values) { assign(values); }
  ExpandingArray(std::initializer_list<T> values) { assign(ArrayRef<T>(values)); }
  ExpandingArray(const std::vector<T>& values) { assign(ArrayRef<T>(values)); }

  std::array<T, D>& operator*() { return values_; }
  const std::array<T, D>& operator*() const { return values_; }
  std::array<T, D>* operator->() { return &values_; }
  const std::array<T, D>* operator->() const { return &values_; }
  operator ArrayRef<T>() const { return {values_.data(), D}; }
  size_t size() const noexcept { return D; }

 protected:
  ExpandingArray() = default;

  template <class Value>
  void assign(ArrayRef<Value> values) {
    detail::check_axis_count(D, values.size());
    for (size_t axis = 0; axis < D; ++axis) values_[axis] = values[axis];
  }

  std::array<T, D> values_{};
};

// The same, where an axis may have no value.
template <size_t D, class T = int64_t>
class ExpandingArrayWithOptionalElem : public ExpandingArray<D, std::optional<T>> {
 public:
  using ExpandingArray<D, std::optional<T>>::ExpandingArray;
  ExpandingArrayWithOptionalElem(T value) { this->values_.fill(value); }
  ExpandingArrayWithOptionalElem(const std::array<T, D>& values) {
    this->assign(ArrayRef<T>(values));
  }
  ExpandingArrayWithOptionalElem(ArrayRef<T> values) { this->assign(values); }
  ExpandingArrayWithOptionalElem(std::initializer_list<T> values) {
    this->assign(ArrayRef<T>(values));
  }
  ExpandingArrayWithOptionalElem(const std::vector<T>& values) {
    this->assign(ArrayRef<T>(values));
  }
};

namespace detail {

template <class Stream, class T>
void print_axis(Stream& out, const T& value) {
  out << value;
}

template <class Stream, class T>
void print_axis(Stream& out, const std::optional<T>& value) {
  value ? out << *value : out << "None";
}

}  // namespace detail

// One axis prints as "3", and more as "[3, 3]".
template <class Char, size_t D, class T>
std::basic_ostream<Char>& operator<<(std::basic_ostream<Char>& out,
                                     const ExpandingArray<D, T>& array) {
  for (size_t axis = 0; axis < D; ++axis) {
    if (D > 1) out << (axis == 0 ? "[" : ", ");
    detail::print_axis(out, (*array)[axis]);
  }
  return D > 1 ? out << ']' : out;
}

}  // namespace taper
