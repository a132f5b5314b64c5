// The op table: the rows of every family. It is the only root from which a program reaches kernels.
#include <array>
#include <unordered_map>

#include "ops/row.h"

namespace taper {

#define TAPER_FAMILY(name) OpList name##_ops();
#include "ops/families.inc"
#undef TAPER_FAMILY

namespace {

constexpr std::array kFamilies{
#define TAPER_FAMILY(name) &name##_ops,
#include "ops/families.inc"
#undef TAPER_FAMILY
};

std::string_view without_overload(std::string_view name) { return name.substr(0, name.find('.')); }

}  // namespace

std::vector<const Op*> find_overloads(std::string_view name) {
  static const auto index = [] {
    std::unordered_map<std::string_view, std::vector<const Op*>> overloads;
    for (const Op* op : all_ops()) overloads[without_overload(op->name)].push_back(op);
    return overloads;
  }();
  const auto found = index.find(name);
  return found != index.end() ? found->second : registered_overloads(name);
}

const Op* find_op(std::string_view name) {
  for (const Op* op : find_overloads(without_overload(name))) {
    if (op->name == name) return op;
  }
  return nullptr;
}

bool is_left_out([[maybe_unused]] std::string_view name) {
#if defined(TAPER_HAS_OP_LIST)
  return name.find("::") < name.find('.') && is_listed(TAPER_OMITTED_OPS, name) &&
         registered_overloads(without_overload(name)).empty();
#else
  return false;
#endif
}

std::vector<const Op*> all_ops() {
  std::vector<const Op*> ops;
  for (const auto family : kFamilies) {
    for (const Op& op : family()) ops.push_back(&op);
  }
  return ops;
}

}  // namespace taper
