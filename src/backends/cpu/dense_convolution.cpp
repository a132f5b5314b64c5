// Dense and grouped convolution, and matrix products: cuts the work to fit threads and caches, and
// hands each piece to the microkernel.
#include <algorithm>
#include <numeric>
#include <optional>

#include "backends/cpu/convolution.h"
#include "backends/cpu/convolution_output.h"
#include "backends/cpu/exact_convolution.h"
#include "backends/cpu/matrices.h"
#include "backends/cpu/patches.h"
#include "backends/cpu/plain_product.h"
#include "core/dispatch.h"
#include "core/parallel.h"
#include "core/platform.h"

namespace taper::cpu {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);
// About two microseconds of multiply-adds.
constexpr int64_t kWorkPerThread = 200'000;
// Reading a weight from beyond the core's cache takes as long as using it for this many rows.
constexpr int64_t kRowsPerWeightRead = 8;
// With this many rows in a block, weights from main memory arrive well before they are needed.
constexpr int64_t kStreamingRows = 256;
// With weights in cache, a block only has to be high enough to make its set-up negligible.
constexpr int64_t kCachedRows = 96;
constexpr int64_t kFewRows = 8;
constexpr int64_t kFirstLevelBytes = 16384;

// A task is a block of rows, and one slice of that block's panels.
struct Schedule {
  int64_t row_blocks = 1;
  int64_t slices = 1;
};

class DenseConvolution {
 public:
  DenseConvolution(const ConvolutionCall& call, int64_t threads)
      : call_(call),
        layout_(call.weight.sizes, call.groups),
        patches_(call),
        output_(call),
        packed_(call.packed),
        schedule_(choose_schedule(threads)) {}

  void run() {
    // Packing as it goes keeps a panel in cache, but repeats the work for each block of rows.
    std::optional<PackedWeight> packed;
    if (packed_ == nullptr && schedule_.row_blocks > 2) {
      packed.emplace(call_.weight.sizes, call_.groups).pack(call_.weight);
      packed_ = &*packed;
    }
    parallel_tasks(schedule_.row_blocks * schedule_.slices, [&](int64_t task) {
      run_task(task / schedule_.slices, task % schedule_.slices);
    });
    output_.commit();
  }

 private:
  struct Rows {
    int64_t first = 0;
    int64_t count = 0;
    const float* left = nullptr;
    const int64_t* offsets = nullptr;
  };

  // A panel is taken in pieces of at most `most_depth` rows.
  struct Weights {
    const std::byte* panel = nullptr;
    const std::byte* next_panel = nullptr;
    float* widened = nullptr;  // room for a piece of a panel of 16-bit floats
    int64_t most_depth = 0;
  };

  int64_t total_width() const { return layout_.width_before(layout_.count()); }

  Schedule choose_schedule(int64_t threads) const {
    const int64_t rows = output_.rows();
    const int64_t weights = total_width() * layout_.rows();
    const int64_t worthwhile =
        ceil_div(weights, ceil_div(kWorkPerThread, rows + kRowsPerWeightRead));
    threads = std::clamp<int64_t>(worthwhile / 2, 1, threads);

    const int64_t cache = platform::l2_cache_bytes();
    const int64_t inputs_per_row = ceil_div(call_.input.numel(), rows);
    int64_t block_rows = kCachedRows;
    if (weights * kFloatBytes > cache / 2) {
      block_rows = std::max(kStreamingRows, cache / 2 / (inputs_per_row * kFloatBytes));
    }
    if (patches_.needs_band()) {
      // Neighbouring bands overlap by the window's height, and that much is copied twice.
      const int64_t overlap = call_.vertical.reach(1, call_.weight.size(2)) - 1;
      block_rows = std::max(block_rows, 4 * overlap * call_.output.size(3) / call_.vertical.stride);
    }
    int64_t row_blocks = ceil_div(rows, block_rows);
    // Threads divide the larger of the weights and the activations, and each reads all the other.
    if (row_blocks >= threads || weights < rows * (inputs_per_row + output_.columns()) / 2) {
      row_blocks = round_up(row_blocks, threads);
    } else {
      row_blocks = std::max(row_blocks, threads / layout_.count());
    }
    row_blocks = std::min(row_blocks, rows);
    return {row_blocks, threads / std::gcd(threads, row_blocks)};
  }

