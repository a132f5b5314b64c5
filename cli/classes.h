// Ranks a classifier's scores.
#pragma once

#include <cstdint>
#include <string>

#include "taper/ivalue.h"

namespace taper::cli {

// Prints the `count` best classes of each row of `scores`, whose last dimension is the classes.
// `labels_path` names them, one on each line, and may be empty.
void print_best_classes(const IValue& scores, int64_t count, const std::string& labels_path);

}  // namespace taper::cli
