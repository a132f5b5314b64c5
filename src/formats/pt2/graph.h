// From the graph of an exported program to a Program.
#pragma once

#include <map>
#include <string>

#include "formats/json.h"
#include "formats/pt2/weights.h"
#include "program/program.h"

namespace taper::formats::pt2 {

// How often the program calls each op, by its name in the op table.
std::map<std::string, int64_t> count_ops(const Json& graph_module);

// The constants that stand for weights are left undefined, and `weights` hears of each.
program::Program translate_graph(const Json& graph_module, const WeightCatalog& catalog,
                                 Weights& weights);

}  // namespace taper::formats::pt2
