// Kernels in which a team of threads takes each row: reductions, scans, softmax and norms.
#include <algorithm>
#include <bit>

#include "backends/compute/encoders.h"
#include "backends/compute/launch.h"
#include "core/dispatch.h"

namespace taper::compute {
namespace {

// What each thread loads at once.
constexpr int kRun = 4;
constexpr int kWarp = 32;
// Enough groups for each processor to hide the latency of memory.
constexpr int kGroupsPerProcessor = 4;

int lanes_for(int64_t steps) {
  return int(std::bit_ceil(uint64_t(std::min<int64_t>(steps, kThreads))));
}

int64_t groups_of(const Teams& teams) { return ceil_div(teams.rows, kThreads / teams.lanes); }

// The rows run along `dims` of the input. Other operands have its rank, and `strides` theirs.
Teams form_teams(Launch& launch, const Limits& limits, const Operand& input, IntArrayRef dims,
                 const Launch::Strides& strides) {
  Dims outer = input.sizes;
  Dims inner(outer.size(), 1);
  for (const int64_t dim : dims) {
    if (dim < input.dim()) std::swap(outer[dim], inner[dim]);
  }
  Teams teams{.rows = launch.add_nest(outer, strides, input.strides), .lane_step = 1};
  const bool rows_are_adjacent = launch.innermost().strides[kInput] == 1;
  teams.row_length = launch.add_nest(inner, strides, input.strides);
  teams.lanes = lanes_for(ceil_div(teams.row_length, kRun));
  if (rows_are_adjacent && launch.innermost().strides[kInput] != 1) {
    // Neighbouring threads take neighbouring rows: at least a sector of memory, and more if enough
    // groups remain.
    int side_by_side = std::max(lanes_for(std::min(teams.rows, 8)), kThreads / teams.lanes);
    while (side_by_side < kThreads &&
           teams.rows / (2 * side_by_side) >= kGroupsPerProcessor * limits.processors) {
      side_by_side *= 2;
    }
    teams.lanes = kThreads / side_by_side;
    teams.lane_step = side_by_side;
    return teams;
  }
  // With rows to spare, smaller teams spend less of their time on meeting.
  while (teams.lanes > kWarp && teams.row_length < 16 * kRun * teams.lanes / 2 &&
         groups_of(teams) >= 2 * kGroupsPerProcessor * limits.processors) {
    teams.lanes /= 2;
  }
  return teams;
}

// Makes the positions count quads, if the rows are vectors in each of these slots that is bound.
bool take_quads(Teams& teams, const Launch& launch, std::initializer_list<int> slots) {
  const auto suits = [&](int slot) { return !launch.is_bound(slot) || launch.has_vectors(slot); };
  if (!launch.is_flat() || !std::ranges::all_of(slots, suits)) return false;
  teams.row_length /= 4;
  return true;
}

bool computes_integers(const Commands& commands, ScalarType compute, const Operand& input) {
  require(input.dtype != kDouble && compute != kDouble);
  require(compute == kFloat || commands.limits().has_int64);
  return compute == kLong;
}

struct Folding {
  int fold;
  float divisor;
  ScalarType compute;
};

int parts_for(const Teams& teams, const Limits& limits) {
  constexpr int kLeastRuns = 4;
  // Long sums lose precision, however busy the device is.
  constexpr int kMostRuns = 1024;
  const int64_t runs = ceil_div(teams.row_length, kRun * teams.lanes);
  const int64_t wanted = kGroupsPerProcessor * limits.processors / groups_of(teams);
  const int64_t parts = std::max(std::min(wanted, runs / kLeastRuns), ceil_div(runs, kMostRuns));
  // A second launch costs as much as several runs.
  return runs <= 4 * kLeastRuns ? 1 : int(parts);
}

void fold_rows(Commands& commands, Folding folding, IntArrayRef dims, const Operand& input,
               const Operand& center, const Operand& output) {
  const bool of_integers = computes_integers(commands, folding.compute, input);
  const auto prepare = [&](Launch& launch, IntArrayRef result_strides) {
    launch.bind(kInput, input);
    launch.bind(kCenter, center);
    return form_teams(launch, commands.limits(), input, dims,
                      {result_strides, input.strides, center.strides});
  };
  Launch whole(commands);
  Teams teams = prepare(whole, output.strides);
  const Kernel* kernel = of_integers ? &kernels::kReduceIntegers : &kernels::kReduceReals;
  if (!of_integers && take_quads(teams, whole, {kInput})) kernel = &kernels::kReduceVectors;
  const int part_length = int(ceil_div(teams.row_length, parts_for(teams, commands.limits())));
  const int parts = int(ceil_div(teams.row_length, part_length));
  const ReduceParameters parameters{
      teams, folding.fold, int{center.present()}, parts == 1 ? folding.divisor : 1,
      parts, part_length};
  if (parts == 1) {
    whole.bind(kOutput, output);
    return whole.run_groups(*kernel, groups_of(teams), parameters);
  }

  Dims sizes = output.sizes;
  sizes.insert_at(0, parts);
  const Dims strides = contiguous_strides(sizes);
  const Operand partials{commands.scratch(element_count(sizes) * elementSize(folding.compute)),
                         folding.compute, sizes, strides};
  Launch partial(commands);
  prepare(partial, IntArrayRef(strides).slice(1));
  partial.bind(kOutput, partials);
  partial.run_groups(*kernel, groups_of(teams) * parts, parameters);

  Dims output_sizes = output.sizes;
  Dims output_strides = output.strides;
  output_sizes.insert_at(0, 1);
  output_strides.insert_at(0, 0);
  if (folding.fold == kFoldSquares) folding.fold = kFoldSum;
  if (folding.fold == kFoldLocate) folding.fold = kFoldMin;
  fold_rows(commands, folding, {0}, partials, {},
            {output.data, output.dtype, output_sizes, output_strides});
}

static_assert(int(cpu::Fold::kSquares) == kFoldSquares && int(cpu::Fold::kMin) == kFoldMin);

}  // namespace

void reduce(Commands& commands, const cpu::Reduction& reduction, IntArrayRef dims,
            const Operand& input, const Operand& center, const Operand& output) {
  require(!center.present() || center.dtype != kDouble);
  fold_rows(commands, {int(reduction.fold), float(reduction.divisor), compute_type(output.dtype)},
            dims, input, center, output);
}

void locate(Commands& commands, int64_t dim, const Operand& input, const Operand& target,
            const Operand& indices) {
  const ScalarType compute = compute_type(input.dtype);
  require(compute == kLong || input.dim() == 0 || input.size(dim) <= cpu::kLongestVectorSearch);
  fold_rows(commands, {kFoldLocate, 1, compute}, {dim}, input, target, indices);
}

void scan(Commands& commands, cpu::Fold fold, int64_t dim, const Operand& input,
          const Operand& output) {
  const bool of_integers = computes_integers(commands, compute_type(output.dtype), input);
  Launch launch(commands);
  launch.bind(kOutput, output);
  launch.bind(kInput, input);
  const Teams teams =
      form_teams(launch, commands.limits(), input, {dim}, {output.strides, input.strides});
  launch.run_groups(of_integers ? kernels::kScanIntegers : kernels::kScanReals, groups_of(teams),
                    ReduceParameters{.teams = teams, .fold = int(fold)});
}

void softmax(Commands& commands, cpu::SoftmaxKind kind, int64_t dim, const Operand& input,
             const Operand& output) {
  static_assert(int(cpu::SoftmaxKind::kLog) == kSoftmaxLog);
  require(is_real(input.dtype) && is_real(output.dtype));
  Launch launch(commands);
  launch.bind(kOutput, output);
  launch.bind(kInput, input);
  Teams teams =
      form_teams(launch, commands.limits(), input, {dim}, {output.strides, input.strides});
  const bool has_vectors = take_quads(teams, launch, {kOutput, kInput});
  launch.run_groups(has_vectors ? kernels::kSoftmaxVectors : kernels::kSoftmax, groups_of(teams),
                    SoftmaxParameters{teams, int(kind)});
}

void normalize_rows(Commands& commands, const cpu::RowNorm& norm, const Operand& input,
                    const Operand& weight, const Operand& bias, const Operand& output) {
  Launch launch(commands);
  Launch::Strides strides;
  const std::array<std::pair<int, Operand>, 4> slots{
      {{kOutput, output}, {kInput, input}, {kWeight, weight}, {kBias, bias}}};
  for (const auto& [slot, operand] : slots) {
    if (!operand.present()) continue;
    require(is_real(operand.dtype));
    launch.bind(slot, operand);
    strides[slot].resize(input.dim());
    std::ranges::copy(operand.strides, strides[slot].end() - operand.dim());
  }
  Dims dims;
  for (int64_t dim = input.dim() - norm.dims; dim < input.dim(); ++dim) dims.push_back(dim);
  Teams teams = form_teams(launch, commands.limits(), input, dims, strides);
  const bool has_vectors = take_quads(teams, launch, {kOutput, kInput, kWeight, kBias});
  launch.run_groups(has_vectors ? kernels::kNormVectors : kernels::kNorm, groups_of(teams),
                    NormParameters{teams, int{norm.centered}, norm.epsilon, int{weight.present()},
                                   int{bias.present()}});
}

}  // namespace taper::compute
