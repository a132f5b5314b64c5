#include "formats/pt2/guards.h"

#include <algorithm>
#include <map>

#include "formats/pt2/schema.h"
#include "formats/pt2/targets.h"
#include "formats/python/expressions.h"
#include "program/builtins/builtins.h"

namespace taper::formats::pt2 {
namespace {

// No name or key has this, so that two paths never read the same.
constexpr const char* kStep = "\x1f";

using program::Arguments;
using program::Builder;
using program::Nesting;
using program::Slot;
using python::Expression;

// A size of an input, or an input that is a number, which SymPy's notation describes.
struct DynamicValue {
  Slot slot;
  std::string description;
  Expression formula;
};

std::string key_text(const IValue& key) {
  return key.isString() ? key.toStringRef() : str(key.toInt());
}

// The one symbol in a formula that is not among `known`, or nothing.
std::string first_unknown(const Expression& formula, const std::map<std::string, Slot>& known) {
  if (formula.kind == Expression::kCall && formula.parts[0].text == "Symbol") {
    const std::string& name = ArrayRef<Expression>(formula.parts).at(1).value.toStringRef();
    return known.contains(name) ? "" : name;
  }
  for (const Expression& part : formula.parts) {
    if (std::string name = first_unknown(part, known); !name.empty()) return name;
  }
  return "";
}

class GuardCompiler final : public python::ExpressionCompiler {
 public:
  GuardCompiler(const Json& root, const Model& model, Builder& builder)
      : ExpressionCompiler(builder), root_(root), model_(model) {}

  void emit() {
    std::vector<DynamicValue> values = dynamic_values();
    // Plain symbols come first, so that few need solving for.
    std::ranges::stable_partition(values, [](const DynamicValue& value) {
      return !value.formula.parts.empty() && value.formula.parts[0].text == "Symbol";
    });
    for (const DynamicValue& value : values) bind(value);
    const Json* guards = root_.find("guards_code");
    if (guards == nullptr || values.empty()) return;
    name_inputs();
    for (const Json& guard : guards->elements()) emit_guard(guard.string());
  }

 private:
  std::vector<DynamicValue> dynamic_values() {
    const Json& graph = root_["graph_module"]["graph"];
    const TensorTable tensors(graph);
    std::vector<DynamicValue> values;
    const auto formula_of = [](const Json& number) {
      return python::parse_expression(number["as_expr"]["expr_str"].string());
    };
    for (size_t i = 0; i < model_.info.inputs.size(); ++i) {
      const ValueInfo& input = model_.info.inputs[i];
      const std::string name = str("input \"", input.name, "\"");
      if (input.type == "int" && !input.constant) {
        values.push_back(
            {Builder::input(i), name, formula_of(graph["sym_int_values"][input.name])});
      }
      for (size_t dim = 0; dim < input.sizes.size(); ++dim) {
        if (input.sizes[dim] != kSymbolic) continue;
        values.push_back({call("aten::size", {Builder::input(i), builder().constant(dim)}),
                          str(name, ", dimension ", dim),
                          formula_of(tensors[input.name]["sizes"].elements()[dim])});
      }
    }
    return values;
  }

  void check(std::vector<Slot> values, std::function<void(Arguments)> test) {
    const auto run = [test = std::move(test)](Arguments a) {
      test(a);
      return program::none();
    };
    builder().call(program::Callee(run), "", std::move(values));
  }

  Slot value_with(const Expression& formula, const std::string& symbol, Slot value) {
    symbols_[symbol] = value;
    return compile(formula);
  }

  void bind(const DynamicValue& value) {
    const std::string symbol = first_unknown(value.formula, symbols_);
    if (!symbol.empty()) {
      // A derived size is a linear function of its symbol.
      const Slot offset = value_with(value.formula, symbol, builder().constant(0));
      const Slot slope =
          call("aten::sub", {value_with(value.formula, symbol, builder().constant(1)), offset});
      symbols_[symbol] = call("aten::floordiv", {call("aten::sub", {value.slot, offset}), slope});
      check_bounds(value, symbol);
    }
    check({value.slot, compile(value.formula)}, [description = value.description](Arguments a) {
      TAPER_CHECK(a[0].toInt() == a[1].toInt(), description, ": expected ", a[1].toInt(),
                  ", which the export ties to the other sizes, got ", a[0].toInt());
    });
  }

  // As in PyTorch, a least value of 2 only stands for sizes that the export did not specialize.
  void check_bounds(const DynamicValue& value, const std::string& symbol) {
    const Json* range = root_["range_constraints"].find(symbol);
    if (range == nullptr) return;
    const Slot solved = symbols_[symbol];
    for (const bool is_upper : {false, true}) {
      const Json* bound = range->find(is_upper ? "max_val" : "min_val");
      if (bound == nullptr || (!is_upper && bound->integer() <= 2)) continue;
      const Slot limit = value_with(value.formula, symbol, builder().constant(bound->integer()));
      check({value.slot, limit}, [is_upper, description = value.description](Arguments a) {
        TAPER_CHECK(is_upper ? a[0].toInt() <= a[1].toInt() : a[0].toInt() >= a[1].toInt(),
                    description, ": expected ", is_upper ? "at most " : "at least ", a[1].toInt(),
                    ", the bound of the export, got ", a[0].toInt());
      });
    }
    symbols_[symbol] = solved;
  }

