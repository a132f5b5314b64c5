// Sums, means and maxima of bags of rows from an embedding table.
#include "backends/cpu/bags.h"
#include "core/check.h"
#include "core/primitive.h"
#include "ops/embedding_primitive.h"
#include "ops/row.h"
#include "taper/ops/embedding.h"
#include "taper/ops/padding.h"
#include "taper/ops/searching.h"

namespace taper {
namespace {

using cpu::BagMode;
using Optional = const std::optional<Tensor>&;
using Results = std::tuple<Tensor, Tensor, Tensor, Tensor>;

// The bag of each of the first `count` indices.
Tensor bags_of(int64_t count, const Tensor& offsets, ScalarType dtype) {
  const Tensor positions = arange(count, offsets.options().dtype(dtype));
  return bucketize(positions, offsets, dtype == kInt, /*right=*/true) - 1;
}

// The operands are those of cpu::BagCall, in its order.
struct ReduceBags {
  static constexpr PrimitiveTraits kTraits{.name = "embedding bags"};
  enum Input : uint8_t { kTable, kIndices, kOffsets, kScales };
  enum Output : uint8_t { kReduced, kSizes, kWinners };
  BagMode mode;
  int64_t skipped;
  bool scales_by_frequency;  // the gradient

  void run(Operands inputs, Operands outputs) const {
    cpu::reduce_bags({mode, skipped, inputs[0], inputs[1], inputs[2], inputs[3], outputs[0],
                      outputs[1], mode == BagMode::kMax ? outputs[2] : Operand{}});
  }

  static Kept kept(Places wanted) {
    return {.inputs = wanted.has(kScales) ? Places::from(kTable) : Places::from(kIndices),
            .outputs = {kSizes, kWinners}};
  }

