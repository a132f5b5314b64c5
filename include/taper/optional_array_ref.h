// An ArrayRef that may be absent.
#pragma once

#include <optional>

#include "taper/array_ref.h"

namespace taper {

// Unlike a plain std::optional, it can be written as `1` or `{1, 2}` in a call.
template <class T>
class OptionalArrayRef : public std::optional<ArrayRef<T>> {
  using Base = std::optional<ArrayRef<T>>;

 public:
  constexpr OptionalArrayRef() = default;
  constexpr OptionalArrayRef(std::nullopt_t) {}
  constexpr OptionalArrayRef(const Base& optional) : Base(optional) {}
  constexpr OptionalArrayRef(const T& element) : Base(ArrayRef<T>(element)) {}
  constexpr OptionalArrayRef(const std::initializer_list<T>& list) : Base(ArrayRef<T>(list)) {}
  template <class Container, class = decltype(std::declval<const Container&>().data())>
  constexpr OptionalArrayRef(const Container& container) : Base(ArrayRef<T>(container)) {}
};

using OptionalIntArrayRef = OptionalArrayRef<int64_t>;

}  // namespace taper
