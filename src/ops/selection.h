// Selection: which elements of a tensor some indices name. Gathers read one, and scatters write it.
#pragma once

#include <vector>

#include "backends/cpu/indexing.h"
#include "core/derivative.h"
#include "ops/unbox.h"

namespace taper {

struct Selection {
  // The shape of the elements named.
  Dims sizes;
  cpu::IndexMap map;
  // Each has that shape.
  std::vector<Tensor> indices;
};

// The selected elements, as a new tensor with these strides.
Tensor read_selection(const Tensor& table, Selection selection, IntArrayRef strides);

// The values broadcast to the selection.
void write_selection(const Tensor& table, Selection selection, const Tensor& values,
                     cpu::Combine combine);

// The selection of a gather or a scatter, whose indices are its inputs from 1 on.
Selection kept_selection(const Backward& pass, const cpu::IndexMap& map, IntArrayRef sizes);

// NumPy's advanced indexing. A boolean mask has its values read.
Selection select_advanced(const Tensor& table, OptionalTensorList indices);

// Whole slices: a 0-d or 1-d index chooses along `dim`. The table is not 0-d.
Selection select_slices(const Tensor& table, int64_t dim, const Tensor& index);

// One element for each of `index`, whose value replaces its coordinate along `dim`. Neither is 0-d.
Selection select_elements(const Tensor& table, int64_t dim, const Tensor& index);

// As in PyTorch, advanced indexing takes an index on the CPU for a table on any device.
Tensor index_for(const Tensor& table, const Tensor& index);

bool is_mask(const Tensor& index);

// Throws unless `mask` has the sizes of the dimensions of `table` from `dim` on.
void check_mask(const Tensor& table, int64_t dim, const Tensor& mask);

}  // namespace taper
