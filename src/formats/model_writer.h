// Writing a model in the format that it came in.
#pragma once

#include "formats/model.h"
#include "formats/zip_writer.h"

namespace taper::formats {

// `module` is the model's root or lies in it. A model that came from no file has no code, and is
// written as TorchScript.
void write_model(const Model& model, const IValue& module, const jit::ExtraFilesMap& extra_files,
                 const Sink& sink);

}  // namespace taper::formats
