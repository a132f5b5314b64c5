// Reading decimal numbers exactly, whatever the host program's locale.
#pragma once

#include <string_view>

namespace taper {

// The nearest double to a well-formed number such as "-1.5e+3".
double parse_decimal(std::string_view text);

}  // namespace taper
