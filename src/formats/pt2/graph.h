// From the graph of an exported program to a Function.
#pragma once

#include "formats/json.h"
#include "formats/model.h"
#include "formats/pt2/weights.h"

namespace taper::formats::pt2 {

// The function goes from the model's flat inputs to its flat results.
program::Function translate_program(const Json& root, const Model& model, Weights& weights);

}  // namespace taper::formats::pt2
