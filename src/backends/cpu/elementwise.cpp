// Runs a chain. The output is cut into tiles, small enough for all of a tile's intermediate values
// to stay in the L1 cache, and every step runs on one tile before the next tile starts.
#include "backends/cpu/elementwise.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "backends/cpu/convert.h"
#include "core/memory.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

// The values of a tile share this much, which leaves room in a 32 KiB cache for everything else.
constexpr int64_t kTileBytes = int64_t{24} << 10;
// Below this, calls would cost more than cache misses do.
constexpr int64_t kLeastTileElements = 512;
// The rows that it takes to use whole cache lines of a transposed input.
constexpr int64_t kTransposedRows = 32;
// About two microseconds of work, in elements times steps.
constexpr int64_t kGrain = 16384;
// Rows and columns, and then at most one loop for each doubling of the number of elements.
constexpr size_t kMostLoops = 64;

// One or more of the output's dimensions, which every operand crosses with a single stride.
struct Loop {
  int64_t size;
  size_t dimension;  // the innermost of them
  int64_t tile;      // how much of the loop one tile covers

  int64_t stride(const Operand& operand) const {
    return size == 1 ? 0 : operand.strides[dimension];
  }
};

// The loops over the output, innermost first: columns, rows, and then the rest.
class Tiling {
 public:
  using Position = std::array<int64_t, kMostLoops>;

  Tiling(Operands inputs, const Operand& output, int64_t most_elements) {
    sort_dimensions(output);
    join_loops(inputs, output);
    while (depth_ < 2) loops_[depth_++] = {1, 0, 1};
    const bool transposed = choose_rows(inputs);
    const int64_t least_rows = transposed ? std::min(rows().size, kTransposedRows) : 1;
    // Whole cache lines, so that a long row is cut between vectors.
    loops_[0].tile = std::min(columns().size, round_up(most_elements / least_rows, 16));
    loops_[1].tile = std::min(rows().size, std::max(least_rows, most_elements / columns().tile));
  }

  const Loop& columns() const { return loops_[0]; }
  const Loop& rows() const { return loops_[1]; }
  int64_t tile_elements() const { return rows().tile * columns().tile; }

  int64_t tile_count() const {
    int64_t count = 1;
    for (size_t i = 0; i < depth_; ++i) count *= tiles_along(loops_[i]);
    return count;
  }

  void seek(Position& position, int64_t tile) const {
    std::fill_n(position.begin(), depth_, 0);
    for (size_t i = 0; tile != 0; ++i) {
      const int64_t tiles = tiles_along(loops_[i]);
      position[i] = tile % tiles * loops_[i].tile;
      tile /= tiles;
    }
  }

  void advance(Position& position) const {
    for (size_t i = 0; i < depth_; ++i) {
      position[i] += loops_[i].tile;
      if (position[i] < loops_[i].size) return;
      position[i] = 0;
    }
  }

  void* address(const Operand& operand, const Position& position) const {
    int64_t offset = 0;
    for (size_t i = 0; i < depth_; ++i) offset += position[i] * loops_[i].stride(operand);
    return operand.at(offset);
  }

 private:
  static int64_t tiles_along(const Loop& loop) {
    return loop.tile == loop.size ? 1 : ceil_div(loop.size, loop.tile);
  }

  void sort_dimensions(const Operand& output) {
    for (size_t dimension = output.sizes.size(); dimension-- > 0;) {
      if (output.sizes[dimension] == 1) continue;
      size_t place = depth_++;
      for (; place > 0 && loops_[place - 1].stride(output) > output.strides[dimension]; --place) {
        loops_[place] = loops_[place - 1];
      }
      loops_[place] = {output.sizes[dimension], dimension, 1};
    }
  }

  void join_loops(Operands inputs, const Operand& output) {
    size_t last = 0;
    for (size_t next = 1; next < depth_; ++next) {
      const auto continues = [&](const Operand& operand) {
        return loops_[next].stride(operand) == loops_[last].stride(operand) * loops_[last].size;
      };
      if (continues(output) && std::ranges::all_of(inputs, continues)) {
        loops_[last].size *= loops_[next].size;
      } else {
        loops_[++last] = loops_[next];
      }
    }
    depth_ = std::min(depth_, last + 1);
  }

  // If an input is transposed, the loop along which it is contiguous becomes the rows.
  bool choose_rows(Operands inputs) {
    for (const Operand& input : inputs) {
      if (columns().stride(input) <= 1) continue;
      for (size_t i = 1; i < depth_; ++i) {
        if (loops_[i].stride(input) != 1) continue;
        std::swap(loops_[1], loops_[i]);
        return true;
      }
    }
    return false;
  }

