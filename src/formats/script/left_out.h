// Whether an op list that PyTorch wrote is too short for a model. Such a list lacks the ops of the
// branches that PyTorch folded away, and of submodules that nothing calls, but the source has them.
#pragma once

#include "program/program.h"

namespace taper::formats::script {

// Whether one of the root's methods reaches an op that was left out, whichever branches it takes.
bool must_call_left_out_op(const program::Program& program, const IValue& root);

}  // namespace taper::formats::script
