#include "formats/script/compiler.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "formats/python/expressions.h"
#include "program/builtins/builtins.h"
#include "program/interpreter.h"
#include "taper/library.h"

namespace taper::formats::script {
namespace {

using program::Arguments;
using program::Builder;
using program::Callee;
using program::Instruction;
using program::Outcome;
using program::Slot;
using python::Expression;
using python::Statement;
using Expressions = ArrayRef<Expression>;

// The name of the op or builtin that a Python name stands for, or nothing.
std::string op_name_of(const std::string& dotted) {
  constexpr std::pair<std::string_view, std::string_view> kPlain[]{
      {"int", "aten::Int"}, {"float", "aten::Float"},  {"bool", "aten::Bool"},
      {"str", "aten::str"}, {"len", "aten::len"},      {"print", "prim::Print"},
      {"abs", "prim::abs"}, {"sorted", "aten::sorted"}};
  for (const auto& [python_name, name] : kPlain) {
    if (python_name == dotted) return std::string(name);
  }
  const size_t last = dotted.rfind('.');
  if (dotted.starts_with("torch.") && last == 5) return str("aten::", dotted.substr(6));
  if (!dotted.starts_with("ops.") || last == 3) return "";
  return str(dotted.substr(4, last - 4), "::", dotted.substr(last + 1));
}

// Up to version 3 of the format, dividing integer tensors truncated.
Outcome old_division(Arguments a) {
  const auto is_whole = [](const IValue& value) {
    return value.isTensor() ? isIntegralType(value.toTensor().dtype(), true) : !value.isDouble();
  };
  if (a.at(0).isTensor() && is_whole(a[0]) && is_whole(a.at(1)))
    return call_op("aten::div", a.vec(), {{"rounding_mode", "trunc"}});
  return Callee("aten::div", a.size()).call(a);
}

// A dict of modules takes a key that is known only at run time.
Outcome get_submodule(Arguments a) {
  const ivalue::Object& object = *a[0].toObject();
  return object
      .elements[object.type->index_of(a[1].isInt() ? str(a[1].toInt()) : a[1].toStringRef())];
}

// PyTorch's executor adds the casts of an autocast block itself, so the source has none.
Outcome refuse_autocast(Arguments a) {
  const ivalue::Object& manager = *a[0].toObject();
  if (!manager.type->name.ends_with("autocast_mode.autocast")) return program::none();
  const auto field = [&](const char* name) {
    return manager.elements[manager.type->index_of(name)];
  };
  TAPER_CHECK(!field("_enabled").toBool() || field("device").toStringRef() != "cpu",
              "autocast is not supported in TorchScript; save the model with torch.export");
  return program::none();
}

// The text of `torch.device("cuda")`, or null for any other expression.
const Expression* written_device(const Expression& call) {
  const bool is_written = call.kind == Expression::kCall && call.parts.size() == 2 &&
                          call.parts[0].dotted_name() == "torch.device" &&
                          call.parts[1].value.isString();
  return is_written ? &call.parts[1] : nullptr;
}

// The dtype of a tensor made from a list of this type, if an empty one would not give it.
std::optional<ScalarType> dtype_of_list(const program::Type& type) {
  if (type.name != "List" || type.arguments.size() != 1) return std::nullopt;
  if (type.arguments[0].name == "int") return kLong;
  return type.arguments[0].name == "bool" ? kBool : dtype_of_list(type.arguments[0]);
}

class FunctionCompiler final : public python::ExpressionCompiler {
 public:
  FunctionCompiler(Compilation& compilation, Builder& builder, std::string name)
      : ExpressionCompiler(builder), compilation_(compilation), name_(std::move(name)) {}

  void bind_parameter(const Statement& parameter, size_t index) {
    variables_[parameter.target.text] = Builder::input(index);
    types_[parameter.target.text] = sources().type_of(parameter.annotation);
  }

