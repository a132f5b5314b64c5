// What a build from an op list keeps of a table, decided at compile time.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#if defined(TAPER_HAS_OP_LIST)
#include "selected_ops.h"
#endif

namespace taper {

// `taper ops` lists the ops of every branch, and PyTorch only those that it did not fold away.
#if defined(TAPER_HAS_OP_LIST)
inline constexpr bool kListsEveryBranch = TAPER_LISTS_EVERY_BRANCH;
#else
inline constexpr bool kListsEveryBranch = true;
#endif

// An op list is a string such as " aten::add aten::relu ", with a space on both sides of each name.
constexpr bool is_listed(std::string_view list, std::string_view name) {
  const std::string_view base = name.substr(0, name.find('.'));
  for (size_t at = list.find(base, 1); at != std::string_view::npos; at = list.find(base, at + 1)) {
    if (list[at - 1] == ' ' && list.substr(at + base.size()).starts_with(' ')) return true;
  }
  return false;
}

constexpr bool is_selected([[maybe_unused]] std::string_view name) {
#if defined(TAPER_HAS_OP_LIST)
  return is_listed(TAPER_SELECTED_OPS, name);
#else
  return true;
#endif
}

// The rows whose names `Keeps` accepts. Without an op list, those are all.
template <const auto& Rows, auto Keeps>
auto rows_where() {
  using Row = std::remove_cvref_t<decltype(Rows[0])>;
#if defined(TAPER_HAS_OP_LIST)
  static constexpr auto kKept = [] {
    std::array<Row, std::ranges::count_if(Rows, Keeps, &Row::name)> kept{};
    std::ranges::copy_if(Rows, kept.begin(), Keeps, &Row::name);
    return kept;
  }();
  return std::span<const Row>(kKept);
#else
  return std::span<const Row>(Rows);
#endif
}

}  // namespace taper
