// Turns Python's expressions into instructions. Each reader says what its names and calls mean.
#pragma once

#include "formats/python/syntax.h"
#include "program/builder.h"

namespace taper::formats::python {

class ExpressionCompiler {
 public:
  explicit ExpressionCompiler(program::Builder& builder) : builder_(builder) {}
  virtual ~ExpressionCompiler() = default;

  program::Slot compile(const Expression& expression);

 protected:
  // A name, or an attribute.
  virtual program::Slot compile_reference(const Expression& reference) = 0;
  virtual program::Slot compile_call(const Expression& call) = 0;
  virtual std::string origin(std::string_view /*op*/) const { return ""; }

  std::vector<program::Slot> compile_all(ArrayRef<Expression> expressions);
  program::Slot call(std::string_view name, std::vector<program::Slot> arguments);
  program::Builder& builder() { return builder_; }

 private:
  program::Slot compile_operator(const Expression& expression);
  program::Slot compile_choice(const Expression& condition, const Expression& if_true,
                               const Expression& if_false);

  program::Builder& builder_;
};

}  // namespace taper::formats::python
