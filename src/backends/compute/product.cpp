#include "backends/compute/product.h"

#include <algorithm>
#include <bit>

#include "backends/compute/encoders.h"
#include "backends/compute/functions.h"

namespace taper::compute {
namespace {

// In multiplications: about four microseconds of one processor.
constexpr int64_t kLongGroup = 700'000;
constexpr WindowDim kNoWindow{.inputs = 1};

Function activation_of(const cpu::Activation& activation) {
  if (activation.kernel == nullptr) return {kOpIdentity};
  return function_for(*activation.kernel, activation.parameters, kFloat);
}

// The dimensions of an image, or of a matrix, that are not its channels.
Dims without_channels(IntArrayRef values) {
  Dims rest = values;
  if (!rest.empty()) rest.erase_at(1);
  return rest;
}

// 0 unless the window is square.
int64_t square_side(const Operand& weight) {
  return weight.size(2) == weight.size(3) ? weight.size(2) : 0;
}

// Null if there is none, or if strips would leave too few threads to hide the latency of memory.
const Kernel* strips_kernel(const cpu::ConvolutionCall& call, const Limits& limits) {
  const int64_t side = square_side(call.weight);
  const int64_t threads = call.output.numel() / 4 / kStripPixels;
  if (call.vertical.dilation != 1 || (side < 7 && threads < int64_t{64} * limits.processors))
    return nullptr;
  if (call.vertical.stride != 1)
    return call.vertical.stride == 2 && side == 3 ? &kernels::kStrips3By2 : nullptr;
  if (side == 3) return &kernels::kStrips3;
  return side == 5 ? &kernels::kStrips5 : (side == 7 ? &kernels::kStrips7 : nullptr);
}

// Cuts the call into pieces that can be bound, and gives it an activation that products have.
void convolve(Commands& commands, cpu::ConvolutionCall call,
              void (*encode)(Commands&, const cpu::ConvolutionCall&)) {
  if (activation_of(call.activation).op > kLastActivation) {
    const cpu::Chain chain{.steps = {{call.activation.kernel, {}, call.activation.parameters}}};
    call.activation = {};
    convolve(commands, call, encode);
    return run_chain(commands, chain, call.output, call.output);
  }
  const std::array operands{call.output, call.residual, call.input,
                            call.weight, call.scale,    call.bias};
  const auto can_bind = [&](const Operand& operand) { return fits(operand, commands.limits()); };
  if (std::ranges::all_of(operands, can_bind)) return encode(commands, call);
  const bool cuts_batch = can_bind(call.weight);
  // Columns that lie side by side span almost as much as all of them do.
  require(cuts_batch || (call.groups == 1 && call.weight.stride(0) >= call.weight.stride(1)));
  in_halves(operands,
            cuts_batch ? Dims{0, 0, 0, kUncut, kUncut, kUncut} : Dims{1, 1, kUncut, 0, 0, 0},
            [&](Operands half) {
              std::tie(call.output, call.residual, call.input, call.weight, call.scale, call.bias) =
                  std::tie(half[0], half[1], half[2], half[3], half[4], half[5]);
              convolve(commands, call, encode);
            });
}

}  // namespace

void Product::bind(int slot, const Operand& operand, int64_t column_dim) {
  if (!operand.present()) return;
  require(is_real(operand.dtype));
  launch_.bind(slot, operand);
  operands_[slot] = operand;
  parameters_.column_strides[slot] = narrow(operand.stride(column_dim));
}

void Product::set_shape(int64_t products, int64_t rows, int64_t columns, int64_t depth) {
  shape_ = {products, rows, columns, depth, shape_.has_window, shape_.has_vectors};
  parameters_.products = narrow(products);
  parameters_.rows = divisor_of(rows);
  parameters_.columns = narrow(columns);
  parameters_.quads = divisor_of(ceil_div(columns, 4));
  parameters_.depth = narrow(depth);
}

// `pixels` gets the strides with which the inner nest moves the window.
void Product::describe_window(const cpu::ConvolutionCall& call, Launch::Strides& pixels) {
  const int64_t axes = call.input.dim() - 2;
  for (int64_t i = 0; i < axes; ++i) {
    const int64_t reach = axes_[i].reach(call.output.size(i + 2), call.weight.size(i + 2));
    narrow(narrow(reach + axes_[i].padding) * call.input.stride(i + 2));
    shape_.has_window = shape_.has_window || call.weight.size(i + 2) > 1 || axes_[i].padding > 0 ||
                        reach > call.input.size(i + 2);
  }
  const std::array windows{&parameters_.vertical, &parameters_.horizontal};
  for (int64_t i = 0; i < 2; ++i) {
    *windows[i] = kNoWindow;
    if (i >= axes) continue;
    pixels[kInput][i + 1] *= shape_.has_window ? 0 : axes_[i].stride;
    if (!shape_.has_window) continue;
    pixels[i == 0 ? kPixelY : kPixelX] = counting_strides(axes + 1, i + 1, axes_[i].stride);
    *windows[i] = {narrow(call.input.size(i + 2)), narrow(axes_[i].padding),
                   narrow(axes_[i].dilation), narrow(call.input.stride(i + 2)),
                   narrow(call.weight.stride(i + 2))};
  }
  parameters_.window_width = divisor_of(axes == 2 ? call.weight.size(3) : 1);
}

Product::Product(Commands& commands, const cpu::ConvolutionCall& call, Kind kind)
    : commands_(commands), launch_(commands), axes_{call.vertical, call.horizontal} {
  bind(kOutput, call.output, 1);
  bind(kResidual, call.residual, 1);
  bind(kInput, call.input, 1);
  bind(kWeight, call.weight, 0);
  bind(kScale, call.scale, 0);
  bind(kBias, call.bias, 0);
  const int64_t groups = kind == kDense ? call.groups : 1;
  const int64_t columns = call.output.size(1) / groups;
  const int64_t channels = call.weight.size(1);
  for (const int slot : {kOutput, kResidual, kScale, kBias}) {
    const int64_t dim = operands_[slot].dim() > 1 ? 1 : 0;
    launch_.set_vector(slot, columns % 4 == 0 && has_vectors_along(operands_[slot], dim));
  }
  const bool input_has_vectors =
      has_vectors_along(call.input, 1) && (kind == kDepthwise || channels % 4 == 0);
  const bool weight_has_vectors = has_vectors_along(call.weight, kind == kDense ? 1 : 0);
  launch_.set_vector(kInput, input_has_vectors);
  launch_.set_vector(kWeight, weight_has_vectors);
  shape_.has_vectors = input_has_vectors && weight_has_vectors;

  Launch::Strides of_groups;
  for (int slot = 0; slot < kSlots; ++slot) {
    of_groups[slot] = {parameters_.column_strides[slot] * (slot == kInput ? channels : columns)};
  }
  launch_.add_nest({groups}, of_groups, {1});
  Launch::Strides pixels;
  for (const int slot : {kOutput, kResidual, kInput}) {
    pixels[slot] = without_channels(operands_[slot].strides);
  }
  describe_window(call, pixels);
  Dims pixel_sizes = without_channels(call.output.sizes);
  if (kind == kDepthwise && shape_.has_vectors) strips_ = strips_kernel(call, commands.limits());
  if (strips_ != nullptr) {
    parameters_.strips = {narrow(pixel_sizes[1]), narrow(call.output.stride(2)),
                          call.residual.present() ? narrow(call.residual.stride(2)) : 0};
    pixel_sizes[1] = ceil_div(pixel_sizes[1], kStripPixels);
    for (Dims& strides : pixels) {
      if (!strides.empty()) strides[1] *= kStripPixels;
    }
  }
  const int rows = launch_.add_nest(pixel_sizes, pixels, contiguous_strides(pixel_sizes));
  set_shape(groups, rows, columns, element_count(call.weight.sizes.slice(1)));

  parameters_.channels = divisor_of(channels);
  parameters_.channel_stride = narrow(call.input.stride(1));
  parameters_.weight_channel_stride = narrow(call.weight.stride(1));
  parameters_.has_scale = int{call.scale.present()};
  parameters_.has_bias = int{call.bias.present()};
  parameters_.has_residual = int{call.residual.present()};
  parameters_.activation = activation_of(call.activation);
}

Product::Product(Commands& commands, const Operand& left, const Operand& right,
                 const Operand& output)
    : commands_(commands), launch_(commands) {
  const int64_t batch = output.dim() - 2;
  Launch::Strides of_products;
  const std::array operands{output, left, right};
  for (const int slot : {kOutput, kInput, kWeight}) {
    bind(slot, operands[slot], batch + 1);
    launch_.set_vector(slot,
                       has_vectors_along(operands[slot], slot == kWeight ? batch : batch + 1));
    of_products[slot] = operands[slot].strides.slice(0, batch);
  }
  shape_.has_vectors = has_vectors_along(left, batch + 1) && has_vectors_along(right, batch);
  const int products =
      launch_.add_nest(output.sizes.slice(0, batch), of_products, of_products[kOutput]);
  launch_.add_nest({output.size(-2)}, {Dims{output.stride(-2)}, Dims{left.stride(-2)}}, {1});
  set_shape(products, output.size(-2), output.size(-1), left.size(-1));
  parameters_.channels = divisor_of(left.size(-1));
  parameters_.window_width = divisor_of(1);
  parameters_.vertical = parameters_.horizontal = kNoWindow;
  parameters_.channel_stride = narrow(left.stride(-1));
  parameters_.weight_channel_stride = narrow(right.stride(-2));
}

void* Product::bind_partials(int splits) {
  const int64_t count = splits * shape_.products * shape_.rows * parameters_.quads.value * 4;
  void* partials = commands_.scratch(count * sizeof(float));
  launch_.bind(kPartials, {partials, kFloat, {count}, {1}});
  parameters_.splits = divisor_of(splits);
  return partials;
}

void Product::finish_partials() {
  launch_.set_long(false);
  launch_.run_threads(kernels::kProductFinish,
                      shape_.products * shape_.rows * parameters_.quads.value, parameters_);
}

void Product::encode_thin() {
  const int64_t teams = shape_.products * shape_.rows * parameters_.quads.value;
  // Beyond a warp, lanes meet through shared memory, which pays only while processors are idle.
  const bool is_busy = teams * 32 >= int64_t{2} * kThreads * commands_.limits().processors;
  parameters_.lanes = int(std::bit_ceil(
      uint64_t(std::min<int64_t>(ceil_div(shape_.depth, 8), is_busy ? 32 : kThreads))));
  launch_.run_threads(kernels::kProductThin, teams * parameters_.lanes, parameters_);
}

void Product::encode(const Schedule& schedule) {
  if (schedule.way == Schedule::kLibrary) return require(try_blas() || try_dnn());
  if (schedule.way == Schedule::kThin) return encode_thin();
  const Tiling& tiling = *schedule.tiling;
  parameters_.row_tiles = divisor_of(ceil_div(shape_.rows, tiling.rows));
  parameters_.column_tiles = divisor_of(ceil_div(shape_.columns, tiling.columns));
  parameters_.splits = divisor_of(schedule.splits);
  parameters_.split_depth = narrow(round_up(ceil_div(shape_.depth, schedule.splits), tiling.depth));
  if (schedule.splits > 1) bind_partials(schedule.splits);
  launch_.set_long(int64_t{tiling.rows} * tiling.columns * parameters_.split_depth > kLongGroup);
  launch_.run_groups(*tiling.kernel,
                     shape_.products * schedule.splits * parameters_.row_tiles.value *
                         parameters_.column_tiles.value,
                     parameters_);
  if (schedule.splits > 1) finish_partials();
}

void Product::encode_best() {
  if (library_is_faster(shape_, allow_tf32()) && (try_blas() || try_dnn())) return;
  encode(best_own_schedule(shape_, commands_.limits()));
}

void Product::encode_depthwise() {
  const int64_t side = square_side(operands_[kWeight]) * int64_t{shape_.has_vectors};
  const Kernel* kernel = side == 3 ? &kernels::kDepthwise3 : &kernels::kDepthwise;
  if (side == 5) kernel = &kernels::kDepthwise5;
  if (strips_ != nullptr) kernel = strips_;
  launch_.run_threads(*kernel, shape_.rows * parameters_.quads.value, parameters_);
}

void convolve_dense(Commands& commands, const cpu::ConvolutionCall& call) {
  convolve(commands, call, [](Commands& into, const cpu::ConvolutionCall& piece) {
    Product(into, piece).encode_best();
  });
}

void convolve_depthwise(Commands& commands, const cpu::ConvolutionCall& call) {
  convolve(commands, call, [](Commands& into, const cpu::ConvolutionCall& piece) {
    Product(into, piece, Product::kDepthwise).encode_depthwise();
  });
}

void multiply_batches(Commands& commands, const Operand& left, const Operand& right,
                      const Operand& output) {
  const auto can_bind = [&](const Operand& operand) { return fits(operand, commands.limits()); };
  const std::array operands{output, left, right};
  if (std::ranges::all_of(operands, can_bind))
    return Product(commands, left, right, output).encode_best();
  const int64_t dim = outermost_of_several(output);
  const bool cuts_rows = dim == output.dim() - 2;
  require(dim < output.dim() - 1);
  in_halves(operands, {dim, dim, cuts_rows ? kUncut : dim},
            [&](Operands half) { multiply_batches(commands, half[1], half[2], half[0]); });
}

}  // namespace taper::compute
