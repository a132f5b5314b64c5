// What the nodes of an exported graph call.
#pragma once

#include <map>
#include <string>

#include "formats/json.h"

namespace taper::formats::pt2 {

// "torch.ops.aten.add.Tensor" is "aten::add.Tensor". A Python function keeps its name.
std::string op_name_of(const Json& node);

// The builtin behind an op name or a Python function on numbers, or nothing.
std::string_view builtin_for(std::string_view name);

bool is_supported(std::string_view name);

// How often the program calls each op, by the names that `op_name_of` gives.
std::map<std::string, int64_t> count_ops(const Json& graph_module);

// The member of an OutputSpec that names what it updates, or null if it updates nothing.
const char* mutation_target_key(const Json& spec);

// A functionalized program returns the new values of what it updates, and this op writes them back.
inline constexpr std::string_view kWriteBackOp = "aten::copy_";
inline constexpr std::string_view kCond = "higher_order::cond";
inline constexpr std::string_view kWhileLoop = "higher_order::while_loop";
inline constexpr std::string_view kMap = "higher_order::map_impl";
inline constexpr std::string_view kScan = "higher_order::scan";
inline constexpr std::string_view kGradModeWrapper = "higher_order::wrap_with_set_grad_enabled";
inline constexpr std::string_view kAutocastWrapper = "higher_order::wrap_with_autocast";

}  // namespace taper::formats::pt2
