// Chooses between one line at a time, in float64, and a line in each lane of a float32 vector, and
// moves the lines through the transform's buffer.
#include "backends/cpu/fourier.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "backends/cpu/copy.h"
#include "backends/cpu/fourier_lines.h"
#include "backends/cpu/fourier_sums.h"
#include "backends/cpu/loop_nest.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

using Nest = LoopNest<2>;
constexpr size_t kOutput = 0;
constexpr size_t kInput = 1;

// kissfft spends p steps on each element for each prime factor p above 5. Beyond this many, the two
// longer transforms of Bluestein's method are faster.
constexpr int64_t kMostSlowSteps = 32;
// A step on vectors costs about as much as this many on single numbers.
constexpr int64_t kLeastLinesForLanes = 3;
// Each lane has its own tables and buffers, which beyond this length are far from any cache.
constexpr int64_t kLongestForLanes = 1 << 14;
// The elements of a buffer that are worth a thread.
constexpr int64_t kGrain = 512;

int64_t without_factor(int64_t number, int64_t factor) {
  while (number % factor == 0) number /= factor;
  return number;
}

int64_t without_fast_factors(int64_t number) {
  return without_factor(without_factor(without_factor(number, 2), 3), 5);
}

bool suits_engine(int64_t length) {
  int64_t rest = without_fast_factors(length);
  int64_t steps = 0;
  for (int64_t factor = 7; factor <= kMostSlowSteps; factor += 2) {
    for (; rest % factor == 0; rest /= factor) steps += factor;
  }
  return rest == 1 && steps <= kMostSlowSteps;
}

// The loop whose lines share a buffer: the innermost of those that fill the most lanes.
Nest::Loop take_lanes(Nest& nest, int64_t lanes) {
  const auto filled = [&](size_t level) { return std::min(nest.loops()[level].size, lanes); };
  if (nest.loops().empty()) return nest.take_innermost();
  size_t best = 0;
  for (size_t level = 1; level < nest.loops().size(); ++level) {
    if (filled(level) >= filled(best)) best = level;
  }
  return nest.take(best);
}

// Some lines of one operand, and the same in a buffer.
class Lines {
 public:
  Lines(const FourierTables& tables, const Operand& operand, int64_t dim, int64_t line_stride)
      : operand_(operand),
        buffer_dtype_(tables.buffer().dtype),
        sizes_{operand.size(dim), operand.size(-1), 0},
        strides_{operand.stride(dim), operand.stride(-1), line_stride} {
    const int64_t lanes = tables.buffer().lanes;
    buffer_strides_ = {tables.is_packed() && operand.size(-1) == 1 ? lanes : 2 * lanes, lanes, 1};
  }

  // The first is the operand's, and the second the buffer's.
  std::pair<Operand, Operand> at(int64_t offset, int64_t count, void* buffer) {
    sizes_.back() = count;
    return {{operand_.at(offset), operand_.dtype, sizes_, strides_},
            {buffer, buffer_dtype_, sizes_, buffer_strides_}};
  }

 private:
  const Operand& operand_;
  ScalarType buffer_dtype_;
  std::array<int64_t, 3> sizes_;
  std::array<int64_t, 3> strides_;
  std::array<int64_t, 3> buffer_strides_{};
};

Operand line_of(const Operand& lines, int64_t lane) {
  return {lines.at(lane * lines.stride(2)), lines.dtype, lines.sizes.slice(0, 2),
          lines.strides.slice(0, 2)};
}

bool starts_finite(const FourierTables::Buffer& buffer, const void* data, int64_t lane) {
  const auto is_finite = [&](const auto* parts) {
    return std::isfinite(parts[lane] + parts[buffer.lanes + lane]);
  };
  return buffer.dtype == kFloat ? is_finite(static_cast<const float*>(data))
                                : is_finite(static_cast<const double*>(data));
}

}  // namespace

bool has_fast_factors(int64_t length) { return without_fast_factors(length) == 1; }

int64_t fourier_engine_length(int64_t length) {
  if (suits_engine(length)) return length;
  int64_t padded = 2 * length - 1;
  while (!has_fast_factors(padded)) ++padded;
  return padded;
}

std::shared_ptr<const FourierTables> make_fourier_tables(FourierKind kind, int64_t length,
                                                         ScalarType dtype, int64_t lines) {
  if (dtype == kFloat && lines >= kLeastLinesForLanes && length <= kLongestForLanes) {
    return std::shared_ptr<const FourierTables>(TAPER_SIMD(new_fourier_lanes)(kind, length));
  }
  return std::make_shared<FourierLines<double, kDouble>>(kind, length);
}

void fourier_transform(const FourierTables& tables, int64_t dim, double scale, const Operand& input,
                       const Operand& output) {
  const FourierTables::Buffer buffer = tables.buffer();
  const size_t bytes = buffer.numbers * 2 * buffer.lanes * elementSize(buffer.dtype);
  Dims batch = output.sizes;
  batch[dim] = batch.back() = 1;
  Nest nest(batch, {output.strides, input.strides}, Nest::kByFirstStrides);
  const Nest::Loop across = take_lanes(nest, buffer.lanes);
  const int64_t groups = ceil_div(across.size, buffer.lanes);

  const auto run_groups = [&](int64_t begin, int64_t end) {
    const Scratch lines(bytes);
    const Scratch spare(bytes);
    Lines from(tables, input, dim, across.strides[kInput]);
    Lines to(tables, output, dim, across.strides[kOutput]);
    nest.for_each_part(groups, begin, end, [&](Nest::Offsets start, int64_t first, int64_t last) {
      Nest::advance(start, across, first * buffer.lanes);
      for (int64_t group = first; group < last; ++group) {
        const int64_t count = std::min(buffer.lanes, across.size - group * buffer.lanes);
        // Stray bits in an idle lane could be subnormal, which is slow.
        if (count < buffer.lanes) std::memset(lines.as<void>(), 0, bytes);
        const auto [signal, loaded] = from.at(start[kInput], count, lines.as<void>());
        copy(signal, loaded);
        tables.run(lines.as<void>(), spare.as<void>(), scale, output.size(dim) == tables.length);
        const auto [result, transformed] = to.at(start[kOutput], count, lines.as<void>());
        copy(transformed, result);
        for (int64_t lane = 0; is_spelled_out(tables.length) && lane < count; ++lane) {
          if (starts_finite(buffer, spare.as<void>(), lane)) continue;
          sum_transform(tables, scale, line_of(signal, lane), line_of(result, lane));
        }
        Nest::advance(start, across, buffer.lanes);
      }
    });
  };
  parallel_ranges(nest.count() * groups, ceil_div(kGrain, tables.length), run_groups);
}

}  // namespace taper::cpu
