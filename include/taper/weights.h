// Weights and other values that are saved without their model.
#pragma once

#include <string>
#include <vector>

#include "taper/containers.h"

namespace taper {

// Reads a safetensors file, or a dict that `torch.save` wrote. The keys of nested dicts are joined
// with dots, and whatever is no tensor is left out.
TAPER_API Dict<std::string, Tensor> load_weights(const std::string& path);

// Reads any value that `torch.save` wrote: tensors, numbers and strings, in tuples, lists and
// dicts. It runs nothing, and refuses any other class by its name.
TAPER_API IValue pickle_load(const std::vector<char>& data);

// The bytes of a file that `torch.load` reads, also with `weights_only`.
TAPER_API std::vector<char> pickle_save(const IValue& value);

}  // namespace taper
