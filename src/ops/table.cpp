// The op table: the rows of every family. It is the only root from which a program reaches kernels.
#include <array>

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

}  // namespace

const Op* find_op(std::string_view name) {
  for (const auto family : kFamilies) {
    for (const Op& op : family()) {
      if (op.name == name && op.call != nullptr) return &op;
    }
  }
  return nullptr;
}

std::vector<const Op*> all_ops() {
  std::vector<const Op*> ops;
  for (const auto family : kFamilies) {
    for (const Op& op : family()) {
      if (op.call != nullptr) ops.push_back(&op);
    }
  }
  return ops;
}

}  // namespace taper
