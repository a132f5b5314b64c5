// The one exception type that taper throws.
#pragma once

#include <stdexcept>

#include "taper/api.h"

namespace taper {

class TAPER_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  const char* what_without_backtrace() const noexcept { return what(); }
};

}  // namespace taper
