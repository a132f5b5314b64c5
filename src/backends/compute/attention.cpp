// Scaled dot-product attention.
#include "backends/compute/encoders.h"
#include "backends/compute/launch.h"

namespace taper::compute {

void attend(Commands& commands, const cpu::AttentionCall& call) {
  constexpr size_t kSharedBytes = size_t{25} << 10;
  const Limits& limits = commands.limits();
  require(limits.shared_bytes >= kSharedBytes);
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
    const auto* several = std::ranges::find_if(call.output.sizes, [](int64_t n) { return n > 1; });
    const int64_t dim = several - call.output.sizes.begin();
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
    launch.set_vector(slot, has_vectors_along(operand, leading + 1));
    strides[slot] = operand.strides.slice(0, leading);
    parameters.row_strides[slot] = narrow(operand.stride(-2));
    parameters.column_strides[slot] = narrow(operand.stride(-1));
  }
  const int64_t heads =
      launch.add_nest(call.output.sizes.slice(0, leading), strides, strides[kOutput]);
  parameters.width_tiles = divisor_of(ceil_div(parameters.width, kAttentionTile));
  const int64_t columns = heads * parameters.width_tiles.value;
  // Larger tiles read less shared memory, and smaller ones reach more processors.
  const bool is_small = columns * ceil_div(parameters.queries, 16) <= limits.processors;
  parameters.query_tiles = divisor_of(ceil_div(parameters.queries, is_small ? 16 : 32));
  launch.run_groups(is_small ? kernels::kAttention16 : kernels::kAttention32,
                    columns * parameters.query_tiles.value, parameters);
}

}  // namespace taper::compute
