#include "formats/pt2/graph.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "formats/pt2/autocast.h"
#include "formats/pt2/batches.h"
#include "formats/pt2/guards.h"
#include "formats/pt2/interface.h"
#include "formats/pt2/schema.h"
#include "formats/pt2/targets.h"

namespace taper::formats::pt2 {
namespace {

using program::Builder;
using program::Callee;
using program::Slot;
using Nodes = std::span<const Json>;

// A value while its function is being built.
struct Value {
  Slot slot;
  // A constant's value. For a register, any value of its kind, such as an undefined Tensor.
  IValue example;
};

using Values = std::vector<Value>;

std::vector<Slot> slots_of(const Values& values) {
  std::vector<Slot> slots(values.size());
  std::ranges::transform(values, slots.begin(), &Value::slot);
  return slots;
}

std::string origin_of(std::string_view op, const Json& node) {
  const Json* name = node.find("name");
  return name == nullptr ? str(op) : str(op, " (node \"", printable(name->string()), "\")");
}

const Json& argument_at(const Json& node, size_t index) {
  const Nodes inputs = node["inputs"].elements();
  if (index >= inputs.size()) fail_damaged("a node lacks an argument");
  return inputs[index]["arg"];
}

const Json& take_first(Nodes& nodes) {
  if (nodes.empty()) fail_damaged("a vmap has no end");
  return std::exchange(nodes, nodes.subspan(1)).front();
}

// The nodes that give the results of the vmap whose start comes just before `rest`.
std::vector<const Json*> results_of_vmap(Nodes rest) {
  // Translating takes stack for each level.
  constexpr int kDeepest = 64;
  std::vector<const Json*> results;
  for (int depth = 1; depth > 0;) {
    const Json& node = take_first(rest);
    const VmapStep step = vmap_step_of(op_name_of(node));
    if (step == VmapStep::kResult && depth == 1) results.push_back(&node);
    depth += int{step == VmapStep::kStart} - int{step == VmapStep::kEnd};
    TAPER_CHECK(depth <= kDeepest, "expected vmaps nested at most ", kDeepest, " deep");
  }
  return results;
}

class Translator {
 public:
  Translator(const Json& root, const Model& model, Weights& weights)
      : signature_(root["graph_module"]["signature"]),
        weights_(weights),
        builder_(std::vector<program::FormalParameter>(model.info.inputs.size())) {
    emit_guards(root, model, builder_);
  }

  program::Function translate(const Json& graph) && {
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
    std::string_view weight_kind;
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
      } else if (spec.key() == "token") {
        define(scope, spec["arg"]["name"].string(), {token()});
      } else {
        declare_weight(spec, scope);
      }
    }
    return scope;
  }

  void declare_weight(const Json& spec, Scope& scope) {
    const std::string_view kind = spec.key();
    TAPER_CHECK(kind == "parameter" || kind == "buffer" || kind == "tensor_constant",
                "inputs of the kind ", quoted(kind),
                " are not supported; export the model without script objects");
    const std::string_view name = spec[str(kind, "_name")].string();
    weights_.declare(name);
    define(scope, spec["arg"]["name"].string(), {.weight_name = name, .weight_kind = kind});
  }

  Value constant(IValue value) { return {builder_.constant(value), std::move(value)}; }

  // Nodes run in their order anyway, so one stands for nothing.
  Value token() { return constant(empty({0})); }

  Value weight_named(std::string_view name, std::string_view kind) {
    const auto [known, is_new] = weight_values_.try_emplace(name);
    if (is_new) known->second = constant(weights_.read(name, kind));
    return known->second;
  }

  Value look_up(std::string_view name, const Scope& scope) {
    const auto found = scope.find(name);
    if (found == scope.end()) fail_damaged("the value ", quoted(name), " is used but not defined");
    const auto& [value, weight_name, weight_kind] = found->second;
    return value ? *value : weight_named(weight_name, weight_kind);
  }

  Value value_of(const Argument& argument, const Scope& scope) {
    if (argument.kind == Argument::Kind::kLiteral) return constant(argument.value);
    if (argument.kind == Argument::Kind::kReference) return look_up(argument.name, scope);
    const Values elements = elements_of(argument, scope);
    std::vector<IValue> examples(elements.size());
    std::ranges::transform(elements, examples.begin(), &Value::example);
    return {builder_.call("prim::ListConstruct", slots_of(elements)), std::move(examples)};
  }

