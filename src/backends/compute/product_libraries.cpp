// Handing a Product to the vendor's BLAS, or to cuDNN. taper's own kernel applies the epilogue.
#include "backends/compute/product.h"

namespace taper::compute {
namespace {

constexpr size_t kBlasWorkspaceBytes = size_t{4} << 20;

struct Side {
  int64_t size;
  int64_t stride;
};

std::optional<Matrices> as_matrices(const Operand& operand, Side rows, Side columns,
                                    int64_t batch_stride) {
  if (operand.dtype != kFloat) return std::nullopt;
  for (const bool is_row_major : {true, false}) {
    const auto [outer, inner] = is_row_major ? std::pair(rows, columns) : std::pair(columns, rows);
    const int64_t leading = outer.size == 1 ? inner.size : outer.stride;
    if ((inner.size == 1 || inner.stride == 1) && leading >= inner.size) {
      return Matrices{operand.data, is_row_major, int(leading), batch_stride};
    }
  }
  return std::nullopt;
}

bool is_dense_channels_last(const Operand& image) {
  return image.dtype == kFloat && image.dim() == 4 && has_vectors_along(image, 1) &&
         same_layout(image.sizes, image.strides, channels_last_strides(image.sizes));
}

std::array<int, 4> sizes_of(const Operand& image) {
  return {int(image.size(0)), int(image.size(1)), int(image.size(2)), int(image.size(3))};
}

}  // namespace

bool Product::try_blas() {
  const ProductParameters& p = parameters_;
  if (shape_.has_window || launch_.header().all_loops != 2) return false;
  const auto& batch = launch_.header().loops[0].strides;
  const auto& row = launch_.header().loops[1].strides;
  const auto left = as_matrices(operands_[kInput], {shape_.rows, row[kInput]},
                                {shape_.depth, p.channel_stride}, batch[kInput]);
  const auto right = as_matrices(operands_[kWeight], {shape_.depth, p.weight_channel_stride},
                                 {shape_.columns, p.column_strides[kWeight]}, batch[kWeight]);
  if (!left || !right || !commands_.gpu().driver().has_blas()) return false;

  auto output = as_matrices(operands_[kOutput], {shape_.rows, row[kOutput]},
                            {shape_.columns, p.column_strides[kOutput]}, batch[kOutput]);
  const bool is_final = output && output->is_row_major && p.activation.op == kOpIdentity &&
                        p.has_scale + p.has_bias + p.has_residual == 0;
  const int width = 4 * p.quads.value;
  if (!is_final) output = {bind_partials(1), true, width, shape_.rows * width};
  commands_.add(LibraryProduct{p.products,
                               p.rows.value,
                               p.columns,
                               p.depth,
                               *left,
                               *right,
                               *output,
                               {commands_.scratch(kBlasWorkspaceBytes), kBlasWorkspaceBytes},
                               allow_tf32()});
  if (!is_final) finish_partials();
  return true;
}

bool Product::try_dnn() {
  const Operand& input = operands_[kInput];
  const Operand& weight = operands_[kWeight];
  if (!shape_.has_window || shape_.products != 1 || shape_.columns % 4 != 0 ||
      !is_dense_channels_last(input) || !is_dense_channels_last(weight)) {
    return false;
  }
  LibraryConvolution call{.input_sizes = sizes_of(input),
                          .weight_sizes = sizes_of(weight),
                          .output_sizes = sizes_of(operands_[kOutput]),
                          .input = input.data,
                          .weight = weight.data,
                          .allows_tf32 = allow_tf32()};
  for (size_t i = 0; i < axes_.size(); ++i) {
    const cpu::WindowAxis& axis = axes_[i];
    // cuDNN pads both ends alike.
    const int64_t room = input.sizes[i + 2] + 2 * axis.padding - axis.reach(1, weight.sizes[i + 2]);
    if (room < 0 || room / axis.stride + 1 != call.output_sizes[i + 2]) return false;
    call.stride[i] = narrow(axis.stride);
    call.padding[i] = narrow(axis.padding);
    call.dilation[i] = narrow(axis.dilation);
  }
  const std::optional<size_t> workspace = commands_.gpu().driver().workspace_for(call);
  if (!workspace) return false;
  call.output = bind_partials(1);
  call.workspace = {commands_.scratch(*workspace), *workspace};
  commands_.add(call);
  finish_partials();
  return true;
}

}  // namespace taper::compute
