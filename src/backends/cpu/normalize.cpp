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

void softmax_gradient(SoftmaxKind kind, const Operand& result, const Operand& gradient,
                      const Operand& output) {
  const Staged results(result, Staged::kRead, kFloat);
  const Staged gradients(gradient, Staged::kRead, kFloat);
  const Staged to(output, Staged::kWrite, kFloat);
  const int64_t length = result.size(-1);
  parallel_ranges(result.numel() / length, ceil_div(kGrain, length),
                  [&](int64_t begin, int64_t end) {
                    for (int64_t first = begin * length; first < end * length; first += length) {
                      const NormRow row{.input = results->as<float>() + first,
                                        .output = to->as<float>() + first,
                                        .length = length};
                      TAPER_SIMD(softmax_row_gradient)(kind, row, gradients->as<float>() + first);
                    }
                  });
  to.commit();
}

void norm_gradients(const RowNorm& norm, const Operand& input, const Operand& weight,
                    const Operand& gradient, const Operand& output, const Operand& sums) {
  const Staged from(input, Staged::kRead, kFloat);
  const Staged weights(weight, Staged::kRead, kFloat);
  const Staged gradients(gradient, Staged::kRead, kFloat);
  const Staged to(output, Staged::kWrite, kFloat);
  const Staged totals(sums, Staged::kWrite, kFloat);
  const int64_t length = element_count(input.sizes.slice(input.dim() - norm.dims));
  const int64_t rows = input.numel() / length;
  const int64_t parts = sums.size(0);
  parallel_tasks(parts, [&](int64_t part) {
    float* const own = totals->as<float>() + part * 2 * length;
    std::fill_n(own, 2 * length, 0.0F);
    for (int64_t row = rows * part / parts; row < rows * (part + 1) / parts; ++row) {
      const int64_t first = row * length;
      TAPER_SIMD(norm_row_gradients)(norm,
                                     {from->as<float>() + first, weights->as<float>(), nullptr,
                                      to->as<float>() + first, length},
                                     gradients->as<float>() + first, own);
    }
  });
  to.commit();
  totals.commit();
}

}  // namespace taper::cpu
