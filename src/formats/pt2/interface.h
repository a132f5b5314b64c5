// What an exported program takes and gives, as its caller sees it.
#pragma once

#include "formats/json.h"
#include "formats/model.h"

namespace taper::formats::pt2 {

// A model with its inputs, results and their nesting, and nothing else. A size that is not fixed at
// export is -1.
Model read_interface(const Json& graph_module);

// Whether the caller supplies the input that the one member of an InputSpec describes.
bool is_user_input(const Json& spec);

}  // namespace taper::formats::pt2