  size_t depth_ = 0;
  std::array<Loop, kMostLoops> loops_;
};

TileFunction function_for(const ElementKernel& kernel, ScalarType compute) {
  if (compute == kFloat) return kernel.float32[active_isa()];
  return compute == kDouble ? kernel.float64 : kernel.int64;
}

// A chain's values are numbered: its inputs, then its constants, then the results of its steps.
size_t value_count(const Chain& chain, Operands inputs) {
  return inputs.size() + chain.constants.size() + chain.steps.size();
}

void splat(const Scalar& constant, ScalarType compute, int64_t count, void* to) {
  const auto load = [&]<class T>(T number) {
    load_block({&number, dtype_of<T>(), 1, count, 0, 0}, compute, to, 0);
  };
  if (compute == kFloat) return load(constant.toFloat());
  return constant.isFloatingPoint() ? load(constant.toDouble()) : load(constant.toLong());
}

// One thread's state. Each value has a register, the size of a tile, which it uses unless it can be
// read or written where it lies.
class TileRunner {
 public:
  TileRunner(const Chain& chain, Operands inputs, const Operand& output, const Tiling& tiling)
      : chain_(chain),
        inputs_(inputs),
        output_(output),
        tiling_(tiling),
        first_value_{0, inputs.size(), inputs.size() + chain.constants.size()},
        register_bytes_(round_up(tiling.tile_elements() * elementSize(chain.compute), kAlignment)),
        scratch_(value_count(chain, inputs) * (register_bytes_ + sizeof(Tile::Input))),
        values_(reinterpret_cast<Tile::Input*>(register_of(value_count(chain, inputs)))) {
    std::uninitialized_value_construct_n(values_, value_count(chain, inputs));
    for (size_t i = 0; i < chain.constants.size(); ++i) splat_constant(i);
  }

  void run(int64_t begin, int64_t end) {
    tiling_.seek(position_, begin);
    for (int64_t tile = begin; tile < end; ++tile) {
      columns_ = std::min(tiling_.columns().tile, tiling_.columns().size - position_[0]);
      rows_ = std::min(tiling_.rows().tile, tiling_.rows().size - position_[1]);
      run_tile();
      tiling_.advance(position_);
    }
  }

 private:
  std::byte* register_of(size_t value) const {
    return scratch_.as<std::byte>() + value * register_bytes_;
  }

  int64_t column_stride(const Operand& operand) const {
    return tiling_.columns().size == 1 ? 1 : tiling_.columns().stride(operand);
  }

  bool is_direct(const Operand& operand) const {
    return operand.dtype == chain_.compute && column_stride(operand) == 1;
  }

  Block block_of(const Operand& input) const {
    return {tiling_.address(input, position_), input.dtype,         rows_, columns_,
            tiling_.rows().stride(input),      column_stride(input)};
  }

  void splat_constant(size_t index) {
    const size_t value = first_value_[Chain::Source::kConstant] + index;
    splat(chain_.constants[index], chain_.compute, tiling_.columns().tile, register_of(value));
    values_[value] = {register_of(value), 0};
  }

  void load_input(size_t index) {
    Block block = block_of(inputs_[index]);
    if (is_direct(inputs_[index])) {
      values_[index] = {block.data, block.row_stride};
      return;
    }
    if (block.row_stride == 0) block.rows = 1;
    load_block(block, chain_.compute, register_of(index), columns_);
    values_[index] = {register_of(index), block.rows == 1 ? 0 : columns_};
  }

  void run_step(const Chain::Step& step, void* output, int64_t row_stride) const {
    Tile tile{rows_, columns_, output, row_stride, {}, step.parameters};
    for (size_t i = 0; i < step.kernel->arity; ++i) {
      tile.inputs[i] = values_[first_value_[step.arguments[i].kind] + step.arguments[i].index];
    }
    function_for(*step.kernel, chain_.compute)(tile);
  }

  void run_tile() {
    const BlockTarget target{tiling_.address(output_, position_), output_.dtype,
                             tiling_.rows().stride(output_), column_stride(output_)};
    const bool direct = is_direct(output_);
    if (direct && chain_.steps.empty()) {
      const Block source = block_of(inputs_[0]);
      if (source.data == target.data) return;
      return load_block(source, chain_.compute, target.data, target.row_stride);
    }
    for (size_t i = 0; i < inputs_.size(); ++i) load_input(i);
    size_t result = 0;
    for (size_t i = 0; i < chain_.steps.size(); ++i) {
      const Chain::Step& step = chain_.steps[i];
      if (direct && &step == &chain_.steps.back()) {
        return run_step(step, target.data, target.row_stride);
      }
      result = first_value_[Chain::Source::kStep] + i;
      run_step(step, register_of(result), columns_);
      values_[result] = {register_of(result), columns_};
    }
    const Tile::Input& last = values_[result];
    store_block({last.data, chain_.compute, rows_, columns_, last.row_stride}, target);
  }

