// Text for people: error messages, and names and shapes that came from a file.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "taper/error.h"
#include "taper/module.h"

namespace taper::cli {

inline constexpr double kMebibyte = 1024.0 * 1024.0;

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

// Such as "float32 [1, 3, 224, 224]".
std::string describe(ScalarType dtype, IntArrayRef sizes);

// Its dtype and sizes, with "?" for a dynamic one, or else its type.
std::string describe(const ValueInfo& value);

// The model of a GPU that is in use, as its driver names it. The CPU gives its instruction set.
std::string hardware_name(Device device);

// A tensor's dtype and sizes, or any other value as Python writes it.
std::string describe(const IValue& value);

}  // namespace taper::cli
