// Values as numbers and as text: `int`, `float`, `str`, `hex`, `hash`, `format` and the like.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>

#include "core/decimal.h"
#include "core/primitive.h"
#include "core/python_text.h"
#include "core/storage.h"
#include "program/builtins/builtins.h"

namespace taper::program {
namespace {

using A = Arguments;

bool take_any(std::string_view& text, std::string_view characters) {
  const bool is_there = !text.empty() && characters.find(text[0]) != std::string_view::npos;
  text.remove_prefix(size_t{is_there});
  return is_there;
}

size_t take_digits(std::string_view& text) {
  size_t count = 0;
  while (take_any(text, "0123456789")) ++count;
  return count;
}

// As with C's `strtod`, spaces may come before a number but not after it.
std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\n"), text.size()));
}

int64_t parse_integer(const std::string& text) {
  std::string_view digits = without_indent(text);
  if (!digits.starts_with("+-")) take_any(digits, "+");
  int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  TAPER_CHECK(error == std::errc() && end == digits.end(), "expected an integer, got \"", text,
              "\"");
  return number;
}

bool is_real(std::string_view text) {
  take_any(text, "+-");
  for (const std::string_view word : {"inf", "infinity", "nan"}) {
    if (std::ranges::equal(text, word, {}, [](char c) { return c | ('a' ^ 'A'); })) return true;
  }
  size_t digits = take_digits(text);
  if (take_any(text, ".")) digits += take_digits(text);
  if (take_any(text, "eE")) {
    take_any(text, "+-");
    if (take_digits(text) == 0) return false;
  }
  return digits > 0 && text.empty();
}

double parse_real(const std::string& text) {
  TAPER_CHECK(is_real(without_indent(text)), "expected a number, got \"", text, "\"");
  return parse_decimal(text);
}

// A number, or a tensor with one element.
Scalar number_in(const IValue& value) {
  return value.isTensor() ? value.toTensor().item() : value.toScalar();
}

Outcome as_integer(A a) {
  return a[0].isString() ? parse_integer(a[0].toStringRef()) : number_in(a[0]).toLong();
}

Outcome as_real(A a) {
  return a[0].isString() ? parse_real(a[0].toStringRef()) : number_in(a[0]).toDouble();
}

template <int Base, char Letter>
Outcome in_base(A a) {
  const int64_t number = a[0].toInt();
  const auto bits = static_cast<uint64_t>(number);
  std::array<char, 65> digits{};
  std::to_chars(digits.begin(), digits.end(), number < 0 ? -bits : bits, Base);
  return str(number < 0 ? "-0" : "0", std::string{Letter}, digits.data());
}

// A recording has stand-ins for tensors and objects, and so cannot know their addresses.
size_t address_of(const IValue& value) {
  if (is_recording()) throw ValueNeeded();
  return std::hash<const void*>()(ivalue::identity_of(value));
}

// The numbers are libtorch's, which takes them from the C++ library.
size_t hash_of(const IValue& value, int depth = 0) {
  if (value.isDouble()) return std::hash<double>()(value.toDouble());
  if (value.isScalar()) return value.toScalar().toLong();
  if (value.isString()) return std::hash<std::string>()(value.toStringRef());
  if (value.isNone() || value.isTensor() || value.isDevice()) return address_of(value);
  TAPER_CHECK(value.isTuple() && depth < ivalue::kMostNesting, "a ", value.tagKind(),
              " has no hash");
  constexpr size_t kGoldenRatio = 0x9e3779b9;
  size_t hash = 0;
  for (const IValue& element : ivalue::elements_of(value))
    hash ^= hash_of(element, depth + 1) + kGoldenRatio + (hash << 6) + (hash >> 2);
  return hash;
}

Outcome character(A a) { return std::string{static_cast<char>(a[0].toInt())}; }

Outcome format(A a) {
  const std::string& pattern = a[0].toStringRef();
  std::string text;
  size_t start = 0;
  for (size_t next = 1, at = 0; (at = pattern.find("{}", start)) != std::string::npos;
       start = at + 2) {
    text += pattern.substr(start, at - start) + python_text(a.at(next++));
  }
  return text + pattern.substr(start);
}

// `kind` is the letter after a percent sign.
std::string formatted(const IValue& value, char kind) {
  if (kind == 'd' || kind == 'i') return str(value.toScalar().toLong());
  if (kind == 'c' && value.isInt()) return character(value)->toStringRef();
  if (kind == 'c' || kind == 's') return python_text(value);
  TAPER_CHECK(kind == 'f' || kind == 'F' || kind == 'e' || kind == 'E',
              "expected one of %d, %i, %c, %s, %f and %e, got %", std::string{kind});
  std::array<char, 400> digits{};
  const double number = value.toScalar().toDouble();
  if (kind == 'E') {
    std::snprintf(digits.data(), digits.size(), "%E", number);
  } else {
    std::snprintf(digits.data(), digits.size(), kind == 'e' ? "%e" : "%f", number);
  }
  return digits.data();
}

Outcome percent_format(A arguments) {
  const std::string& pattern = arguments[0].toStringRef();
  const bool is_packed = arguments.size() == 2 && arguments[1].isTuple();
  const A a = is_packed ? ivalue::elements_of(arguments[1]) : arguments.slice(1);
  std::string text;
  for (size_t i = 0, next = 0; i < pattern.size(); ++i) {
    const char kind = pattern[i] == '%' && i + 1 < pattern.size() ? pattern[++i] : '%';
    text += kind == '%' ? std::string{pattern[i]} : formatted(a.at(next++), kind);
  }
  return text;
}

constexpr BuiltinRow kRows[]{
    {"aten::Int", 1, 1, as_integer},
    {"aten::IntImplicit", 1, 1, as_integer},
    {"aten::Float", 1, 1, as_real},
    {"aten::FloatImplicit", 1, 1, as_real},
    {"aten::ScalarImplicit", 1, 1, [](A a) -> Outcome { return number_in(a[0]); }},
    {"aten::Bool", 1, 1, [](A a) -> Outcome { return number_in(a[0]).toBool(); }},
    {"aten::hash", 1, 1, [](A a) -> Outcome { return hash_of(a[0]); }},
    {"prim::id", 1, 1, [](A a) -> Outcome { return address_of(a[0]); }},
    {"aten::str", 1, 1, [](A a) -> Outcome { return python_text(a[0]); }},
    {"aten::bin", 1, 1, in_base<2, 'b'>},
    {"aten::oct", 1, 1, in_base<8, 'o'>},
    {"aten::hex", 1, 1, in_base<16, 'x'>},
    {"aten::chr", 1, 1, character},
    {"aten::format", 1, kAnyCount, format},
    {"aten::percentFormat", 1, kAnyCount, percent_format},
};

}  // namespace

std::span<const BuiltinRow> conversion_builtins() { return built<kRows>(); }

}  // namespace taper::program
