// Keeps text from a file from acting on a terminal.
#include <bit>
#include <cstdint>

#include "taper/error.h"

namespace taper {
namespace {

// The bytes in the first character of `text`, or 0 if it is a control character or is not UTF-8.
size_t printable_length(std::string_view text) {
  const auto byte = [&](size_t index) { return static_cast<uint8_t>(text[index]); };
  if (byte(0) < 0x80) return byte(0) >= ' ' && byte(0) != 0x7f ? 1 : 0;
  const size_t length = std::countl_one(byte(0));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  uint32_t code = byte(0) & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if (std::countl_one(byte(i)) != 1) return 0;
    code = (code << 6) | (byte(i) & 0x3fU);
  }
  const uint32_t least = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  const bool reorders_text =
      (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code >= least && code <= 0x10ffff && !is_surrogate && !reorders_text ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    const auto byte = static_cast<uint8_t>(text.front());
    result += text.substr(0, length);
    if (length == 0) result += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return result;
}

}  // namespace taper
