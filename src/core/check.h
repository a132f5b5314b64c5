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

// One part of a message. Shapes read "[2, 3]", and tensors "float32 [2, 3]". It only points to its
// value, so that each of the thousands of checks is a few stores, with nothing to unwind.
class Text {
 public:
  Text(const char* text) : kind_(kLiteral), object_(text) {}
  Text(std::string_view text) : kind_(kCharacters), run_{text.data(), text.size()} {}
  Text(const std::string& text) : kind_(kString), object_(&text) {}
  template <std::integral T>
  Text(T number) : kind_(std::is_signed_v<T> ? kSigned : kUnsigned), integer_(int64_t(number)) {}
  Text(double number) : kind_(kReal), real_(number) {}
  Text(const Scalar& number) : kind_(kScalar), object_(&number) {}
  Text(ScalarType type) : kind_(kDtype), integer_(int64_t(type)) {}
  Text(const Device& device) : kind_(kDevice), object_(&device) {}
  Text(IntArrayRef sizes) : kind_(kSizes), run_{sizes.data(), sizes.size()} {}
  Text(const Dims& sizes) : Text(IntArrayRef(sizes)) {}
  Text(const std::vector<int64_t>& sizes) : Text(IntArrayRef(sizes)) {}
  Text(const TensorBase& tensor) : kind_(kTensor), object_(&tensor) {}

  std::string str() const;

 private:
  enum Kind : uint8_t {
    kLiteral,
    kCharacters,
    kString,
    kSigned,
    kUnsigned,
    kReal,
    kScalar,
    kDtype,
    kDevice,
    kSizes,
    kTensor,
  };

  struct Run {
    const void* first;
    size_t count;
  };

  Kind kind_;
  union {
    const void* object_;
    Run run_;
    int64_t integer_;
    double real_;
  };
};

std::string join_text(std::initializer_list<Text> parts);
[[noreturn, gnu::cold]] void throw_text(std::initializer_list<Text> parts);

template <class... Parts>
std::string str(const Parts&... parts) {
  return join_text({Text(parts)...});
}

template <class... Parts>
[[noreturn, gnu::always_inline]] inline void fail(const Parts&... parts) {
  throw_text({Text(parts)...});
}

}  // namespace taper

// Throws an Error made of the remaining arguments, which are evaluated only then.
#define TAPER_CHECK(condition, ...) ((condition) ? void() : ::taper::fail(__VA_ARGS__))
