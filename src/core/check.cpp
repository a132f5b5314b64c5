#include "core/check.h"

#include <array>
#include <cstdio>

#include "taper/tensor_base.h"

namespace taper::phrasing {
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

template <class T>
const T& object_in(Word word) {
  return *static_cast<const T*>(word.object);
}

std::string text_of(Kind kind, Word word) {
  switch (kind) {
    case kLiteral: return static_cast<const char*>(word.object);
    case kView: return std::string(object_in<std::string_view>(word));
    case kString: return object_in<std::string>(word);
    case kSigned: return std::to_string(word.integer);
    case kUnsigned: return std::to_string(uint64_t(word.integer));
    case kReal: return text_of(word.real);
    case kScalar: return text_of(object_in<Scalar>(word));
    case kDtype: return std::string(dtype_name(ScalarType(word.integer)));
    case kDevice: return object_in<Device>(word).str();
    case kSizes: return text_of(object_in<IntArrayRef>(word));
    case kDims: return text_of(IntArrayRef(object_in<Dims>(word)));
    case kVector: return text_of(IntArrayRef(object_in<std::vector<int64_t>>(word)));
    default: return text_of(object_in<TensorBase>(word));
  }
}

}  // namespace

std::string join(const Kind* kinds, std::initializer_list<Word> words) {
  std::string joined;
  for (const Word word : words) joined += text_of(*kinds++, word);
  return joined;
}

void raise(const Kind* kinds, std::initializer_list<Word> words) {
  throw Error(join(kinds, words));
}

}  // namespace taper::phrasing
