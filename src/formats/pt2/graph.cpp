#include "formats/pt2/graph.h"

#include <algorithm>
#include <optional>

#include "formats/pt2/interface.h"
#include "program/builder.h"

namespace taper::formats::pt2 {
namespace {

using program::Builder;
using program::Slot;
using program::Value;

// A functionalized program returns the new values of what it updates, and this op writes them back.
constexpr std::string_view kWriteBackOp = "aten::copy_";
constexpr std::string_view kAttentionOp = "aten::scaled_dot_product_attention";

// "torch.ops.aten.add.Tensor" is "aten::add.Tensor". A Python function keeps its name.
std::string op_name_of(const Json& node) {
  constexpr std::string_view kPrefix = "torch.ops.";
  constexpr std::string_view kDefault = ".default";
  std::string_view target = node["target"].string();
  if (!target.starts_with(kPrefix)) return printable(target);
  target.remove_prefix(kPrefix.size());
  if (target.ends_with(kDefault)) target.remove_suffix(kDefault.size());
  std::string name = printable(target);
  if (const size_t dot = name.find('.'); dot != std::string::npos) name.replace(dot, 1, "::");
  return name;
}

const Op& op_named(std::string_view name) {
  const Op* op = find_op(name);
  TAPER_CHECK(op != nullptr, "this build of taper lacks the op ", name);
  return *op;
}

// A subgraph in a `with` block that has no effect on inference.
struct Wrapper {
  const Json& graph;
  std::span<const Json> operands;
};

std::optional<Wrapper> as_wrapper(const Json& node) {
  const std::string_view target = node["target"].string();
  const std::span<const Json> inputs = node["inputs"].elements();
  const auto body_at = [&](size_t index) {
    return Wrapper{inputs[index]["arg"]["as_graph"]["graph"], inputs.subspan(index + 1)};
  };
  // The arguments are (enabled, body, ...).
  if (target == "torch.ops.higher_order.wrap_with_set_grad_enabled" && inputs.size() > 1) {
    return body_at(1);
  }
  // The arguments are (device, dtype, enabled, cache_enabled, body, ...).
  if (target == "torch.ops.higher_order.wrap_with_autocast" && inputs.size() > 4 &&
      !inputs[2]["arg"]["as_bool"].boolean()) {
    return body_at(4);
  }
  return std::nullopt;
}

void count_ops_in(const Json& graph, std::map<std::string, int64_t>& counts) {
  for (const Json& node : graph["nodes"].elements()) {
    if (!as_wrapper(node)) ++counts[op_name_of(node)];
    for (const Json& input : node["inputs"].elements()) {
      if (const Json* body = input["arg"].find("as_graph")) count_ops_in((*body)["graph"], counts);
    }
  }
}

// The member of an OutputSpec that names what it updates, or null if it updates nothing.
const char* mutation_target_key(const Json& spec) {
  if (spec.key() == "buffer_mutation") return "buffer_name";
  if (spec.key() == "parameter_mutation") return "parameter_name";
  return spec.key() == "user_input_mutation" ? "user_input_name" : nullptr;
}

uint32_t count_user_inputs(const Json& signature) {
  return std::ranges::count_if(signature["input_specs"].elements(),
                               [](const Json& spec) { return is_user_input(spec.only_member()); });
}

class Translator {
 public:
  Translator(const Json& signature, const WeightCatalog& catalog, Weights& weights)
      : signature_(signature),
        catalog_(catalog),
        weights_(weights),
        builder_(count_user_inputs(signature)) {}

  program::Program translate(const Json& graph) && {
    Scope scope = declare_inputs();
    translate_nodes(graph, scope);
    std::vector<Slot> results = translate_outputs(scope);
    return std::move(builder_).finish(std::move(results));
  }

 private:
  // A weight gets its constant at its first use, so that one without any is never read.
  struct Binding {
    std::optional<Value> value;
    std::string_view weight_name;
  };
  using Scope = std::map<std::string_view, Binding>;

