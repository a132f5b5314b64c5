// Type: a TorchScript annotation. Programs run untyped, and only their callers' values are checked.
#pragma once

#include <string>
#include <vector>

#include "taper/ivalue.h"

namespace taper::program {

struct Type {
  std::string name = "Any";  // such as "int", "List" or "__torch__.Boxes"
  std::vector<Type> arguments;
  std::vector<IValue> members;  // of an enum
  std::string alias;            // the source's name for a named tuple or an interface

  // The type that the value's content suggests. As in TorchScript, an empty list holds tensors.
  static Type of(const IValue& value, int depth = 0);

  // Such as "List[Tensor]".
  std::string text() const;
  // The same, as a source must write it.
  std::string annotation() const;

  // Of that part of a list, tuple or dict.
  const Type& part(size_t index) const;

  // Python's `isinstance`.
  bool includes(const IValue& value) const;

  // The value as this type has it, if it can be: a 0-d tensor may stand for a number, a number for
  // a wider one, 0 and 1 for bools, a string for a device, a value for its member of an enum, and a
  // list and a tuple for each other.
  std::optional<IValue> adopt(const IValue& value) const;

  // Like `adopt`, but it throws, naming the value by its role, such as "input", and its name.
  IValue require(const IValue& value, const char* role, std::string_view value_name) const;
};

}  // namespace taper::program
