// Scaled dot-product attention.
#include "backends/compute/encoders.h"
#include "backends/compute/launch.h"

namespace taper::compute {
namespace {

struct Variant {
  const Kernel* kernel;
  int queries;

  // A tile of keys, one of queries, and the mailboxes.
  size_t shared_bytes() const {
    return ((kAttentionTile + queries) * kAttentionTile + kThreads) * sizeof(float);
  }
};

constexpr Variant kVariants[]{
    {&kernels::kAttention16, 16}, {&kernels::kAttention32, 32}, {&kernels::kAttention64, 64}};

// Whether it is a mask of bools in aligned runs of four along its rows.
bool has_words(const Operand& mask) {
  for (int64_t dim = 0; dim + 1 < mask.dim(); ++dim) {
    if (mask.size(dim) > 1 && mask.stride(dim) % 4 != 0) return false;
  }
  return mask.dtype == kBool && reinterpret_cast<uintptr_t>(mask.data) % 4 == 0 &&
         mask.stride(-1) == 1 && mask.size(-1) % 4 == 0;
}

}  // namespace

void attend(Commands& commands, const cpu::AttentionCall& call) {
  const Limits& limits = commands.limits();
  AttentionParameters parameters{.queries = narrow(call.query.size(-2)),
                                 .keys = narrow(call.key.size(-2)),
                                 .depth = narrow(call.query.size(-1)),
                                 .width = narrow(call.value.size(-1)),
                                 .scale = call.scale,
                                 .is_causal = int{call.is_causal},
                                 .has_mask = int{call.mask.present()}};
  const int64_t leading = call.output.dim() - 2;
  const std::array operands{call.output, call.query, call.key, call.value, call.mask};
  if (!std::ranges::all_of(operands, [&](const Operand& each) { return fits(each, limits); })) {
    const int64_t dim = outermost_of_several(call.output);
    require(dim < leading);
    return in_halves(operands, Dims(operands.size(), dim), [&](Operands half) {
      attend(commands, {half[kQuery], half[kKey], half[kValue], half[kMask], half[kOutput],
                        call.scale, call.is_causal});
    });
  }

  Launch launch(commands);
  Launch::Strides strides;
  for (int slot = 0; slot < std::ssize(operands); ++slot) {
    const Operand& operand = operands[slot];
    if (!operand.present()) continue;
    launch.bind(slot, operand);
    launch.set_vector(slot, has_vectors_along(operand, leading + 1) || has_words(operand));
    strides[slot] = operand.strides.slice(0, leading);
    parameters.row_strides[slot] = narrow(operand.stride(-2));
    parameters.column_strides[slot] = narrow(operand.stride(-1));
  }
  const int64_t heads =
      launch.add_nest(call.output.sizes.slice(0, leading), strides, strides[kOutput]);
  parameters.width_tiles = divisor_of(ceil_div(parameters.width, kAttentionTile));
  const int64_t columns = heads * parameters.width_tiles.value;
  const bool has_vectors = std::ranges::all_of(std::array{kQuery, kKey, kValue}, [&](int slot) {
    return has_vectors_along(operands[slot], leading + 1);
  });
  Variant variant = has_vectors ? kVariants[0] : Variant{&kernels::kAttentionStrided, 16};
  // Larger tiles do less beside their arithmetic, and smaller ones reach more processors.
  const auto cost = [&](const Variant& each) {
    const int64_t groups = columns * ceil_div(parameters.queries, each.queries);
    return ceil_div(groups, limits.processors) * (each.queries + 16);
  };
  for (const Variant& larger : kVariants) {
    if (has_vectors && larger.shared_bytes() <= limits.shared_bytes &&
        cost(larger) < cost(variant)) {
      variant = larger;
    }
  }
  require(variant.shared_bytes() <= limits.shared_bytes);
  parameters.query_tiles = divisor_of(ceil_div(parameters.queries, variant.queries));
  launch.set_long(parameters.keys > kAttentionTile);
  launch.run_groups(*variant.kernel, columns * parameters.query_tiles.value, parameters);
}

}  // namespace taper::compute
