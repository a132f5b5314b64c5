// Values as text, the way that TorchScript's `str` writes them.
#pragma once

#include <string>

#include "taper/ivalue.h"

namespace taper {

// A tensor shows its dtype and shape. With `quotes`, a string is quoted.
std::string python_text(const IValue& value, bool quotes = false);

}  // namespace taper
