// Shapes, dtypes and devices on streams, and the messages of TORCH_CHECK. Only a user's program
// includes this, since the library has no iostreams.
#pragma once

#include <sstream>

#include "taper/array_ref.h"
#include "taper/device.h"
#include "taper/dtype.h"

namespace taper {

inline std::ostream& operator<<(std::ostream& out, Device device) { return out << device.str(); }
inline std::ostream& operator<<(std::ostream& out, ScalarType dtype) {
  return out << dtype_name(dtype);
}

template <class T>
std::ostream& operator<<(std::ostream& out, ArrayRef<T> list) {
  out << '[';
  for (const T& element : list) out << (&element == list.begin() ? "" : ", ") << element;
  return out << ']';
}

namespace detail {

template <class... Parts>
[[noreturn]] void fail_check(const char* condition, const Parts&... parts) {
  std::ostringstream message;
  ((message << parts), ...);
  if (message.str().empty()) message << "expected " << condition;
  throw Error(message.str());
}

}  // namespace detail
}  // namespace taper

// Before C++20 the parts cannot be absent, so TORCH_CHECK adds an empty one.
#define TAPER_CHECK_FIRST(text, condition, ...) \
  ((condition) ? void() : ::taper::detail::fail_check(text, __VA_ARGS__))
