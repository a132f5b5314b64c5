// The errors' tables live here alone. A build from an op list has type information only in this
// file, so that a program can still ask an error for its type.
#include "taper/error.h"

namespace taper {

#define DEFINE_RETHROW(Name) \
  void Name::rethrow_with(const std::string& message) const { throw Name(message); }
DEFINE_RETHROW(Error)
TAPER_ERRORS(DEFINE_RETHROW)

}  // namespace taper
