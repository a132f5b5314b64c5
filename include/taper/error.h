// The one exception type that taper throws.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "taper/api.h"

namespace taper {

class TAPER_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  const char* what_without_backtrace() const noexcept { return what(); }
};

// Spells out as \xNN whatever a terminal would obey rather than show, and bytes that are no UTF-8.
TAPER_API std::string printable(std::string_view text);

}  // namespace taper
