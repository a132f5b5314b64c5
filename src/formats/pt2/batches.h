// How a vmap, which runs as a loop, takes a batch apart and puts it together.
#pragma once

#include "taper/ivalue.h"

namespace taper::formats::pt2 {

// Takes a tensor, a dimension and an index. An empty batch gives zeros.
IValue element_or_zeros(ArrayRef<IValue> arguments);

// Takes a list of tensors and a dimension. As in PyTorch, views of a batch give a view of it, and
// other tensors keep their order in memory.
IValue join_batch(ArrayRef<IValue> arguments);

}  // namespace taper::formats::pt2