  void run_task(int64_t block, int64_t slice) const {
    const int64_t first = output_.rows() * block / schedule_.row_blocks;
    const int64_t count = output_.rows() * (block + 1) / schedule_.row_blocks - first;
    const Scratch band(patches_.band_bytes(first, count));
    const Scratch offsets(count * sizeof(int64_t));
    const Scratch partial(count * layout_.widest() * kFloatBytes);
    const int64_t float_rows = packed_ == nullptr ? layout_.rows()
                               : is_narrow()      ? most_depth(count)
                                                  : 0;
    const Scratch floats(float_rows * layout_.widest() * kFloatBytes);
    const float* left = patches_.locate(first, count, band.as<float>(), offsets.as<int64_t>());

    // Slices get equal work by sharing the rows of the panel in which one ends and the next begins.
    const int64_t work = total_width() * count;
    const int64_t begin = work * slice / schedule_.slices;
    const int64_t end = work * (slice + 1) / schedule_.slices;
    for (int64_t index = 0, start = 0; start < end; ++index) {
      const WeightPanel panel = layout_[index];
      const int64_t from = std::clamp<int64_t>((begin - start) / panel.width, 0, count);
      const int64_t to = std::min((end - start) / panel.width, count);
      start += panel.width * count;
      if (from >= to) continue;
      Weights weights{floats.as<std::byte>(), nullptr, floats.as<float>(), most_depth(count)};
      if (packed_ == nullptr) {
        pack_panel(call_.weight, panel, floats.as<float>());
      } else {
        weights.panel = packed_->panel(index);
        if (start < end) weights.next_panel = packed_->panel(index + 1);
      }
      const Rows rows{first + from, to - from, left + panel.group * call_.weight.size(1),
                      offsets.as<int64_t>() + from};
      multiply(rows, panel, weights, partial.as<float>());
    }
  }

  bool is_narrow() const { return packed_ != nullptr && packed_->dtype() != kFloat; }

  // A piece of a panel stays in the second-level cache while all the rows use it. One that is
  // widened for a single tile of rows should not even leave the first.
  int64_t most_depth(int64_t rows) const {
    const int64_t bytes =
        is_narrow() && rows <= kFewRows ? kFirstLevelBytes : platform::l2_cache_bytes() / 8;
    return bytes / (layout_.widest() * kFloatBytes);
  }

  void multiply(const Rows& rows, const WeightPanel& panel, Weights weights, float* partial) const {
    const int64_t taps = patches_.taps();
    const int64_t depth = patches_.depth();
    const int64_t depth_step = ceil_div(depth, ceil_div(depth, weights.most_depth));
    const int64_t tap_step = std::max<int64_t>(weights.most_depth / depth, 1);
    const int64_t element_bytes = is_narrow() ? kFloatBytes / 2 : kFloatBytes;
    float* output = output_.at(rows.first, panel.first_column);

    PanelProduct product{.rows = rows.count, .columns = panel.columns, .row_offsets = rows.offsets};
    product.output = partial;
    product.output_row_stride = panel.width;
    for (int64_t tap = 0; tap < taps; tap += tap_step) {
      for (int64_t k = 0; k < depth; k += depth_step) {
        product.taps = std::min(tap_step, taps - tap);
        product.depth = std::min(depth_step, depth - k);
        product.left = rows.left + k;
        product.tap_offsets = patches_.tap_offsets() + tap;
        const int64_t count = product.taps * product.depth * panel.width;
        product.panel = reinterpret_cast<const float*>(weights.panel);
        if (is_narrow()) {
          load_floats({weights.panel, packed_->dtype(), 1, count}, weights.widened, count);
          product.panel = weights.widened;
        }
        weights.panel += count * element_bytes;
        product.upcoming = weights.panel;
        if (tap + tap_step >= taps && k + depth_step >= depth) {
          product.output = output;
          product.output_row_stride = output_.columns();
          product.epilogue = output_.epilogue().at(rows.first, panel.first_column);
          product.upcoming = weights.next_panel;
        }
        const int64_t piece_bytes =
            std::min(tap_step, taps) * depth_step * panel.width * element_bytes;
        product.upcoming_bytes = product.upcoming != nullptr ? piece_bytes : 0;
        TAPER_SIMD(multiply_panel)(product);
        product.partial = partial;
      }
    }
    output_.activate(output, rows.count, panel.columns);
  }