  const Chain& chain_;
  Operands inputs_;
  const Operand& output_;
  const Tiling& tiling_;
  std::array<size_t, 3> first_value_;  // for each kind of source
  int64_t register_bytes_;
  Scratch scratch_;  // the registers, then `values_`
  Tile::Input* values_;
  Tiling::Position position_;
  int64_t rows_ = 0;
  int64_t columns_ = 0;
};

using ShortRegisters = std::byte[kShortRunValues][kShortRunBytes];

// Where the input lies as contiguous elements of the compute type, which is in `room` if need be.
// It is contiguous, or has at most two dimensions.
void* as_run(const Operand& input, int64_t count, ScalarType compute, void* room) {
  const bool is_contiguous = input.is_contiguous();
  if (is_contiguous && input.dtype == compute) return input.data;
  Block block{input.data, input.dtype, 1, count};
  if (!is_contiguous) {
    block.columns = input.size(-1);
    block.rows = input.dim() == 1 ? 1 : input.size(0);
    block.row_stride = input.stride(0);
    block.column_stride = input.stride(-1);
  }
  load_block(block, compute, room, block.columns);
  return room;
}

bool try_as_runs(const Chain& chain, Operands inputs, const Operand& output, int64_t count) {
  if (!is_short(chain, inputs.size(), count) || !output.is_contiguous()) return false;
  alignas(kAlignment) ShortRegisters rooms;
  std::array<Run, kShortRunValues> runs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].dim() > 2 && !inputs[i].is_contiguous()) return false;
    runs[i] = {as_run(inputs[i], count, chain.compute, rooms[i]), count};
  }
  run_short(chain, {runs.data(), inputs.size()}, {output.data, count}, output.dtype);
  return true;
}

const void* repeated(Run run, int64_t count, ScalarType compute, std::byte* room) {
  if (run.count == 1) {
    load_block({run.data, compute, 1, count, 0, 0}, compute, room, 0);
    return room;
  }
  const size_t bytes = run.count * elementSize(compute);
  std::byte* next = room;
  for (; count > 0; count -= run.count, next += bytes) std::memcpy(next, run.data, bytes);
  return room;
}

}  // namespace

void run_short(const Chain& chain, ArrayRef<Run> inputs, Run output, ScalarType output_dtype) {
  alignas(kAlignment) ShortRegisters registers;
  // By the kind and the index of a source.
  std::array<std::array<const void*, kShortRunValues>, 3> places;
  size_t used = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    places[Chain::Source::kInput][i] =
        inputs[i].count == output.count
            ? inputs[i].data
            : repeated(inputs[i], output.count, chain.compute, registers[used++]);
  }
  for (size_t i = 0; i < chain.constants.size(); ++i) {
    splat(chain.constants[i], chain.compute, output.count, registers[used]);
    places[Chain::Source::kConstant][i] = registers[used++];
  }
  const bool is_direct = output_dtype == chain.compute;
  Tile tile{.rows = 1, .columns = output.count};
  for (size_t i = 0; i < chain.steps.size(); ++i) {
    const Chain::Step& step = chain.steps[i];
    for (size_t j = 0; j < step.kernel->arity; ++j) {
      tile.inputs[j].data = places[step.arguments[j].kind][step.arguments[j].index];
    }
    tile.output = is_direct && i + 1 == chain.steps.size() ? output.data : registers[used++];
    tile.parameters = step.parameters;
    places[Chain::Source::kStep][i] = tile.output;
    function_for(*step.kernel, chain.compute)(tile);
  }
  if (is_direct) return;
  store_block({tile.output, chain.compute, 1, output.count}, {output.data, output_dtype, 0, 1});
}

void run_chain(const Chain& chain, Operands inputs, const Operand& output) {
  const int64_t count = output.numel();
  if (count == 0 || try_as_runs(chain, inputs, output, count)) return;
  const auto value_bytes = int64_t(value_count(chain, inputs) * elementSize(chain.compute));
  const Tiling tiling(inputs, output, std::max(kTileBytes / value_bytes, kLeastTileElements));
  const auto run = [&](int64_t begin, int64_t end) {
    TileRunner(chain, inputs, output, tiling).run(begin, end);
  };
  const int64_t tiles = tiling.tile_count();
  if (tiles == 1) return run(0, 1);
  const int64_t tile_work = tiling.tile_elements() * std::max<int64_t>(std::ssize(chain.steps), 1);
  parallel_ranges(tiles, ceil_div(kGrain, tile_work), run);
}

}  // namespace taper::cpu
