// Reading a model from a file, whose format is told from its content.
#pragma once

#include <string>
#include <vector>

#include "core/dims.h"
#include "program/nesting.h"
#include "program/program.h"
#include "taper/module.h"

namespace taper::formats {

struct Model {
  ModelInfo info;
  // From `info.inputs` to `info.results`.
  program::Program program;
  // For each of `info.inputs`, the strides that the program was traced with.
  std::vector<Dims> input_strides;
  // One for each argument of the Python model: the positional ones, then the keywords.
  std::vector<program::Nesting> arguments;
  program::Nesting result;
};

// The model owns its weights, and keeps nothing else of the file.
Model read_model(const std::string& path);

ModelInfo describe_model(const std::string& path);

}  // namespace taper::formats
