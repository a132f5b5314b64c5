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

#if defined(TAPER_HAS_OP_LIST)
// FNV-1a. The names themselves would take five times the room.
constexpr uint32_t fingerprint(std::string_view name) {
  uint32_t hash = 2166136261U;
  for (const char letter : name) hash = (hash ^ uint8_t(letter)) * 16777619U;
  return hash;
}

constexpr auto kOmitted = [] {
  constexpr auto kNames = std::to_array<std::string_view>({TAPER_OMITTED_OPS});
  std::array<uint32_t, kNames.size()> fingerprints{};
  std::ranges::transform(kNames, fingerprints.begin(), fingerprint);
  return fingerprints;
}();
#endif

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
  const std::string_view base = without_overload(name);
  return std::ranges::count(kOmitted, fingerprint(base)) > 0 && !is_selected(base) &&
         registered_overloads(base).empty();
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