  const ConvolutionCall& call_;
  PanelLayout layout_;
  Patches patches_;
  ConvolutionOutput output_;
  const PackedWeight* packed_;
  Schedule schedule_;
};

// A matrix [rows, channels] as the image [1, channels, rows, 1], or a weight as a 1x1 window.
class MatrixAsImage {
 public:
  MatrixAsImage(Operand& matrix, size_t row_dimension) {
    if (matrix.dim() == 0) return;
    for (const auto& [from, to] : {std::pair<int64_t, size_t>{0, row_dimension}, {1, 1}}) {
      sizes_[to] = matrix.size(from);
      strides_[to] = matrix.stride(from);
    }
    matrix.sizes = sizes_;
    matrix.strides = strides_;
  }

 private:
  std::array<int64_t, 4> sizes_{1, 1, 1, 1};
  std::array<int64_t, 4> strides_{};
};

bool suits_plain(const Operand& input, const Operand& weight, const Operand& output) {
  const ScalarType dtype = output.dtype;
  return (dtype == kFloat || dtype == kDouble) && input.dtype == dtype && weight.dtype == dtype;
}

void convolve(const ConvolutionCall& call, int64_t threads) {
  if (call.output.dim() == 2) {
    const bool is_plain = call.packed == nullptr && !call.scale.present() &&
                          !call.residual.present() && call.activation.kernel == nullptr;
    if (is_plain && suits_plain(call.input, call.weight, call.output)) {
      return multiply_plain(call.input, call.weight, call.bias, call.output, threads);
    }
    ConvolutionCall images = call;
    const MatrixAsImage input(images.input, 2);
    const MatrixAsImage weight(images.weight, 0);
    const MatrixAsImage residual(images.residual, 2);
    const MatrixAsImage output(images.output, 2);
    convolve(images, threads);
  } else if (compute_type(call.output.dtype) == kFloat) {
    DenseConvolution(call, threads).run();
  } else {
    convolve_exactly(call);
  }
}

}  // namespace

void convolve_dense(const ConvolutionCall& call) { convolve(call, get_num_threads()); }

void multiply_batches(const Operand& left, const Operand& right, const Operand& output) {
  const std::array weight_sizes{right.size(-1), right.size(-2)};
  const std::array weight_strides{right.stride(-1), right.stride(-2)};
  const auto multiply = [&](const Operand& a, const Operand& b, const Operand& to,
                            int64_t threads) {
    const Operand weight{b.data, b.dtype, weight_sizes, weight_strides};
    if (suits_plain(a, weight, to)) return multiply_plain(a, weight, {}, to, threads);
    convolve({.input = a, .weight = weight, .output = to}, threads);
  };
  if (output.dim() == 2) return multiply(left, right, output, get_num_threads());
  const auto multiply_range = [&](int64_t begin, int64_t end, int64_t threads) {
    for (int64_t index = begin; index < end; ++index) {
      multiply(matrix_at(left, index), matrix_at(right, index), matrix_at(output, index), threads);
    }
  };
  // Whole products go to each thread, and all threads share those that are left over.
  const int64_t batches = matrix_count(output);
  const int64_t threads = get_num_threads();
  const int64_t spread = batches >= 8 * threads ? batches : batches / threads * threads;
  const int64_t grain = kWorkPerThread / left.size(-2) / left.size(-1) / right.size(-1);
  parallel_ranges(spread, std::min<int64_t>(grain, 8),
                  [&](int64_t begin, int64_t end) { multiply_range(begin, end, 1); });
  multiply_range(spread, batches, threads);
}

}  // namespace taper::cpu
