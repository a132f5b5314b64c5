// Calling an op that a user registered, whose kernel knows only the CPU.
#pragma once

#include "ops/op.h"

namespace taper::program {

// On a GPU, the kernel gets copies. Its results, and what it wrote to the copies, then go back.
IValue call_users_op(const Op& op, ArrayRef<IValue> arguments);

}  // namespace taper::program
