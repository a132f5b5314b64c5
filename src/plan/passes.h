// The rewrites that turn a recorded graph into a fast one, in the order in which they run.
#pragma once

#include "plan/graph.h"

namespace taper::plan {

void remove_dead_nodes(Graph& graph);

// Runs the nodes that depend only on weights, such as the scale and shift of a batch norm.
void fold_constants(Graph& graph);

// Makes a constant of one element part of the elementwise chains that read it.
void inline_numbers(Graph& graph);

// Gives images their channels innermost, from a convolution on to wherever a view forbids it.
void choose_layouts(Graph& graph);

// Lets readers look through a copy at its source.
void remove_copies(Graph& graph);

// Moves scales, biases, residuals and activations into the convolution or product before them.
void fuse_epilogues(Graph& graph);

// Joins elementwise nodes, so that their intermediate values never leave the first-level cache.
void fuse_elementwise(Graph& graph);

}  // namespace taper::plan
