// Values on streams, character for character as libtorch prints them, and messages made of them.
#pragma once

#include <sstream>
#include <string>
#include <string_view>

#include "taper/ivalue.h"

namespace taper {

// The enumerator's name, such as "Float".
TAPER_API const char* toString(ScalarType dtype);
TAPER_API std::string DeviceTypeName(DeviceType type, bool lower_case = false);

// A matrix that is wider than a line comes in groups of columns.
TAPER_API std::ostream& print(std::ostream& out, const Tensor& tensor, int64_t line_width);
inline std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  return print(out, tensor, 80);
}

TAPER_API std::ostream& operator<<(std::ostream& out, const Scalar& number);
TAPER_API std::ostream& operator<<(std::ostream& out, const IValue& value);
TAPER_API std::ostream& operator<<(std::ostream& out, const TensorOptions& options);
TAPER_API std::ostream& operator<<(std::ostream& out, Layout layout);
TAPER_API std::ostream& operator<<(std::ostream& out, MemoryFormat format);

inline std::ostream& operator<<(std::ostream& out, ScalarType dtype) {
  return out << toString(dtype);
}
inline std::ostream& operator<<(std::ostream& out, TypeMeta dtype) { return out << dtype.name(); }
inline std::ostream& operator<<(std::ostream& out, Device device) { return out << device.str(); }
inline std::ostream& operator<<(std::ostream& out, DeviceType type) { return out << Device(type); }
inline std::ostream& operator<<(std::ostream& out, Half number) { return out << float{number}; }
inline std::ostream& operator<<(std::ostream& out, BFloat16 number) { return out << float{number}; }
inline std::ostream& operator<<(std::ostream& out, const DeprecatedTypeProperties& type) {
  return out << type.toString();
}

template <class T>
std::ostream& operator<<(std::ostream& out, ArrayRef<T> list) {
  out << '[';
  for (const T& element : list) out << (&element == list.begin() ? "" : ", ") << element;
  return out << ']';
}

namespace indexing {
TAPER_API std::ostream& operator<<(std::ostream& out, const Slice& slice);
TAPER_API std::ostream& operator<<(std::ostream& out, const TensorIndex& index);
TAPER_API std::ostream& operator<<(std::ostream& out, const std::vector<TensorIndex>& indices);
}  // namespace indexing

namespace messages {

template <class... Parts>
std::string str(const Parts&... parts) {
  std::ostringstream text;
  ((text << parts), ...);
  return text.str();
}

template <class Container>
std::string Join(const std::string& separator, const Container& parts) {
  std::ostringstream text;
  std::string_view before;
  for (const auto& part : parts) text << std::exchange(before, separator) << part;
  return text.str();
}

template <class Exception, class... Parts>
[[noreturn]] void fail_check(const char* condition, const Parts&... parts) {
  const std::string message = messages::str(parts...);
  throw Exception(message.empty() ? messages::str("expected ", condition) : message);
}

// What TORCH_CHECK_EQ and its kin stream to. `Failure() & Failure() << parts` throws them.
class Failure {
 public:
  template <class Part>
  Failure& operator<<(const Part& part) {
    text_ << part;
    return *this;
  }
  [[noreturn]] void operator&(const Failure& other) const { throw Error(other.text_.str()); }

 private:
  std::ostringstream text_;
};

// Writes a line to the standard error.
TAPER_API void warn(const std::string& message);

}  // namespace messages
}  // namespace taper
