// Building messages and throwing errors. It avoids iostreams, which would dwarf a phone's build.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

#include "core/dims.h"
#include "taper/device.h"
#include "taper/dtype.h"
#include "taper/error.h"

namespace taper {

class Scalar;
class TensorBase;

// One part of a message. Shapes read "[2, 3]", and tensors "float32 [2, 3]".
struct Text {
  Text(const char* text);
  Text(std::string_view text);
  Text(const std::string& text);
  template <std::integral T>
  Text(T number) : value(std::to_string(number)) {}
  Text(double number);
  Text(const Scalar& number);
  Text(ScalarType type);
  Text(Device device);
  Text(IntArrayRef sizes);
  Text(const Dims& sizes);
  Text(const std::vector<int64_t>& sizes);
  Text(const TensorBase& tensor);

  std::string value;
};

std::string join_text(std::initializer_list<Text> parts);

template <class... Parts>
std::string str(const Parts&... parts) {
  return join_text({Text(parts)...});
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error(str(parts...));
}

}  // namespace taper

// Throws an Error made of the remaining arguments, which are evaluated only then.
#define TAPER_CHECK(condition, ...) ((condition) ? void() : ::taper::fail(__VA_ARGS__))