  void derive(Backward& pass) const {
    const Tensor sizes = pass.output(kSizes).unsqueeze(1);
    Tensor gradient = pass.gradient();
    if (mode == BagMode::kMax) {
      pass.total(kTable).scatter_add_(0, pass.output(kWinners),
                                      gradient.masked_fill(sizes == 0, 0));
      return;
    }
    if (mode == BagMode::kMean) gradient = gradient / sizes.clamp_min(1);
    const Tensor indices = pass.input(kIndices);
    const Tensor scales = pass.input(kScales);
    // Indices from the last offset on may belong to no bag.
    const Tensor rows = constant_pad_nd(gradient, {0, 0, 0, 1})
                            .index_select(0, bags_of(indices.numel(), pass.input(kOffsets), kLong));
    pass.give_if_wanted(kTable, [&] {
      return embedding_backward(scales.defined() ? rows * scales.unsqueeze(1) : rows, indices,
                                pass.input_shape(kTable).sizes[0], skipped, scales_by_frequency);
    });
    pass.give_if_wanted(kScales, [&] {
      const Tensor read = pass.input(kTable).index_select(0, indices);
      return (rows * read).sum(1).masked_fill(indices == skipped, 0);
    });
  }
};

void check_operands(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                    const Tensor& scales, int64_t mode) {
  TAPER_CHECK(weight.dim() == 2 && weight.is_floating_point(),
              "expected a floating-point table with 2 dimensions, got ", weight);
  const auto is_index = [](const Tensor& tensor) {
    return tensor.dim() == 1 && (tensor.dtype() == kLong || tensor.dtype() == kInt);
  };
  TAPER_CHECK(is_index(indices) && is_index(offsets),
              "expected indices and offsets as vectors of int64 or int32, got ", indices, " and ",
              offsets);
  TAPER_CHECK(mode >= 0 && mode <= 2, "expected the mode 0 (sum), 1 (mean) or 2 (max), got ", mode);
  if (!scales.defined()) return;
  TAPER_CHECK(mode == 0, "expected the mode 0 (sum) with per_sample_weights, got ", mode);
  TAPER_CHECK(scales.dtype() == weight.dtype() && scales.sizes() == indices.sizes(),
              "expected per_sample_weights of ", weight.dtype(), " ", indices.sizes(), ", got ",
              scales);
}

// After the output come the bag of each index, the size of each bag, and the row of each maximum.
// Those that a mode's gradient does not need have the shapes and values of PyTorch's CPU kernel.
template <bool ForGradient>
Results reduce_bags(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                    bool scale_grad_by_freq, int64_t mode, bool /*sparse*/,
                    Optional per_sample_weights, bool include_last_offset, int64_t padding_idx) {
  const Tensor scales = per_sample_weights.value_or(Tensor());
  check_operands(weight, indices, offsets, scales, mode);
  const int64_t bags = offsets.numel() - (include_last_offset ? 1 : 0);
  TAPER_CHECK(bags >= 0, "expected at least one offset with include_last_offset, got none");
  const TensorOptions integers =
      indices.options().dtype(promoteTypes(indices.dtype(), offsets.dtype()));
  const ReduceBags primitive{static_cast<BagMode>(mode), padding_idx, scale_grad_by_freq};
  std::vector<Tensor> results{weight.new_empty({bags, weight.size(1)}), empty({bags}, integers)};
  if (primitive.mode == BagMode::kMax) results.push_back(empty(results[0].sizes(), integers));
  launch(primitive, {weight, indices, offsets, scales}, results);

  const bool is_sum = primitive.mode == BagMode::kSum;
  const bool omits_bags = is_sum && padding_idx < 0 && weight.dtype() != kDouble &&
                          weight.stride(1) == 1 && (!scales.defined() || scales.stride(0) == 1);
  const Tensor bag_of = bags_of(omits_bags ? 0 : indices.numel(), offsets, integers.dtype());
  const Tensor sizes =
      is_sum ? zeros({ForGradient ? bags : offsets.numel()}, integers) : results[1];
  return {results[0], bag_of, sizes, primitive.mode == BagMode::kMax ? results[2] : sizes.clone()};
}

#define BAG_NAMES                                                              \
  "weight, indices, offsets, scale_grad_by_freq=False, mode=0, sparse=False, " \
  "per_sample_weights=None, include_last_offset=False"

constexpr std::array kRows{
    op<reduce_bags<true>>("aten::_embedding_bag", BAG_NAMES ", padding_idx=-1"),
    op<reduce_bags<false>>("aten::_embedding_bag_forward_only", BAG_NAMES ", padding_idx=-1"),
    op("aten::embedding_bag", BAG_NAMES,
       [](const Tensor& weight, const Tensor& indices, const Tensor& offsets, bool by_frequency,
          int64_t mode, bool sparse, Optional scales, bool include_last) {
         return embedding_bag(weight, indices, offsets, by_frequency, mode, sparse, scales,
                              include_last);
       }),
    op<embedding_bag>("aten::embedding_bag.padding_idx",
                      "weight, indices, offsets, scale_grad_by_freq, mode, sparse, "
                      "per_sample_weights, include_last_offset, padding_idx"),
};

}  // namespace

Results embedding_bag(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                      bool scale_grad_by_freq, int64_t mode, bool sparse,
                      Optional per_sample_weights, bool include_last_offset,
                      std::optional<int64_t> padding_idx) {
  int64_t skipped = -1;
  if (padding_idx) {
    const int64_t rows = weight.size(0);
    TAPER_CHECK(*padding_idx >= -rows && *padding_idx < rows, "padding_idx ", *padding_idx,
                " is out of range for a table of ", rows, " rows");
    skipped = (*padding_idx + rows) % rows;
  }
  return reduce_bags<false>(weight, indices, offsets, scale_grad_by_freq, mode, sparse,
                            per_sample_weights, include_last_offset, skipped);
}

OpList embedding_bags_ops() { return selected<kRows>(); }

}  // namespace taper
