// AnyValue: an argument or a result of a module whose type is known only at run time.
#pragma once

#include <any>
#include <type_traits>
#include <typeinfo>
#include <utility>

#include "taper/api.h"

namespace taper::nn {
namespace detail {

[[noreturn]] TAPER_API void fail_type(const char* what, const std::type_info& expected,
                                      const std::type_info& actual);

}  // namespace detail

class AnyValue {
 public:
  template <class T, class = std::enable_if_t<!std::is_same_v<std::decay_t<T>, AnyValue>>>
  explicit AnyValue(T&& value) : value_(std::forward<T>(value)) {}

  const std::type_info& type_info() const noexcept { return value_.type(); }

  // The type must be the very one that was stored. Otherwise the first gives null, and the others
  // throw.
  template <class T>
  T* try_get() {
    return std::any_cast<T>(&value_);
  }
  template <class T>
  T get() {
    return checked<T>("a value");
  }
  template <class T>
  T& checked(const char* what) {
    T* value = try_get<T>();
    if (value == nullptr) detail::fail_type(what, typeid(T), type_info());
    return *value;
  }

 private:
  std::any value_;
};

}  // namespace taper::nn
