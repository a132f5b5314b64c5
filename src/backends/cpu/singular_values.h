// The singular values of matrices.
#pragma once

#include "core/operand.h"

namespace taper::cpu {

// The input is [matrices, rows, columns] with no more rows than columns, and the output, in
// descending order, is [matrices, rows]. Throws for an element that is not finite.
void singular_values(const Operand& input, const Operand& output);

}  // namespace taper::cpu
