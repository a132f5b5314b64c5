#include "core/check.h"

#include <array>
#include <cstdio>

#include "taper/tensor_base.h"

namespace taper {

Text::Text(const char* text) : value(text) {}
Text::Text(std::string_view text) : value(text) {}
Text::Text(const std::string& text) : Text(std::string_view(text)) {}
Text::Text(Device device) : value(device.str()) {}
Text::Text(ScalarType type) : value(dtype_name(type)) {}
Text::Text(const Dims& sizes) : Text(IntArrayRef(sizes)) {}
Text::Text(const std::vector<int64_t>& sizes) : Text(IntArrayRef(sizes)) {}

Text::Text(double number) {
  std::array<char, 32> digits{};
  const int length = std::snprintf(digits.data(), digits.size(), "%g", number);
  value.assign(digits.data(), length);
}

Text::Text(const Scalar& number) {
  if (number.isBoolean()) {
    value = number.toBool() ? "True" : "False";
  } else {
    value = number.isFloatingPoint() ? str(number.toDouble()) : str(number.toLong());
  }
}

Text::Text(IntArrayRef sizes) : value("[") {
  for (const int64_t size : sizes) {
    if (value.size() > 1) value += ", ";
    value += std::to_string(size);
  }
  value += ']';
}

Text::Text(const TensorBase& tensor)
    : value(tensor.defined() ? str(tensor.scalar_type(), " ", tensor.sizes())
                             : "an undefined tensor") {}

std::string join_text(std::initializer_list<Text> parts) {
  std::string joined;
  for (const Text& part : parts) joined += part.value;
  return joined;
}

}  // namespace taper