  Values elements_of(const Argument& list, const Scope& scope) {
    Values values;
    for (const Argument& element : list.elements) values.push_back(value_of(element, scope));
    if (list.kind == Argument::Kind::kLiteral) {
      for (const IValue& element : list.value.toListRef()) values.push_back(constant(element));
    }
    return values;
  }

  void translate_nodes(const Json& graph, Scope& scope) {
    const TensorTable tensors(graph);
    for (Nodes rest = graph["nodes"].elements(); !rest.empty();)
      translate_next(rest, tensors, scope);
  }

  // Takes a node, or a whole vmap, from the front of `rest`.
  void translate_next(Nodes& rest, const TensorTable& tensors, Scope& scope) {
    const Json& node = take_first(rest);
    const std::string name = op_name_of(node);
    if (name == kCond) {
      translate_cond(node, scope);
    } else if (name == kWhileLoop) {
      translate_while_loop(node, scope);
    } else if (name == kMap || name == kScan) {
      translate_scan(node, name == kScan, scope);
    } else if (name == kGradModeWrapper || name == kAutocastWrapper) {
      inline_wrapper(node, name == kAutocastWrapper, scope);
    } else if (name == kSubgraph) {
      // The arguments are (body, its name, operands...).
      name_values(inline_graph(argument_at(node, 0), arguments_from(node, 2, scope)),
                  node["outputs"].elements(), scope);
    } else if (vmap_step_of(name) == VmapStep::kStart) {
      translate_vmap(node, rest, tensors, scope);
    } else if (vmap_step_of(name) != VmapStep::kPrepare) {
      translate_call(node, name, tensors, scope);
    }
  }

  Values arguments_from(const Json& node, size_t first, const Scope& scope) {
    Values values;
    for (size_t i = first; i < node["inputs"].elements().size(); ++i)
      values.push_back(value_of(read_argument(argument_at(node, i)), scope));
    return values;
  }

  Slot call_op(std::string_view name, std::string origin, const Values& arguments,
               ArrayRef<std::string_view> keywords = {}) {
    const std::vector<const Op*> ops = ops_for(name);
    TAPER_CHECK(!ops.empty(), "this build of taper lacks the op ", name);
    Callee callee(ops, arguments.size() - keywords.size(), keywords);
    std::vector<IValue> examples(arguments.size());
    std::ranges::transform(arguments, examples.begin(), &Value::example);
    callee.check(examples);
    return builder_.call(std::move(callee), std::move(origin), slots_of(arguments));
  }

  void translate_call(const Json& node, const std::string& name, const TensorTable& tensors,
                      Scope& scope) try {
    Values arguments;
    std::vector<std::string_view> keywords;
    const bool has_token = passes_token(node);
    if (has_token) name_values({token()}, Nodes(node["outputs"].elements()).first(1), scope);
    for (const Json& input : Nodes(node["inputs"].elements()).subspan(has_token ? 2 : 0)) {
      arguments.push_back(value_of(read_argument(input["arg"]), scope));
      // With a token, only keyword-only arguments have names.
      const std::string_view keyword = input["name"].string();
      if (!has_token || !keyword.empty() || !keywords.empty()) keywords.push_back(keyword);
    }
    const Nodes outputs = Nodes(node["outputs"].elements()).subspan(has_token ? 1 : 0);
    const Json* first = outputs.empty() ? nullptr : outputs[0].find("as_tensor");
    const auto first_meta = [&] { return read_tensor_meta(tensors[(*first)["name"].string()]); };
    if (is_autocast_ && first != nullptr) autocast(name, first_meta().dtype, arguments);

    const std::string_view builtin = builtin_for(name);
    Slot result = builtin.empty()
                      ? call_op(name, origin_of(name, node), arguments, keywords)
                      : builder_.call(builtin, slots_of(arguments), origin_of(name, node));
    if (name == "aten::scaled_dot_product_attention" && first != nullptr) {
      const Dims strides = first_meta().example.strides;
      if (std::ranges::count(strides, kSymbolic) == 0) {
        result = call_op("taper::with_traced_layout", "",
                         {{result, Tensor()}, constant(IntArrayRef(strides).vec())});
      }
    }
    define_outputs(outputs, result, scope);
  } catch (const Error& error) {
    fail(origin_of(name, node), ": ", error.what());
  }