  static void define(Scope& scope, std::string_view name, Binding binding) {
    if (!scope.emplace(name, std::move(binding)).second) {
      fail_damaged("the value ", quoted(name), " is defined twice");
    }
  }

  Scope declare_inputs() {
    Scope scope;
    uint32_t position = 0;
    for (const Json& choice : signature_["input_specs"].elements()) {
      const Json& spec = choice.only_member();
      if (spec.key() == "constant_input") {
        ++position;  // the graph holds its value wherever it is used
      } else if (spec.key() == "user_input") {
        const Argument input = read_argument(spec["arg"]);
        define(scope, input.name, {Value{Builder::input(position++), input.value}});
      } else {
        declare_weight(spec, scope);
      }
    }
    return scope;
  }

  static void declare_weight(const Json& spec, Scope& scope) {
    const std::string_view kind = spec.key();
    TAPER_CHECK(kind == "parameter" || kind == "buffer" || kind == "tensor_constant",
                "inputs of the kind ", quoted(kind),
                " are not supported; export the model without script objects and ops with effects");
    define(scope, spec["arg"]["name"].string(), {.weight_name = spec[str(kind, "_name")].string()});
  }

  Value weight_named(std::string_view name) {
    const auto [known, is_new] = weight_values_.try_emplace(name);
    if (is_new) {
      known->second = builder_.constant(Tensor());
      weights_.add(known->second.slot, catalog_.find(name));
    }
    return known->second;
  }

  Value look_up(std::string_view name, const Scope& scope) {
    const auto found = scope.find(name);
    if (found == scope.end()) fail_damaged("the value ", quoted(name), " is used but not defined");
    const auto& [value, weight_name] = found->second;
    return value ? *value : weight_named(weight_name);
  }

  Value value_of(const Argument& argument, const Scope& scope) {
    if (argument.kind == Argument::Kind::kLiteral) return builder_.constant(argument.value);
    if (argument.kind == Argument::Kind::kReference) return look_up(argument.name, scope);
    std::vector<Value> elements;
    elements.reserve(argument.elements.size());
    for (const Argument& element : argument.elements) elements.push_back(value_of(element, scope));
    return builder_.list(elements);
  }

  void translate_nodes(const Json& graph, Scope& scope) {
    for (const Json& node : graph["nodes"].elements()) {
      if (const std::optional<Wrapper> wrapper = as_wrapper(node)) {
        inline_wrapper(*wrapper, node["outputs"].elements(), scope);
      } else {
        translate_call(node, graph, scope);
      }
    }
  }

  void translate_call(const Json& node, const Json& graph, Scope& scope) {
    const Op& op = op_named(op_name_of(node));
    const Json* name = node.find("name");
    const std::string node_name = name != nullptr ? printable(name->string()) : "";
    try {
      std::vector<program::NamedValue> arguments;
      for (const Json& input : node["inputs"].elements()) {
        arguments.push_back({input["name"].string(), value_of(read_argument(input["arg"]), scope)});
      }
      const std::span<const Json> outputs = node["outputs"].elements();
      Slot result = builder_.call(op, node_name, arguments);
      if (op.name == kAttentionOp && outputs.size() == 1) {
        result = with_traced_layout(result, graph["tensor_values"][read_argument(outputs[0]).name]);
      }
      define_outputs(outputs, result, scope);
    } catch (const Error& error) {
      fail(program::describe_call(op.name, node_name), ": ", error.what());
    }
  }

  Slot with_traced_layout(Slot tensor, const Json& meta) {
    const Value strides =
        builder_.constant(IntArrayRef(read_tensor_meta(meta).geometry.strides).vec());
    return builder_.call(op_named("taper::with_traced_layout"), "",
                         {{"self", {tensor, Tensor()}}, {"strides", strides}});
  }

