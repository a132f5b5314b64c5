#include "core/python_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "core/check.h"
#include "core/containers.h"

namespace taper {
namespace {

constexpr int kDeepest = 8;

std::string number_text(const IValue& number) {
  if (number.isBool()) return number.toBool() ? "True" : "False";
  if (number.isInt()) return str(number.toInt());
  const double real = number.toDouble() + 0.0;  // which drops the sign of a zero
  const bool is_whole = std::abs(real) < 0x1p63 && real == std::trunc(real);
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), is_whole ? "%.0f." : "%.17g", real);
  // Some locales have a decimal comma.
  std::ranges::replace(digits, ',', '.');
  return digits.data();
}

std::string text_of(const IValue& value, bool quotes, int depth) {
  if (value.isTensor()) return str(value.toTensor());
  if (value.isScalar()) return number_text(value);
  if (value.isString()) return quotes ? str("\"", value.toStringRef(), "\"") : value.toStringRef();
  if (value.isDevice()) return value.toDevice().str();
  if (value.isObject()) return str("<", value.toObject()->type->name, " object>");
  if (value.isNone()) return "None";
  if (depth == kDeepest) return "...";
  const ArrayRef<IValue> parts = *ivalue::parts_of(value);
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text += value.isGenericDict() && i % 2 == 1 ? ": " : ", ";
    text += text_of(parts[i], quotes, depth + 1);
  }
  if (value.isTuple()) return str("(", text, parts.size() == 1 ? ",)" : ")");
  return value.isList() ? str("[", text, "]") : str("{", text, "}");
}

}  // namespace

std::string python_text(const IValue& value, bool quotes) { return text_of(value, quotes, 0); }

}  // namespace taper
