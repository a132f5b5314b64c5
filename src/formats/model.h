// Reading a model from a file, whose format is told from its content.
#pragma once

#include <string>
#include <vector>

#include "core/dims.h"
#include "formats/kept_file.h"
#include "formats/storages.h"
#include "program/nesting.h"
#include "program/program.h"
#include "taper/module.h"

namespace taper::formats {

// How the flat inputs and results of an exported function stand for those of the Python model.
struct ExportedCall {
  // For each of `ModelInfo::inputs`, the strides that the program was traced with.
  std::vector<Dims> input_strides;
  // One for each argument of the Python model: the positional ones, then the keywords.
  std::vector<program::Nesting> arguments;
  std::vector<std::string> argument_names;
  size_t positional_count = 0;
  program::Nesting result;
};

struct Model {
  ModelInfo info;
  program::Program program;
  IValue root;  // the module
  std::vector<std::shared_ptr<ivalue::ObjectType>> types;
  // By the name of a class, the declared type of each of its attributes.
  std::map<std::string, std::vector<program::Type>> attribute_types;
  // Absent for TorchScript, whose methods take their module and then Python's own arguments.
  std::optional<ExportedCall> exported;
  KeptFile kept;
};

// The model does not depend on the file afterwards.
Model read_model(const InputFile& file, Depth depth, jit::ExtraFilesMap& extra_files);

// Throws, naming them all, unless there are none.
void refuse_missing_ops(const std::vector<std::string>& names);

}  // namespace taper::formats
