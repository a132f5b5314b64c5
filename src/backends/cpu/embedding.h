// Looks up rows of a table.
#pragma once

#include "backends/cpu/panels.h"
#include "core/operand.h"

namespace taper::cpu {

// From a table [rows, width] and indices [count] to [count, width]. With `packed`, only the table's
// sizes are used. Throws for an index out of range.
void look_up_rows(const Operand& table, const PackedWeight* packed, const Operand& indices,
                  const Operand& output);

}  // namespace taper::cpu
