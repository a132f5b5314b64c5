// Text for people: error messages, and names and shapes that came from a file.
#include "text.h"

#include <fmt/format.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

namespace taper::cli {
namespace {

bool is_control(unsigned code) {
  const bool reorders_text =
      (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders_text;
}

template <class Predicate>
std::string escape_unless(std::string_view text, Predicate keeps) {
  std::string result;
  while (!text.empty()) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code = 0;
    if (rapidjson::UTF8<>::Decode(stream, &code) && keeps(code)) {
      result += text.substr(0, stream.Tell());
      text.remove_prefix(stream.Tell());
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
      text.remove_prefix(1);
    }
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) {
  return escape_unless(text, [](unsigned code) { return !is_control(code); });
}

std::string valid_utf8(std::string_view text) {
  return escape_unless(text, [](unsigned) { return true; });
}

std::string describe(ScalarType dtype, IntArrayRef sizes) {
  return fmt::format("{} [{}]", dtype_name(dtype), fmt::join(sizes, ", "));
}

std::string describe(const IValue& value) {
  if (value.isTensor()) return describe(value.toTensor().dtype(), value.toTensor().sizes());
  if (value.isBool()) return value.toBool() ? "True" : "False";
  if (value.isInt()) return std::to_string(value.toInt());
  if (value.isDouble()) return fmt::format("{:#}", value.toDouble());
  if (value.isString()) return fmt::format("\"{}\"", value.toStringRef());
  return value.tagKind();
}

}  // namespace taper::cli