  void autocast(std::string_view op, ScalarType result, Values& arguments) {
    const program::Builtin convert = autocast_conversion(op, result);
    for (Value& argument : arguments) {
      if (!convert || (!argument.example.isTensor() && !argument.example.isTensorList())) continue;
      argument.slot = builder_.call(Callee(convert), "autocast", {argument.slot});
    }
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
      const std::vector<Slot> slots = builder_.unpack(slot, pattern.elements.size(), "");
      for (size_t i = 0; i < slots.size(); ++i)
        define_pattern(pattern.elements[i], slots[i], scope);
    }
  }

  static void name_values(const Values& values, Nodes names, Scope& scope) {
    // A node with no results lists one None.
    if (values.empty()) return;
    if (values.size() != names.size()) {
      fail_damaged("a subgraph passes ", values.size(), " values, not ", names.size());
    }
    for (size_t i = 0; i < names.size(); ++i) {
      const Argument name = read_argument(names[i]);
      if (name.kind == Argument::Kind::kReference)
        define(scope, name.name, {Value{values[i].slot, name.value}});
    }
  }

  // Emits the subgraph that an argument holds, and gives its results.
  Values inline_graph(const Json& argument, const Values& inputs) {
    const Json& graph = argument["as_graph"]["graph"];
    Scope scope;
    name_values(inputs, graph["inputs"].elements(), scope);
    translate_nodes(graph, scope);
    Values results;
    for (const Json& result : graph["outputs"].elements())
      results.push_back(value_of(read_argument(result), scope));
    return results;
  }

  void with_grad_mode(bool on, const std::function<void()>& emit) {
    const Slot was_on = builder_.call("aten::is_grad_enabled", {});
    builder_.call("aten::set_grad_enabled", {builder_.constant(on)});
    emit();
    builder_.call("aten::set_grad_enabled", {was_on});
  }

  // The arguments are (enabled, body, ...), or for autocast (device, dtype, enabled, cache, body,
  // ...).
  void inline_wrapper(const Json& node, bool is_autocast, Scope& scope) {
    const size_t body = is_autocast ? 4 : 1;
    const Values operands = arguments_from(node, body + 1, scope);
    const bool was_autocast = is_autocast_;
    if (is_autocast) is_autocast_ = argument_at(node, 2)["as_bool"].boolean();
    const auto emit_body = [&] {
      name_values(inline_graph(argument_at(node, body), operands), node["outputs"].elements(),
                  scope);
    };
    is_autocast ? emit_body()
                : with_grad_mode(argument_at(node, 0)["as_bool"].boolean(), emit_body);
    is_autocast_ = was_autocast;
  }

  void assign(const Values& values, Values& variables) {
    if (variables.empty()) {
      for (const Value& value : values)
        variables.push_back({builder_.new_register(), value.example});
    }
    builder_.move(slots_of(values), slots_of(variables));
  }

  Values truth_of(const Values& values) {
    return {{builder_.call("aten::Bool", slots_of(values)), false}};
  }

  // The arguments are (predicate, if true, if false, operands).
  void translate_cond(const Json& node, Scope& scope) {
    const Values predicate = truth_of({value_of(read_argument(argument_at(node, 0)), scope)});
    const Values operands = elements_of(read_argument(argument_at(node, 3)), scope);
    Values results;
    const auto side = [&](size_t index) {
      return builder_.nested(
          [&] { assign(inline_graph(argument_at(node, index), operands), results); });
    };
    program::Block if_true = side(1);
    builder_.branch(predicate[0].slot, std::move(if_true), side(2));
    name_values(results, node["outputs"].elements(), scope);
  }

  // The arguments are (condition, body, carried values, further operands).
  void translate_while_loop(const Json& node, Scope& scope) {
    Values carried;
    assign(elements_of(read_argument(argument_at(node, 2)), scope), carried);
    Values operands = carried;
    std::ranges::copy(elements_of(read_argument(argument_at(node, 3)), scope),
                      std::back_inserter(operands));
    Values goes_on;
    const auto test = [&] {
      assign(truth_of(inline_graph(argument_at(node, 0), operands)), goes_on);
    };
    test();
    program::Block body = builder_.nested([&] {
      assign(inline_graph(argument_at(node, 1), operands), carried);
      test();
    });
    builder_.loop(goes_on[0].slot, std::move(body));
    name_values(carried, node["outputs"].elements(), scope);
  }

  // The arguments are (body, carried values, sequences, further operands). A map carries nothing.
  void translate_scan(const Json& node, bool carries, Scope& scope) {
    const auto list_at = [&](size_t index) {
      return elements_of(read_argument(argument_at(node, index)), scope);
    };
    Values carried;
    if (carries) assign(list_at(1), carried);
    const Values sequences = list_at(carries ? 2 : 1);
    const Nodes outputs = node["outputs"].elements();
    if (sequences.empty() || outputs.size() < carried.size()) fail_damaged("a scan lacks values");
    std::vector<Slot> lists(outputs.size() - carried.size());
    for (Slot& list : lists) list = builder_.call("prim::ListConstruct", {});

    builder_.repeat(builder_.call("aten::len", {sequences[0].slot}), [&](Slot index) {
      Values operands = carried;
      for (const Value& sequence : sequences) {
        operands.push_back(
            {builder_.call("aten::select", {sequence.slot, builder_.constant(0), index})});
      }
      std::ranges::copy(list_at(carries ? 3 : 2), std::back_inserter(operands));
      Values results = inline_graph(argument_at(node, 0), operands);
      if (results.size() != outputs.size()) fail_damaged("a scan lacks results");
      for (size_t i = 0; i < lists.size(); ++i)
        builder_.call("aten::append", {lists[i], results[carried.size() + i].slot});
      results.resize(carried.size());
      assign(results, carried);
    });
    for (const Slot list : lists)
      carried.push_back({builder_.call("aten::stack", {list}, origin_of("stack", node))});
    name_values(carried, outputs, scope);
  }

  // A loop over the batch. The arguments are (size, randomness) at the start, (tensor, dimension,
  // level) for an input, and (tensor, level, size, dimension) for a result.
  void translate_vmap(const Json& start, Nodes& rest, const TensorTable& tensors, Scope& scope) {
    TAPER_CHECK(
        argument_at(start, 1)["as_string"].string() != "same",
        "a vmap with randomness=\"same\" is not supported; export it after run_decompositions()");
    const auto slot_at = [&](const Json& node, size_t index) {
      return value_of(read_argument(argument_at(node, index)), scope).slot;
    };
    std::map<const Json*, Slot> lists;
    for (const Json* result : results_of_vmap(rest))
      lists[result] = builder_.call("prim::ListConstruct", {});
    // An empty batch takes one turn, which finds the shapes of its results.
    const Slot size = slot_at(start, 0);
    builder_.repeat(builder_.call("prim::max", {size, builder_.constant(1)}), [&](Slot index) {
      for (VmapStep step{}; (step = vmap_step_of(op_name_of(rest.front()))) != VmapStep::kEnd;) {
        if (step == VmapStep::kInput) {
          const Json& node = take_first(rest);
          define_outputs(node["outputs"].elements(),
                         builder_.call(Callee(element_or_zeros), "vmap",
                                       {slot_at(node, 0), slot_at(node, 1), index}),
                         scope);
        } else if (step == VmapStep::kResult) {
          const Json& node = take_first(rest);
          builder_.call("aten::append", {lists.at(&node), slot_at(node, 0)});
        } else {
          translate_next(rest, tensors, scope);
        }
      }
    });
    take_first(rest);
    for (const auto& [node, list] : lists) {
      const Slot dim = slot_at(*node, 3);
      const Slot stacked = builder_.call(Callee(join_batch), origin_of("vmap", *node), {list, dim});
      define_outputs((*node)["outputs"].elements(),
                     builder_.call("aten::narrow", {stacked, dim, builder_.constant(0), size}),
                     scope);
    }
  }

  std::vector<Slot> translate_outputs(const Scope& scope) {
    std::vector<Slot> results;
    for (const Json& choice : signature_["output_specs"].elements()) {
      const Json& spec = choice.only_member();
      if (spec.key() == "user_output") {
        results.push_back(value_of(read_argument(spec["arg"]), scope).slot);
      } else if (spec.key() != "token") {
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
    const Value target = spec.key() == "user_input_mutation"
                             ? look_up(name, scope)
                             : weight_named(name, spec.key().substr(0, spec.key().find('_')));
    const Value source = look_up(spec["arg"]["name"].string(), scope);
    // The model changed a parameter, if at all, under no_grad.
    const auto update = [&] {
      call_op(kWriteBackOp, str("the update of ", quoted(name)), {target, source});
    };
    spec.key() == "parameter_mutation" ? with_grad_mode(false, update) : update();
  }

  const Json& signature_;
  Weights& weights_;
  Builder builder_;
  bool is_autocast_ = false;
  std::map<std::string_view, Value> weight_values_;
};

}  // namespace

program::Function translate_program(const Json& root, const Model& model, Weights& weights) {
  return Translator(root, model, weights).translate(root["graph_module"]["graph"]);
}

}  // namespace taper::formats::pt2
