#include "formats/pt2/interface.h"

#include <algorithm>
#include <map>

#include "core/shape.h"
#include "formats/file.h"
#include "formats/pt2/schema.h"

namespace taper::formats::pt2 {
namespace {

using program::Nesting;

[[noreturn]] void fail_dynamic(const std::string& name, const std::string& detail) {
  fail("input \"", name, "\" is dynamic (", detail, "), which is not supported yet; export the ",
       "model with fixed shapes, that is, without dynamic_shapes");
}

// The dtypes and shapes that the export recorded, by the names of the values.
class TensorTable {
 public:
  explicit TensorTable(const Json& graph) {
    for (const Json& meta : graph["tensor_values"].members()) metas_[meta.key()] = &meta;
  }

  TensorMeta operator[](std::string_view name) const {
    const auto found = metas_.find(name);
    if (found == metas_.end()) fail_damaged("the tensor ", quoted(name), " has no shape");
    return read_tensor_meta(*found->second);
  }

 private:
  std::map<std::string_view, const Json*> metas_;
};

ValueInfo describe_value(const Argument& argument, const TensorTable& tensors) {
  if (argument.kind == Argument::Kind::kList) fail_damaged("an input or result is not flat");
  ValueInfo info{.name = printable(argument.name)};
  if (argument.kind == Argument::Kind::kLiteral) info.constant = argument.value;
  if (argument.value.isScalar()) info.dtype = argument.value.toScalar().type();
  if (argument.value.isTensor()) {
    const TensorMeta meta = tensors[argument.name];
    info.dtype = meta.dtype;
    info.sizes = IntArrayRef(meta.geometry.sizes).vec();
  }
  return info;
}

void add_input(const Json& spec, const TensorTable& tensors, Model& model) {
  const bool is_constant = spec.key() == "constant_input";
  const Argument argument = read_argument(spec[is_constant ? "value" : "arg"]);
  ValueInfo& input = model.info.inputs.emplace_back(describe_value(argument, tensors));
  Dims& strides = model.input_strides.emplace_back();
  if (is_constant) input.name = printable(spec["name"].string());
  if (input.constant) return;
  if (!argument.value.isTensor()) fail_dynamic(input.name, "a number that may vary");
  strides = tensors[argument.name].geometry.strides;
  if (std::ranges::count(input.sizes, kSymbolic) == 0) extent(input.sizes, strides);
}

// A dict, a named tuple or any other container becomes a tuple of its values.
Nesting read_nesting(const Json& tree) {
  const Json* type = tree.find("type");
  if (type == nullptr) return {};
  Nesting nesting{type->string() == "builtins.list" ? Nesting::Kind::kList : Nesting::Kind::kTuple};
  for (const Json& child : tree["children_spec"].elements()) {
    nesting.children.push_back(read_nesting(child));
  }
  return nesting;
}

// A serialized pytree is a string that holds the JSON `[protocol, tree]`.
Nesting read_tree_spec(const Json& spec, size_t leaf_count) {
  const JsonDocument document(std::string(spec.string()), spec.key());
  const std::span<const Json> parts = document.root().elements();
  if (parts.size() != 2) fail_damaged(quoted(spec.key()), " is not a protocol and a tree");
  Nesting nesting = read_nesting(parts[1]);
  if (nesting.leaf_count() != leaf_count) {
    fail_damaged(quoted(spec.key()), ": expected ", leaf_count, " values, got ",
                 nesting.leaf_count());
  }
  return nesting;
}

void read_call_signature(const Json& graph_module, Model& model) {
  const std::span<const Json> modules = graph_module["module_call_graph"].elements();
  if (modules.empty()) fail_damaged("\"module_call_graph\" is empty");
  const Json& signature = modules.front()["signature"];
  model.result = read_tree_spec(signature["out_spec"], model.info.results.size());
  const Nesting call = read_tree_spec(signature["in_spec"], model.info.inputs.size());
  for (const Nesting& args_or_kwargs : call.children) {
    for (const Nesting& argument : args_or_kwargs.children) model.arguments.push_back(argument);
  }
}

}  // namespace

bool is_user_input(const Json& spec) {
  return spec.key() == "user_input" || spec.key() == "constant_input";
}

Model read_interface(const Json& graph_module) {
  const TensorTable tensors(graph_module["graph"]);
  const Json& signature = graph_module["signature"];
  Model model;
  for (const Json& spec : signature["input_specs"].elements()) {
    if (is_user_input(spec.only_member())) add_input(spec.only_member(), tensors, model);
  }
  for (const Json& spec : signature["output_specs"].elements()) {
    const Json* result = spec.find("user_output");
    if (result == nullptr) continue;
    model.info.results.push_back(describe_value(read_argument((*result)["arg"]), tensors));
  }
  read_call_signature(graph_module, model);
  return model;
}

void check_fixed_shapes(const ModelInfo& info) {
  for (const ValueInfo& input : info.inputs) {
    const auto dynamic = std::ranges::find(input.sizes, kSymbolic);
    if (dynamic == input.sizes.end()) continue;
    fail_dynamic(input.name, str("in dimension ", dynamic - input.sizes.begin()));
  }
}

}  // namespace taper::formats::pt2
