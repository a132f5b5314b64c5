// A model's flattened arguments, read from the user's files or made up.
#pragma once

#include <vector>

#include "options.h"
#include "taper/module.h"

namespace taper::cli {

// For the method that the options name.
// The picture goes to the first input that takes one, and the .npy files to the others in order.
// Numbers that were fixed at export are either all given, as 0-d arrays, or all left out.
std::vector<IValue> read_inputs(const jit::Module& model, const Options& options);

// On the model's device. If the options name no inputs, these are the same on every run: normal
// floats, and integers that are valid as token ids and as masks.
std::vector<IValue> given_or_random_inputs(const jit::Module& model, const Options& options);

// The same values, with their tensors on the device.
std::vector<IValue> moved(std::vector<IValue> values, Device device);

}  // namespace taper::cli
