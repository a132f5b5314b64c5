// Lists in messages and signatures.
#pragma once

#include <string>
#include <string_view>

namespace taper {

// Adds an item to a list that reads "a, b, c".
inline void append_listed(std::string& list, std::string_view item) {
  list.append(list.empty() ? "" : ", ").append(item);
}

}  // namespace taper