  // PyTorch's printer puts the one `return` at the end.
  Slot compile_body(const std::vector<Statement>& body) {
    for (const Statement& statement : body) {
      if (statement.kind != Statement::kReturn) {
        compile_statement(statement);
      } else if (&statement == &body.back()) {
        line_ = statement.line;
        return compile(statement.value);
      }
    }
    return builder().constant({});
  }

 private:
  std::string origin(std::string_view op) const override {
    return str(printable(op), " (", name_, ", line ", line_, ")");
  }

  const Sources& sources() const { return compilation_.sources; }

  Slot get_attribute(Slot owner, const std::string& name) {
    return builder().emit({Instruction::Kind::kGetAttribute, name, {owner}}, 1)[0];
  }

  // What a name that is no variable means as a value, if anything.
  std::optional<IValue> global_value(const Expression& reference) const {
    const std::string dotted = reference.dotted_name();
    if (dotted == "inf") return std::numeric_limits<double>::infinity();
    if (dotted == "nan") return std::numeric_limits<double>::quiet_NaN();
    if (constexpr std::string_view kPrefix = "CONSTANTS.c"; dotted.starts_with(kPrefix)) {
      size_t index = SIZE_MAX;
      std::from_chars(dotted.data() + kPrefix.size(), dotted.data() + dotted.size(), index);
      return compilation_.constants.at(index);
    }
    const Class* owner =
        reference.parts.empty() ? nullptr : sources().find_class(reference.parts[0].dotted_name());
    if (owner == nullptr || !owner->members.contains(reference.text)) return std::nullopt;
    return owner->members.at(reference.text);
  }

  // The name of a global, with a variable that stands for a function replaced. Else it is empty.
  std::string global_name(const Expression& expression) const {
    const std::string dotted = expression.dotted_name();
    if (const auto alias = function_aliases_.find(dotted); alias != function_aliases_.end())
      return alias->second;
    return variables_.contains(dotted.substr(0, dotted.find('.'))) ? "" : dotted;
  }

  Slot compile_reference(const Expression& reference) override {
    if (reference.kind == Expression::kName && variables_.contains(reference.text))
      return variables_.at(reference.text);
    if (!global_name(reference).empty()) {
      if (std::optional<IValue> value = global_value(reference))
        return builder().constant(std::move(*value));
    }
    TAPER_CHECK(reference.kind == Expression::kAttribute, "the name ", quoted(reference.text),
                " is not defined");
    return get_attribute(compile(reference.parts[0]), reference.text);
  }

  // As far as the source says it.
  program::Type type_of(const Expression& value) const {
    if (value.kind == Expression::kName && types_.contains(value.text))
      return types_.at(value.text);
    if (value.kind == Expression::kAttribute) {
      const Class* owner = sources().find_class(type_of(value.parts[0]).name);
      const size_t index = owner != nullptr ? owner->type->find(value.text).value_or(SIZE_MAX) : 0;
      if (owner != nullptr && index < owner->annotations.size())
        return sources().type_of(*owner->annotations[index]);
    }
    const bool is_annotated = value.kind == Expression::kCall && value.parts.size() == 3 &&
                              value.parts[0].dotted_name() == "annotate";
    return is_annotated ? sources().type_of(value.parts[1]) : program::Type();
  }

  // Elsewhere a device means the model's own, which would make every such test true.
  Slot compare_devices(const std::string& name, Expressions operands) {
    std::vector<Slot> texts;
    for (const Expression& operand : operands) {
      const Expression* text = written_device(operand);
      texts.push_back(text != nullptr ? compile(*text) : call("aten::str", {compile(operand)}));
    }
    return call(name, std::move(texts));
  }

  Slot call_function(const std::string& name, std::vector<Slot> inputs) {
    return builder().emit({.kind = Instruction::Kind::kInvoke,
                           .inputs = std::move(inputs),
                           .function = &compilation_.program.functions[name]},
                          1)[0];
  }

