// The part of Python's syntax that PyTorch writes: TorchScript's source, and the guards and
// symbolic sizes of exported programs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "taper/ivalue.h"

namespace taper::formats::python {

struct Expression {
  enum Kind : uint8_t {
    kLiteral,    // `value`
    kName,       // `text`
    kAttribute,  // parts[0].text
    kSubscript,  // parts[0][parts[1], ...]
    kCall,       // parts[0](parts[1], ...)
    kKeyword,    // text=parts[0], in a call
    kList,
    kTuple,
    kDict,      // keys and values in turn
    kOperator,  // `text` on one or two parts, or "if" on a value, a condition and another value
  };

  // "a.b.c" for a name with attributes, and empty for anything else.
  std::string dotted_name() const;

  Kind kind = kLiteral;
  std::string text;
  IValue value;
  std::vector<Expression> parts;
};

// An absent expression is the literal None.
struct Statement {
  enum Kind : uint8_t {
    kExpression,  // value
    kAssign,      // target : annotation = value
    kDeclare,     // target : annotation
    kReturn,      // value
    kIf,          // if value: body, else: other
    kWhile,       // while value: body
    kFor,         // for target in value: body
    kWith,        // with value as target: body
    kFunction,    // def target(other) -> annotation: body, whose parameters are kDeclare or kAssign
    kClass,       // class target(value): body
  };

  Kind kind = kExpression;
  int line = 0;
  Expression target;
  Expression annotation;
  Expression value;
  std::vector<Statement> body;
  std::vector<Statement> other;
};

// These throw for what they cannot read, naming the line.
std::vector<Statement> parse_file(std::string_view source);
Expression parse_expression(std::string_view source);

}  // namespace taper::formats::python
