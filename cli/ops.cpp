// `taper ops`: prints the op list of some models, for SELECTED_OP_LIST.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "commands.h"
#include "taper/module.h"

namespace taper::cli {

void ops_command(const Options& options) {
  std::map<std::string, bool> is_known;
  for (const std::string& path : options.models) {
    const ModelInfo model = inspect(path);
    for (const auto& [name, count] : model.op_counts) {
      // The rest are Python's functions, and the control flow of an export.
      const size_t colons = name.find("::");
      if (colons == std::string::npos || name.starts_with("higher_order::")) continue;
      is_known[printable(name.substr(0, name.find('.', colons)))] |=
          std::ranges::count(model.unsupported_ops, name) ==
          std::ranges::count(model.left_out_ops, name);
    }
  }
  // cmake/OpList.cmake looks for this line.
  fmt::print("# From taper ops, with every branch\n");
  for (const auto& [name, known] : is_known) {
    // An unknown one may be the program's own, or lie in a branch that never runs.
    known ? fmt::print("- {}\n", name) : fmt::print("# {}: taper has no such op\n", name);
  }
}

}  // namespace taper::cli