  // `function` takes the place of the op for a list of objects.
  Slot sort(const std::string& op, const std::string& function, const std::vector<Slot>& inputs) {
    const auto holds_objects = [](Arguments a) {
      return a[0].isList() && !a[0].toListRef().empty() && a[0].toListRef()[0].isObject();
    };
    const Slot test = call_builtin(holds_objects, {inputs[0]});
    const Slot result = builder().new_register();
    program::Block for_objects =
        builder().nested([&] { builder().move({call_function(function, inputs)}, {result}); });
    builder().branch(test, std::move(for_objects),
                     builder().nested([&] { builder().move({call(op, inputs)}, {result}); }));
    return result;
  }

  Slot call_op_named(const std::string& name, Expressions arguments) {
    if ((name == "aten::eq" || name == "aten::ne") &&
        std::ranges::any_of(arguments, written_device))
      return compare_devices(name, arguments);
    if (!program::is_in_every_build(name)) ++compilation_.op_counts[printable(name)];
    if (is_left_out(name)) {
      compilation_.left_out_ops.insert(name);
    } else if (branch_depth_ == 0 && !Callee::exists(name)) {
      compilation_.missing_ops.insert(printable(name));
    }
    std::vector<Slot> slots;
    std::vector<std::string_view> keywords;
    for (const Expression& argument : arguments) {
      const bool is_keyword = argument.kind == Expression::kKeyword;
      if (is_keyword) keywords.push_back(argument.text);
      slots.push_back(compile(is_keyword ? argument.parts[0] : argument));
    }
    if ((name == "aten::sort" || name == "aten::sorted") && keywords.empty() && !slots.empty()) {
      const std::string function = str("taper.", name.substr(name.rfind(':') + 1));
      if (sources().functions().contains(function)) return sort(name, function, slots);
    }
    if ((name == "aten::tensor" || name == "aten::as_tensor") && !arguments.empty() &&
        std::ranges::count(keywords, "dtype") == 0) {
      keywords.emplace_back("dtype");
      slots.push_back(builder().constant(dtype_of_list(type_of(arguments[0]))));
    }
    const bool is_old_division =
        name == "aten::div" && compilation_.file_version < 4 && keywords.empty();
    Callee callee = is_old_division ? Callee(old_division)
                                    : Callee(name, slots.size() - keywords.size(), keywords);
    return builder().call(std::move(callee), origin(name), std::move(slots));
  }

  Slot call_builtin(program::Builtin builtin, std::vector<Slot> arguments) {
    return builder().call(Callee(std::move(builtin)), origin("call"), std::move(arguments));
  }

  Slot invoke(const std::string& method, std::vector<Slot> inputs) {
    return builder().emit({.kind = Instruction::Kind::kInvoke,
                           .name = method,
                           .inputs = std::move(inputs),
                           .methods = &compilation_.program.methods[method]},
                          1)[0];
  }

  // The calls that take a type, or that are Python's syntax in all but form.
  std::optional<Slot> compile_special_form(std::string_view name, Expressions arguments) {
    if (name == "uninitialized") return builder().constant({});
    if (name == "unchecked_cast") return compile(arguments.at(1));
    if (name == "getattr")
      return get_attribute(compile(arguments.at(0)), arguments.at(1).value.toStringRef());
    if (name == "fork" || name == "awaitable") return compile_forked(arguments.at(0).text);
    if (name == "isinstance") {
      const auto includes = [type = sources().type_of(arguments.at(1))](Arguments a) {
        return type.includes(a[0]);
      };
      return call_builtin(includes, {compile(arguments[0])});
    }
    if (name != "annotate") return std::nullopt;
    // This is also how a tensor is taken as a number.
    const Slot value = compile(arguments.at(1));
    const std::string& type = arguments[0].text;
    if (type == "int" || type == "float")
      return call(type == "int" ? "aten::Int" : "aten::Float", {value});
    return type == "number" ? call("aten::ScalarImplicit", {value}) : value;
  }

