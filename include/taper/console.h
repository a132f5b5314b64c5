// Printing to the console, and the standard containers on streams, which libtorch programs count
// on. Only a user's program includes this, since <iostream> brings a static initializer.
#pragma once

#include <iostream>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "taper/messages.h"

namespace taper {

inline void print(const Tensor& tensor, int64_t line_width = 80) {
  print(std::cout, tensor, line_width);
}

namespace detail {
template <class Container>
std::ostream& print_elements(std::ostream& out, const Container& container);
}

}  // namespace taper

// Only here does every caller find them, whatever the elements are.
namespace std {

template <class First, class Second>
ostream& operator<<(ostream& out, const pair<First, Second>& both);

template <class... Parameters>
ostream& operator<<(ostream& out, const vector<Parameters...>& container) {
  return taper::detail::print_elements(out, container);
}

template <class... Parameters>
ostream& operator<<(ostream& out, const map<Parameters...>& container) {
  return taper::detail::print_elements(out, container);
}

template <class... Parameters>
ostream& operator<<(ostream& out, const set<Parameters...>& container) {
  return taper::detail::print_elements(out, container);
}

template <class First, class Second>
ostream& operator<<(ostream& out, const pair<First, Second>& both) {
  return out << '(' << both.first << ", " << both.second << ')';
}

}  // namespace std

template <class Container>
std::ostream& taper::detail::print_elements(std::ostream& out, const Container& container) {
  constexpr int kMostShown = 100;
  int shown = 0;
  for (const auto& element : container) {
    if (shown > 0) out << ' ';
    if (shown++ == kMostShown) return out << "...";
    out << element;
  }
  return out;
}
