// Vulkan's functions, through volk.
#pragma once

// The build renames volk's globals, so that they cannot clash with a program's own use of Vulkan.
#include <volk_names.h>
// This must follow.
#include <volk.h>

#include <vector>

namespace taper::vulkan {

// Throws unless the result is success.
void check(VkResult result, const char* doing);

// For Vulkan's functions that are called once for a count, and again for the items.
template <class Item, class List>
std::vector<Item> listed(const List& list) {
  uint32_t count = 0;
  list(&count, nullptr);
  std::vector<Item> items(count);
  if (count > 0) list(&count, items.data());
  items.resize(count);
  return items;
}

}  // namespace taper::vulkan