  // The function is a closure with no parameters, and runs at once.
  Slot compile_forked(const std::string& name) {
    auto forked = closures_.extract(name);
    TAPER_CHECK(!forked.empty(), "the function ", quoted(name), " is not defined");
    return compile_body(forked.mapped()->body);
  }

  Slot compile_call(const Expression& expression) override {
    const Expression& callee = expression.parts[0];
    const Expressions arguments = Expressions(expression.parts).slice(1);
    const std::string name = global_name(callee);
    if (const std::optional<Slot> result = compile_special_form(name, arguments)) return *result;
    if (const std::string op = op_name_of(name); !op.empty()) return call_op_named(op, arguments);
    if (sources().functions().contains(name)) return call_function(name, compile_all(arguments));
    if (const Class* tuple = sources().find_class(name);
        tuple != nullptr && tuple->is_named_tuple) {
      return call("prim::TupleConstruct", compile_all(arguments));
    }
    TAPER_CHECK(callee.kind == Expression::kAttribute, "the function ", quoted(callee.text),
                " is not defined");
    if (callee.text == "__new__") {
      const Class* created = sources().find_class(callee.parts[0].dotted_name());
      TAPER_CHECK(created != nullptr, "the class ", quoted(callee.parts[0].dotted_name()),
                  " is not defined");
      return call_builtin(
          [type = created->type](Arguments /*none*/) {
            return IValue(std::make_shared<ivalue::Object>(type));
          },
          {});
    }
    std::vector<Slot> inputs{compile(callee.parts[0])};
    if (callee.text == "tolist") return call("prim::tolist", inputs);
    std::ranges::copy(compile_all(arguments), std::back_inserter(inputs));
    return invoke(callee.text, std::move(inputs));
  }

  Slot variable(const Expression& target) {
    TAPER_CHECK(target.kind == Expression::kName, "expected a name to assign to");
    const auto [entry, is_new] = variables_.try_emplace(target.text);
    if (is_new) entry->second = builder().new_register();
    return entry->second;
  }

  void assign_all(Expressions targets, std::vector<Slot> values) {
    TAPER_CHECK(targets.size() == values.size(), "expected ", targets.size(), " values, got ",
                values.size());
    std::vector<Slot> registers;
    for (const Expression& target : targets) registers.push_back(variable(target));
    builder().move(std::move(values), registers);
  }

  void compile_assignment(const Statement& statement) {
    const auto& [target, value] = std::tie(statement.target, statement.value);
    if (const std::string name = global_name(value); sources().functions().contains(name)) {
      function_aliases_[target.text] = name;
    } else if (target.kind == Expression::kAttribute) {
      builder().emit({Instruction::Kind::kSetAttribute,
                      target.text,
                      {compile(target.parts[0]), compile(value)}},
                     0);
    } else if (target.kind == Expression::kTuple && value.kind == Expression::kTuple) {
      assign_all(target.parts, compile_all(value.parts));
    } else if (target.kind == Expression::kTuple) {
      assign_all(target.parts,
                 builder().unpack(compile(value), target.parts.size(), origin("unpacking")));
    } else if (value.kind == Expression::kSubscript &&
               sources().find_class(statement.annotation.dotted_name()) != nullptr) {
      assign_all(target, {call_builtin(get_item_or_submodule, compile_all(value.parts))});
    } else {
      assign_all(target, {compile(value)});
      if (program::Type type = type_of(value); type.name != "Any")
        types_[target.text] = std::move(type);
    }
  }

  static Outcome get_item_or_submodule(Arguments a) {
    if (a.at(0).isObject() && a.size() == 2) return get_submodule(a);
    return Callee("aten::__getitem__", a.size()).call(a);
  }

  // Statements that may not run.
  void compile_conditional(const std::vector<Statement>& body) {
    ++branch_depth_;
    for (const Statement& statement : body) compile_statement(statement);
    --branch_depth_;
  }

  void compile_if(const Statement& statement) {
    const Slot condition = compile(statement.value);
    program::Block if_true = builder().nested([&] { compile_conditional(statement.body); });
    builder().branch(condition, std::move(if_true),
                     builder().nested([&] { compile_conditional(statement.other); }));
  }

