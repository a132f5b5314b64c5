// The exceptions that taper throws. All are Errors.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "taper/api.h"

namespace taper {

class TAPER_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Error(const std::string& message, const std::string& /*backtrace*/) : Error(message) {}

  std::string msg() const { return what(); }
  const char* what_without_backtrace() const noexcept { return what(); }

  // Throws another error of the same type, so that adding context does not change who catches it.
  [[noreturn]] virtual void rethrow_with(const std::string& message) const;
};

// LinAlgError is for a matrix that is singular or indefinite, or that has no decomposition, and
// IndexError for an index or a dimension that is out of range. The rest are for programs' own
// checks, such as TORCH_CHECK_VALUE.
#define TAPER_ERRORS(X) \
  X(LinAlgError) X(IndexError) X(ValueError) X(TypeError) X(NotImplementedError) X(OutOfMemoryError)

#define TAPER_ERROR(Name)                                                      \
  class TAPER_API Name : public Error {                                        \
   public:                                                                     \
    using Error::Error;                                                        \
    [[noreturn]] void rethrow_with(const std::string& message) const override; \
  };
TAPER_ERRORS(TAPER_ERROR)
#undef TAPER_ERROR

// Spells out as \xNN whatever a terminal would obey rather than show, and bytes that are no UTF-8.
TAPER_API std::string printable(std::string_view text);

}  // namespace taper