  // The file has no getitem nodes: a node names each element of its tuple or list itself.
  void define_outputs(std::span<const Json> outputs, Slot result, Scope& scope) {
    Argument tuple{Argument::Kind::kList};
    for (const Json& output : outputs) tuple.elements.push_back(read_argument(output));
    if (outputs.empty()) return;
    define_pattern(outputs.size() == 1 ? tuple.elements.front() : tuple, result, scope);
  }

  void define_pattern(const Argument& pattern, Slot slot, Scope& scope) {
    if (pattern.kind == Argument::Kind::kReference) {
      define(scope, pattern.name, {Value{slot, pattern.value}});
    } else if (pattern.kind == Argument::Kind::kList) {
      const std::vector<Slot> slots = builder_.unpack(slot, pattern.elements.size());
      for (size_t i = 0; i < slots.size(); ++i)
        define_pattern(pattern.elements[i], slots[i], scope);
    }
  }

  // Gives the values of one scope new names in another.
  void pass_values(const std::vector<const Json*>& values, const Scope& from,
                   std::span<const Json> names, Scope& to) {
    if (values.size() != names.size()) {
      fail_damaged("a subgraph passes ", values.size(), " values, not ", names.size());
    }
    for (size_t i = 0; i < names.size(); ++i) {
      const Argument name = read_argument(names[i]);
      if (name.kind != Argument::Kind::kReference) continue;
      define(to, name.name, {value_of(read_argument(*values[i]), from)});
    }
  }

  void inline_wrapper(const Wrapper& wrapper, std::span<const Json> outputs, Scope& scope) {
    Scope inner;
    std::vector<const Json*> operands;
    for (const Json& operand : wrapper.operands) operands.push_back(&operand["arg"]);
    pass_values(operands, scope, wrapper.graph["inputs"].elements(), inner);
    translate_nodes(wrapper.graph, inner);
    std::vector<const Json*> results;
    for (const Json& result : wrapper.graph["outputs"].elements()) results.push_back(&result);
    // A node with no results lists one None.
    if (!results.empty()) pass_values(results, inner, outputs, scope);
  }

  std::vector<Slot> translate_outputs(const Scope& scope) {
    std::vector<Slot> results;
    for (const Json& choice : signature_["output_specs"].elements()) {
      const Json& spec = choice.only_member();
      if (spec.key() == "user_output") {
        results.push_back(value_of(read_argument(spec["arg"]), scope).slot);
      } else {
        write_back(spec, scope);
      }
    }
    return results;
  }

  void write_back(const Json& spec, const Scope& scope) {
    const char* target_key = mutation_target_key(spec);
    TAPER_CHECK(target_key != nullptr, "results of the kind ", quoted(spec.key()),
                " are not supported; export the model's forward pass alone");
    const std::string_view name = spec[target_key].string();
    const Value target =
        spec.key() == "user_input_mutation" ? look_up(name, scope) : weight_named(name);
    const Value source = look_up(spec["arg"]["name"].string(), scope);
    builder_.call(op_named(kWriteBackOp), printable(name), {{"self", target}, {"src", source}});
  }

  const Json& signature_;
  const WeightCatalog& catalog_;
  Weights& weights_;
  Builder builder_;
  std::map<std::string_view, Value> weight_values_;
};

}  // namespace

std::map<std::string, int64_t> count_ops(const Json& graph_module) {
  std::map<std::string, int64_t> counts;
  count_ops_in(graph_module["graph"], counts);
  for (const Json& spec : graph_module["signature"]["output_specs"].elements()) {
    if (mutation_target_key(spec.only_member()) != nullptr) ++counts[std::string(kWriteBackOp)];
  }
  return counts;
}

program::Program translate_graph(const Json& graph_module, const WeightCatalog& catalog,
                                 Weights& weights) {
  return Translator(graph_module["signature"], catalog, weights).translate(graph_module["graph"]);
}

}  // namespace taper::formats::pt2