  void compile_while(const Statement& statement) {
    const Slot goes_on = builder().new_register();
    const auto test = [&] { builder().move({compile(statement.value)}, {goes_on}); };
    test();
    builder().loop(goes_on, builder().nested([&] {
      compile_conditional(statement.body);
      test();
    }));
  }

  void compile_for(const Statement& statement) {
    const Expressions range = statement.value.parts;
    TAPER_CHECK(range.size() == 2 && range[0].text == "range", "expected a loop over range(count)");
    builder().repeat(compile(range[1]), [&](Slot index) {
      assign_all(statement.target, {index});
      compile_conditional(statement.body);
    });
  }

  void compile_with(const Statement& statement) {
    const Slot manager = compile(statement.value);
    call_builtin(refuse_autocast, {manager});
    const Slot entered = invoke("__enter__", {manager});
    if (statement.target.kind == Expression::kName) assign_all(statement.target, {entered});
    for (const Statement& inner : statement.body) compile_statement(inner);
    const Slot none = builder().constant({});
    invoke("__exit__", {manager, none, none, none});
  }

  void compile_statement(const Statement& statement) {
    line_ = statement.line;
    switch (statement.kind) {
      case Statement::kExpression: compile(statement.value); break;
      case Statement::kAssign: compile_assignment(statement); break;
      case Statement::kIf: compile_if(statement); break;
      case Statement::kWhile: compile_while(statement); break;
      case Statement::kFor: compile_for(statement); break;
      case Statement::kWith: compile_with(statement); break;
      case Statement::kFunction: closures_[statement.target.text] = &statement; break;
      case Statement::kDeclare: break;
      case Statement::kReturn:
      case Statement::kClass: fail("line ", line_, ": did not expect a return or a class here");
    }
  }

  Compilation& compilation_;
  std::string name_;
  int line_ = 0;
  int branch_depth_ = 0;
  std::map<std::string, Slot> variables_;
  std::map<std::string, program::Type> types_;  // of some of the variables
  std::map<std::string, std::string> function_aliases_;
  std::map<std::string, const Statement*> closures_;
};

IValue evaluate(Compilation& compilation, const Expression& expression) {
  Builder builder({});
  const Slot value = FunctionCompiler(compilation, builder, "a default").compile(expression);
  return program::Interpreter().call(std::move(builder).finish({value}), {}).front();
}

program::Function compile_function(Compilation& compilation, const FunctionSource& source) {
  const Statement& definition = *source.definition;
  std::vector<program::FormalParameter> parameters;
  for (const Statement& parameter : definition.other) {
    parameters.push_back(
        {parameter.target.text, compilation.sources.type_of(parameter.annotation)});
    if (parameter.kind == Statement::kAssign)
      parameters.back().default_value = evaluate(compilation, parameter.value);
  }
  const std::string owner =
      source.owner == nullptr ? ""
                              : source.owner->name.substr(source.owner->name.rfind('.') + 1) + ".";
  Builder builder(std::move(parameters));
  FunctionCompiler compiler(compilation, builder, printable(owner + definition.target.text));
  for (size_t i = 0; i < definition.other.size(); ++i)
    compiler.bind_parameter(definition.other[i], i);
  const Slot result = compiler.compile_body(definition.body);
  program::Function function = std::move(builder).finish({result});
  function.result_type = compilation.sources.type_of(definition.annotation);
  return function;
}

}  // namespace

void compile(Compilation& compilation) {
  for (const auto& [name, source] : compilation.sources.functions()) {
    program::Function& function = compilation.program.functions[name];
    try {
      function = compile_function(compilation, source);
    } catch (const Error& error) {
      fail("cannot read its function ", quoted(name), ": ", error.what());
    }
    if (source.owner != nullptr)
      compilation.program.methods[source.definition->target.text][source.owner] = &function;
  }
}

}  // namespace taper::formats::script