  void name_leaves(const Nesting& nesting, const std::string& path, size_t& next) {
    if (nesting.kind == Nesting::Kind::kLeaf) inputs_[path] = Builder::input(next++);
    for (size_t i = 0; i < nesting.children.size(); ++i) {
      name_leaves(nesting.children[i],
                  str(path, kStep, nesting.keys.empty() ? str(i) : key_text(nesting.keys[i])),
                  next);
    }
  }

  // A guard reaches an input by a path such as L['boxes'][0], whose steps are here joined by kStep.
  void name_inputs() {
    const ExportedCall& call = *model_.exported;
    for (size_t i = 0; i < model_.info.inputs.size(); ++i) {
      inputs_[str("flat_args", kStep, i)] = inputs_[model_.info.inputs[i].name] = Builder::input(i);
    }
    for (size_t i = 0, next = 0; i < call.arguments.size(); ++i) {
      size_t again = next;
      name_leaves(call.arguments[i],
                  i < call.positional_count ? str("args", kStep, i)
                                            : str("kwargs", kStep, call.argument_names[i]),
                  again);
      name_leaves(call.arguments[i], call.argument_names[i], next);
    }
  }

  // Puts a name in place of each path to an input.
  std::string replace_paths(Expression& expression) const {
    if (expression.kind == Expression::kName) return expression.text == "L" ? "L" : "";
    std::string path;
    for (Expression& part : expression.parts) {
      const std::string inner = replace_paths(part);
      if (&part == expression.parts.data()) path = inner;
    }
    const bool is_item = expression.kind == Expression::kSubscript && expression.parts.size() == 2;
    if (path.empty() || (!is_item && expression.kind != Expression::kAttribute)) return "";
    path += kStep + (is_item ? key_text(expression.parts[1].value) : expression.text);
    std::string name = path.substr(2);
    // The fields of a dataclass have no keys, but the export names its inputs after their paths.
    if (!inputs_.contains(name)) std::ranges::replace(name, *kStep, '_');
    if (!inputs_.contains(name)) return path;
    expression = {Expression::kName, name};
    return "";
  }

  void emit_guard(std::string_view code) try {
    Expression guard = python::parse_expression(code);
    replace_paths(guard);
    check({compile(guard)}, [text = printable(code)](Arguments a) {
      TAPER_CHECK(a[0].toScalar().toBool(), "the inputs break a condition of the export: ", text);
    });
  } catch (const Error& error) {
    fail("cannot read its guard ", quoted(code), ": ", error.what());
  }

  Slot compile_reference(const Expression& reference) override {
    const auto found = inputs_.find(reference.dotted_name());
    TAPER_CHECK(found != inputs_.end(), "it names no input");
    return found->second;
  }

  Slot compile_call(const Expression& expression) override {
    constexpr std::pair<std::string_view, std::string_view> kFolds[]{
        {"Add", "aten::add"},           {"Mul", "aten::mul"},
        {"FloorDiv", "aten::floordiv"}, {"CleanDiv", "aten::floordiv"},
        {"Mod", "aten::remainder"},     {"PythonMod", "aten::remainder"},
        {"Max", "prim::max"},           {"Min", "prim::min"},
        {"Pow", "python::pow"},         {"Integer", ""}};
    const Expression& callee = expression.parts[0];
    const auto arguments = ArrayRef<Expression>(expression.parts).slice(1);
    const std::string name = callee.dotted_name();
    if (name == "Symbol") {
      const auto found = symbols_.find(arguments.at(0).value.toStringRef());
      TAPER_CHECK(found != symbols_.end(), "an input's size depends on several unknown symbols");
      return found->second;
    }
    for (const auto& [function, builtin] : kFolds) {
      if (function != name) continue;
      Slot result = compile(arguments.at(0));
      for (const Expression& next : arguments.slice(1))
        result = call(builtin, {result, compile(next)});
      return result;
    }
    if (!builtin_for(name).empty()) return call(builtin_for(name), compile_all(arguments));
    TAPER_CHECK(callee.kind == Expression::kAttribute && arguments.empty(), "it calls ",
                quoted(name));
    return call(
        callee.text == "storage_offset" ? "aten::sym_storage_offset" : "aten::" + callee.text,
        {compile(callee.parts[0])});
  }

  const Json& root_;
  const Model& model_;
  std::map<std::string, Slot> symbols_;
  std::map<std::string, Slot> inputs_;
};

}  // namespace

void emit_guards(const Json& root, const Model& model, program::Builder& builder) {
  GuardCompiler(root, model, builder).emit();
}

}  // namespace taper::formats::pt2
