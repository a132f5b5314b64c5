// Binary search in sorted rows.
#pragma once

#include "core/operand.h"

namespace taper::cpu {

// For each value, how many bounds of its row come before it; with `right`, equal ones do. The
// bounds are [rows, length], and the values, of the same dtype, and the output are [rows, count].
void search_sorted(const Operand& bounds, const Operand& values, bool right, const Operand& output);

}  // namespace taper::cpu
