// Reads TorchScript. A file for the lite interpreter holds the same source beside its bytecode, and
// is read from that.
#pragma once

#include "formats/model.h"

namespace taper::formats::script {

Model read(const Archive& archive, Depth depth);

// The arguments after `self`, and the result.
MethodInfo describe_method(const program::Function& method);

}  // namespace taper::formats::script
