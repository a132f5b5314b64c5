#include "formats/python/expressions.h"

#include "formats/file.h"

namespace taper::formats::python {

using program::Slot;

Slot ExpressionCompiler::compile(const Expression& expression) {
  switch (expression.kind) {
    case Expression::kLiteral: return builder_.constant(expression.value);
    case Expression::kName:
    case Expression::kAttribute: return compile_reference(expression);
    case Expression::kCall: return compile_call(expression);
    case Expression::kOperator: return compile_operator(expression);
    case Expression::kSubscript: return call("aten::__getitem__", compile_all(expression.parts));
    case Expression::kList: return call("prim::ListConstruct", compile_all(expression.parts));
    case Expression::kTuple: return call("prim::TupleConstruct", compile_all(expression.parts));
    case Expression::kDict: return call("prim::DictConstruct", compile_all(expression.parts));
    case Expression::kKeyword: break;
  }
  fail("did not expect the keyword ", quoted(expression.text));
}

std::vector<Slot> ExpressionCompiler::compile_all(ArrayRef<Expression> expressions) {
  std::vector<Slot> slots;
  slots.reserve(expressions.size());
  for (const Expression& expression : expressions) slots.push_back(compile(expression));
  return slots;
}

Slot ExpressionCompiler::call(std::string_view name, std::vector<Slot> arguments) {
  return builder_.call(name, std::move(arguments), origin(name));
}

Slot ExpressionCompiler::compile_choice(const Expression& condition, const Expression& if_true,
                                        const Expression& if_false) {
  const Slot test = call("aten::Bool", {compile(condition)});
  const Slot result = builder_.new_register();
  const auto side = [&](const Expression& value) {
    return builder_.nested([&] { builder_.move({compile(value)}, {result}); });
  };
  builder_.branch(test, side(if_true), side(if_false));
  return result;
}

Slot ExpressionCompiler::compile_operator(const Expression& expression) {
  constexpr std::pair<std::string_view, std::string_view> kBuiltins[]{
      {"+", "aten::add"},         {"-", "aten::sub"},
      {"*", "aten::mul"},         {"/", "aten::div"},
      {"//", "aten::floordiv"},   {"%", "aten::remainder"},
      {"**", "python::pow"},      {"==", "aten::eq"},
      {"!=", "aten::ne"},         {"<", "aten::lt"},
      {"<=", "aten::le"},         {">", "aten::gt"},
      {">=", "aten::ge"},         {"&", "aten::__and__"},
      {"|", "aten::__or__"},      {"^", "aten::__xor__"},
      {"<<", "aten::__lshift__"}, {">>", "aten::__rshift__"},
      {"is", "aten::__is__"},     {"is not", "aten::__isnot__"},
      {"not", "aten::__not__"}};
  const auto& [kind, symbol, value, parts] = expression;
  if (symbol == "if") return compile_choice(parts[1], parts[0], parts[2]);
  if (symbol == "and") return compile_choice(parts[0], parts[1], {.value = false});
  if (symbol == "or") return compile_choice(parts[0], {.value = true}, parts[1]);
  if (symbol == "-" && parts.size() == 1) return call("aten::neg", compile_all(parts));
  for (const auto& [text, name] : kBuiltins) {
    if (text == symbol) return call(name, compile_all(parts));
  }
  fail("did not expect the operator ", quoted(symbol));
}

}  // namespace taper::formats::python
