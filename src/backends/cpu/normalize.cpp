#include "backends/cpu/normalize.h"

namespace taper::cpu {
namespace {

constexpr int64_t kGrain = 4096;

}  // namespace

void softmax(SoftmaxKind kind, int64_t dim, const Operand& input, const Operand& output) {
  const SlabLayout layout(output, dim);
  const Slabs& slabs = layout.slabs();
  const Staged from = layout.stage(input, Staged::kRead, kFloat);
  const Staged to = layout.stage(output, Staged::kWrite, kFloat);
  const auto kernel = &TAPER_SIMD(softmax_panel);
  for_each_panel(slabs, kGrain, [&](const PanelPlace& place) {
    kernel(kind, place.of(from->as<float>(), slabs), to->as<float>() + place.offset_in(slabs));
  });
  to.commit();
}

void normalize_rows(const RowNorm& norm, const Operand& input, const Operand& weight,
                    const Operand& bias, const Operand& output) {
  const Staged from(input, Staged::kRead, kFloat);
  const Staged weights(weight, Staged::kRead, kFloat);
  const Staged biases(bias, Staged::kRead, kFloat);
  const Staged to(output, Staged::kWrite, kFloat);
  const int64_t length = element_count(input.sizes.slice(input.dim() - norm.dims));
  const auto kernel = &TAPER_SIMD(normalize_row);
  const auto run_rows = [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * length; first < end * length; first += length) {
      kernel(norm, {from->as<float>() + first, weights->as<float>(), biases->as<float>(),
                    to->as<float>() + first, length});
    }
  };
  parallel_ranges(input.numel() / length, ceil_div(kGrain, length), run_rows);
  to.commit();
}

}  // namespace taper::cpu
