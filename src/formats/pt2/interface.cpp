#include "formats/pt2/interface.h"

#include "core/shape.h"
#include "formats/file.h"
#include "formats/pt2/schema.h"

namespace taper::formats::pt2 {
namespace {

using program::Nesting;

ValueInfo describe_value(const Argument& argument, const TensorTable& tensors) {
  if (argument.kind == Argument::Kind::kList) fail_damaged("an input or result is not flat");
  ValueInfo info{.name = printable(argument.name)};
  if (argument.kind == Argument::Kind::kLiteral) info.constant = argument.value;
  if (argument.value.isScalar()) {
    info.dtype = argument.value.toScalar().type();
    info.type = argument.value.isBool() ? "bool" : (argument.value.isInt() ? "int" : "float");
  } else if (info.constant) {
    info.type = argument.value.isString() ? "str" : "NoneType";
  } else {
    const TensorMeta meta = read_tensor_meta(tensors[argument.name]);
    info.has_shape = true;
    info.dtype = meta.dtype;
    info.sizes = IntArrayRef(meta.geometry.sizes).vec();
    info.example_sizes = IntArrayRef(meta.example.sizes).vec();
  }
  return info;
}

void add_input(const Json& spec, const TensorTable& tensors, Model& model) {
  const bool is_constant = spec.key() == "constant_input";
  const Argument argument = read_argument(spec[is_constant ? "value" : "arg"]);
  ValueInfo& input = model.info.inputs.emplace_back(describe_value(argument, tensors));
  Dims& strides = model.exported->input_strides.emplace_back();
  if (is_constant) input.name = printable(spec["name"].string());
  if (!input.has_shape) return;
  strides = read_tensor_meta(tensors[argument.name]).example.strides;
  extent(input.example_sizes, strides);
}

// The context of a dict, or of a class that is flattened like one, is its keys as a JSON list.
std::vector<IValue> read_keys(const Json& tree) {
  const Json* context = tree.find("context");
  if (context == nullptr || !context->is_string() || !context->string().starts_with('[')) return {};
  const JsonDocument document(std::string(context->string()), "the keys of a dict");
  std::vector<IValue> keys;
  for (const Json& key : document.root().elements()) {
    if (!key.is_string() && !key.is_number()) return {};
    keys.push_back(key.is_string() ? IValue(std::string(key.string())) : IValue(key.integer()));
  }
  return keys;
}

// A named tuple, or any other container with no keys, becomes a tuple of its values.
Nesting read_nesting(const Json& tree) {
  const Json* type = tree.find("type");
  if (type == nullptr) return {};
  Nesting nesting{type->string() == "builtins.list" ? Nesting::Kind::kList : Nesting::Kind::kTuple};
  for (const Json& child : tree["children_spec"].elements()) {
    nesting.children.push_back(read_nesting(child));
  }
  std::vector<IValue> keys = read_keys(tree);
  if (keys.size() == nesting.children.size() &&
      (!keys.empty() || type->string() == "builtins.dict")) {
    nesting.kind = Nesting::Kind::kDict;
    nesting.keys = std::move(keys);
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
  ExportedCall& call = *model.exported;
  call.result = read_tree_spec(signature["out_spec"], model.info.results.size());
  const Nesting both = read_tree_spec(signature["in_spec"], model.info.inputs.size());
  if (both.children.size() != 2 || both.children[1].kind != Nesting::Kind::kDict) {
    fail_damaged("\"in_spec\" is not arguments and keywords");
  }
  const Nesting& keywords = both.children[1];
  call.arguments = both.children[0].children;
  call.positional_count = call.arguments.size();
  if (const Json* names = signature.find("forward_arg_names")) {
    for (const Json& name : names->elements()) call.argument_names.emplace_back(name.string());
  }
  call.argument_names.resize(call.positional_count);
  call.arguments.insert(call.arguments.end(), keywords.children.begin(), keywords.children.end());
  for (const IValue& key : keywords.keys) call.argument_names.push_back(key.toStringRef());
}

}  // namespace

bool is_user_input(const Json& spec) {
  return spec.key() == "user_input" || spec.key() == "constant_input";
}

Model read_interface(const Json& graph_module) {
  const TensorTable tensors(graph_module["graph"]);
  const Json& signature = graph_module["signature"];
  Model model{.exported = ExportedCall()};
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

}  // namespace taper::formats::pt2
