// TORCH_ARG: a field of an options struct, with a getter and a setter that can be chained.
#pragma once

#include <utility>

// A default may follow, as in `TORCH_ARG(double, eps) = 1e-5;`.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses.
#define TORCH_ARG(Type, name)                                 \
 public:                                                      \
  auto name(Type new_##name) -> decltype(*this) {             \
    this->name##_ = ::std::move(new_##name);                  \
    return *this;                                             \
  }                                                           \
  const Type& name() const noexcept { return this->name##_; } \
  Type& name() noexcept { return this->name##_; }             \
                                                              \
 private:                                                     \
  Type name##_
// NOLINTEND(bugprone-macro-parentheses)
