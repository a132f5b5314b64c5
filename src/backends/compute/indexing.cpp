// Gathers, scatters and embeddings.
#include <algorithm>

#include "backends/compute/encoders.h"
#include "backends/compute/launch.h"
#include "core/check.h"

namespace taper::compute {
namespace {

// Whether four neighbours in the list are always aligned neighbours in the table.
bool moves_quads(const Launch& launch, const IndexParameters& parameters) {
  for (int i = 0; i < parameters.indices; ++i) {
    if (launch.innermost().strides[kFirstIndex + i] != 0 || parameters.indexed[i].stride % 4 != 0)
      return false;
  }
  return launch.has_vectors(kOutput) && launch.has_vectors(kTable);
}

void move_elements(Commands& commands, const cpu::IndexMap& map, Operands indices,
                   const Operand& table, const Operand& list, bool scatters) {
  const int64_t table_extent = narrow(extent(table.sizes, table.strides));
  require(indices.size() <= kMostIndices && table_extent > 0);
  IndexParameters parameters{.scatters = int{scatters}, .indices = int(indices.size())};
  Launch launch(commands);
  launch.bind(kOutput, list);
  Launch::Strides strides{list.strides, map.shared_dims};
  for (int64_t& dim : strides[kTable]) dim = dim == cpu::IndexMap::kNone ? 0 : table.stride(dim);
  for (int i = 0; i < parameters.indices; ++i) {
    launch.bind(kFirstIndex + i, indices[i]);
    strides[kFirstIndex + i] = indices[i].strides;
    const int64_t dim = map.indexed_dims[i];
    const int size = narrow(table.size(dim));
    const int check = launch.add_check([dim, size](int64_t index) {
      return str("index ", index, " is out of range for dimension ", dim, " of size ", size);
    });
    parameters.indexed[i] = {map.wraps ? -size : 0, size, narrow(table.stride(dim)), check};
  }
  parameters.count = launch.add_nest(list.sizes, strides, list.strides);

  // A table too large for one binding is visited a window at a time.
  const auto window = int64_t(
      std::min<size_t>(commands.limits().binding_bytes / elementSize(table.dtype), table_extent));
  launch.bind(kTable, {table.data, table.dtype, {window}, {1}});
  if (window % 4 == 0 && moves_quads(launch, parameters)) {
    launch.set_vector(kTable);
    launch.step_by_quads();
    parameters.count /= 4;
  }
  for (int64_t start = 0; start < table_extent; start += window) {
    const int64_t length = std::min(window, table_extent - start);
    parameters.window_start = int(start);
    parameters.window_end = int(start + length);
    launch.bind(kTable, {table.at(start), table.dtype, {length}, {1}});
    launch.run_threads(kernels::kIndex, parameters.count, parameters);
  }
}

}  // namespace

void gather(Commands& commands, const cpu::IndexMap& map, Operands indices, const Operand& table,
            const Operand& list) {
  move_elements(commands, map, indices, table, list, /*scatters=*/false);
}

// The other ways to combine would depend on the order of threads.
void scatter(Commands& commands, const cpu::IndexMap& map, Operands indices, const Operand& table,
             const Operand& list, cpu::Combine combine) {
  require(combine == cpu::Combine::kReplace);
  if (list.numel() > 0) move_elements(commands, map, indices, table, list, /*scatters=*/true);
}

void look_up_rows(Commands& commands, const Operand& table, const Operand& indices,
                  const Operand& output) {
  const Dims spread{indices.stride(0), 0};
  gather(commands, {{0}, {cpu::IndexMap::kNone, 1}},
         Operand{indices.data, indices.dtype, output.sizes, spread}, table, output);
}

}  // namespace taper::compute
