#include "core/check.h"

#include <array>
#include <cstdio>

#include "taper/tensor_base.h"

namespace taper {
namespace {

std::string text_of(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), size_t(std::snprintf(digits.data(), digits.size(), "%g", number))};
}

std::string text_of(const Scalar& number) {
  if (number.isBoolean()) return number.toBool() ? "True" : "False";
  return number.isFloatingPoint() ? str(number.toDouble()) : str(number.toLong());
}

std::string text_of(IntArrayRef sizes) {
  std::string list;
  for (const int64_t size : sizes) list += str(list.empty() ? "" : ", ", size);
  return str("[", list, "]");
}

std::string text_of(const TensorBase& tensor) {
  return tensor.defined() ? str(tensor.scalar_type(), " ", tensor.sizes()) : "an undefined tensor";
}

}  // namespace

std::string Text::str() const {
  switch (kind_) {
    case kLiteral: return static_cast<const char*>(object_);
    case kCharacters:
      return std::string(std::string_view(static_cast<const char*>(run_.first), run_.count));
    case kString: return *static_cast<const std::string*>(object_);
    case kSigned: return std::to_string(integer_);
    case kUnsigned: return std::to_string(uint64_t(integer_));
    case kReal: return text_of(real_);
    case kScalar: return text_of(*static_cast<const Scalar*>(object_));
    case kDtype: return std::string(dtype_name(ScalarType(integer_)));
    case kDevice: return static_cast<const Device*>(object_)->str();
    case kSizes: return text_of(IntArrayRef(static_cast<const int64_t*>(run_.first), run_.count));
    default: return text_of(*static_cast<const TensorBase*>(object_));
  }
}

std::string join_text(std::initializer_list<Text> parts) {
  std::string joined;
  for (const Text& part : parts) joined += part.str();
  return joined;
}

void throw_text(std::initializer_list<Text> parts) { throw Error(join_text(parts)); }

}  // namespace taper
