#include "core/decimal.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "core/check.h"

namespace taper {

// `strtod` expects the locale's decimal point, so the point is moved into the exponent first.
double parse_decimal(std::string_view text) {
  constexpr int64_t kLargestExponent = int64_t{1} << 40;
  const size_t e = std::min(text.find_first_of("eE"), text.size());
  int64_t exponent = 0;
  if (e < text.size()) {
    exponent = std::strtoll(std::string(text.substr(e + 1)).c_str(), nullptr, 10);
    exponent = std::clamp(exponent, -kLargestExponent, kLargestExponent);
  }
  std::string digits(text.substr(0, e));
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<int64_t>(digits.size() - point);
  }
  return std::strtod(str(digits, "e", exponent).c_str(), nullptr);
}

}  // namespace taper
