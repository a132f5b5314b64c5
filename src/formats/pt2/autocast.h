// Autocast. An exported program leaves its conversions out, but records the dtype of every result.
#pragma once

#include <string_view>

#include "program/callee.h"

namespace taper::formats::pt2 {

// What converts one argument of an op that gave `result` under autocast. It is empty if nothing
// does.
program::Builtin autocast_conversion(std::string_view op, ScalarType result);

}  // namespace taper::formats::pt2
