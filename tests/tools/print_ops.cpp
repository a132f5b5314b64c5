// Prints the op table for test_op_table.py: each op's name, then its parameters, split by tabs.
#include <array>
#include <cstdio>

#include "core/check.h"
#include "ops/op.h"

namespace taper {
namespace {

std::string python_literal(const IValue& value) {
  if (value.isNone()) return "None";
  if (value.isString()) return str("'", value.toStringRef(), "'");
  if (value.isDouble()) {
    std::array<char, 32> digits{};
    std::snprintf(digits.data(), digits.size(), "%.17g", value.toDouble());
    return digits.data();
  }
  if (value.isScalar()) return str(value.toScalar());
  std::string elements;
  for (const IValue& element : value.toListRef()) elements += python_literal(element) + ",";
  return "[" + elements + "]";
}

// Such as "*out!?=None": keyword-only, written to, optional, and with a default.
std::string describe(const Parameter& parameter) {
  return str(parameter.keyword_only ? "*" : "", parameter.name, parameter.written ? "!" : "",
             parameter.type.optional ? "?" : "",
             parameter.default_value ? "=" + python_literal(*parameter.default_value) : "");
}

}  // namespace
}  // namespace taper

int main() {  // NOLINT(bugprone-exception-escape)
  for (const taper::Op* op : taper::all_ops()) {
    std::string line(op->name);
    for (const taper::Parameter& parameter : parameters_of(*op)) {
      line += "\t" + taper::describe(parameter);
    }
    std::puts(line.c_str());
  }
}
