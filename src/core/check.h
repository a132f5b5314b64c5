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

// The parts of a message. Each is one word, and their kinds are a constant, so that each of the
// thousands of checks is a few stores, with nothing to unwind.
namespace phrasing {

enum Kind : uint8_t {
  kLiteral,
  kView,
  kString,
  kSigned,
  kUnsigned,
  kReal,
  kScalar,
  kDtype,
  kDevice,
  kSizes,
  kDims,
  kVector,
  kTensor,
};

union Word {
  const void* object;
  int64_t integer;
  double real;
};

template <Kind Which>
struct Part {
  static constexpr Kind kKind = Which;
  Word word;
};

// Shapes read "[2, 3]", and tensors "float32 [2, 3]".
inline Part<kLiteral> part(const char* text) { return {{text}}; }
inline Part<kView> part(const std::string_view& text) { return {{&text}}; }
inline Part<kString> part(const std::string& text) { return {{&text}}; }
template <std::integral T>
Part<std::is_signed_v<T> ? kSigned : kUnsigned> part(T number) {
  return {{.integer = static_cast<int64_t>(number)}};
}
inline Part<kReal> part(double number) { return {{.real = number}}; }
inline Part<kScalar> part(const Scalar& number) { return {{&number}}; }
inline Part<kDtype> part(ScalarType type) { return {{.integer = static_cast<int64_t>(type)}}; }
inline Part<kDevice> part(const Device& device) { return {{&device}}; }
inline Part<kSizes> part(const IntArrayRef& sizes) { return {{&sizes}}; }
inline Part<kDims> part(const Dims& sizes) { return {{&sizes}}; }
inline Part<kVector> part(const std::vector<int64_t>& sizes) { return {{&sizes}}; }
inline Part<kTensor> part(const TensorBase& tensor) { return {{&tensor}}; }

template <Kind... Kinds>
inline constexpr Kind kList[]{Kinds...};

std::string join(const Kind* kinds, std::initializer_list<Word> words);
[[noreturn, gnu::cold]] void raise(const Kind* kinds, std::initializer_list<Word> words);

}  // namespace phrasing

template <class... Parts>
[[gnu::always_inline]] inline std::string str(const Parts&... parts) {
  return phrasing::join(phrasing::kList<decltype(phrasing::part(parts))::kKind...>,
                        {phrasing::part(parts).word...});
}

template <class... Parts>
[[noreturn, gnu::always_inline]] inline void fail(const Parts&... parts) {
  phrasing::raise(phrasing::kList<decltype(phrasing::part(parts))::kKind...>,
                  {phrasing::part(parts).word...});
}

}  // namespace taper

// Throws an Error made of the remaining arguments, which are evaluated only then.
#define TAPER_CHECK(condition, ...) ((condition) ? void() : ::taper::fail(__VA_ARGS__))
