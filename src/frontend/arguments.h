// Matching a caller's values with the parameters of a TorchScript method.
#pragma once

#include <vector>

#include "program/program.h"
#include "taper/library.h"

namespace taper::frontend {

// Gives all the method's inputs, starting with `module`. It fills in defaults, and checks types.
std::vector<IValue> bind_arguments(const program::Function& method, const IValue& module,
                                   const std::vector<IValue>& given, const Kwargs& keywords);

// Nests flat values as the method's parameters ask, as far as the values go.
std::vector<IValue> nest_arguments(const program::Function& method,
                                   const std::vector<IValue>& flat);

}  // namespace taper::frontend
