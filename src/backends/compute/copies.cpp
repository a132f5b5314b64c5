// Copies, fills, joins and borders.
#include <cmath>

#include "backends/compute/encoders.h"
#include "backends/compute/launch.h"
#include "core/check.h"

namespace taper::compute {
namespace {

// With no tensor to read, `input` gives only the strides of the counter.
void write(Commands& commands, CopyParameters parameters, const Operand& input,
           const Operand& output) {
  Launch launch(commands);
  launch.bind(kOutput, output);
  launch.bind(kInput, input);
  parameters.count = launch.add_nest(output.sizes, {output.strides, input.strides}, output.strides);
  // Within one narrow dtype, a way through float32 would change the bits of a NaN.
  const bool converts = parameters.source == kFromTensor && input.dtype != output.dtype;
  if (converts ? launch.is_packed(kOutput) && launch.is_packed(kInput)
               : launch.has_vectors(kOutput) &&
                     (parameters.source == kFromConstant || launch.has_vectors(kInput))) {
    launch.set_vector(kOutput);
    launch.step_by_quads();
    parameters.count /= 4;
  }
  launch.run_threads(kernels::kCopy, parameters.count, parameters);
}

int whole_number(const Scalar& number) {
  const double value = number.toDouble();
  require(std::abs(value) < 0x1p31 && value == std::trunc(value));
  return int(value);
}

}  // namespace

void copy(Commands& commands, const Operand& from, const Operand& to) {
  require(from.dtype == to.dtype || (from.dtype != kDouble && to.dtype != kDouble));
  in_pieces({to, from}, commands.limits(),
            [&](Operands piece) { write(commands, {.source = kFromTensor}, piece[1], piece[0]); });
}

void fill(Commands& commands, const Scalar& value, const Operand& output) {
  const CopyParameters parameters{.source = kFromConstant,
                                  .constant = words_of(value, output.dtype)};
  in_pieces({output}, commands.limits(),
            [&](Operands piece) { write(commands, parameters, {}, piece[0]); });
}

// Other ranges need float64.
void arange(Commands& commands, const Scalar& start, const Scalar& step, const Operand& output) {
  const int64_t first = whole_number(start);
  const Dims strides{whole_number(step)};
  narrow(first + narrow(narrow(output.numel()) * strides[0]));
  require(output.dtype != kDouble);
  write(commands, {.source = kFromCounter, .constant = words_of(first, kInt)}, {.strides = strides},
        output);
}

void concatenate(Commands& commands, Operands parts, int64_t dim, const Operand& output) {
  int64_t position = 0;
  for (const Operand& part : parts) {
    copy(commands, part,
         {output.at(position * output.stride(dim)), output.dtype, part.sizes, output.strides});
    position += part.size(dim);
  }
}

void pad(Commands& commands, const cpu::Padding& padding, const Operand& input,
         const Operand& output) {
  static_assert(cpu::Padding::kReflect == kPadReflect && cpu::Padding::kCircular == kPadCircular);
  if (input.numel() == 0) return fill(commands, padding.value, output);
  PadParameters parameters{.mode = padding.mode, .constant = words_of(padding.value, output.dtype)};
  Launch::Strides strides{output.strides, input.strides};
  for (int64_t dim = 0; dim < input.dim(); ++dim) {
    if (input.size(dim) == output.size(dim)) continue;
    require(parameters.dims < kMostPaddedDims);
    narrow(2 * output.size(dim));
    strides[kInput][dim] = 0;
    strides[kFirstCoordinate + parameters.dims] = counting_strides(input.dim(), dim);
    parameters.padded[parameters.dims++] = {narrow(padding.before[dim]), narrow(input.size(dim)),
                                            narrow(input.stride(dim))};
  }
  Launch launch(commands);
  launch.bind(kOutput, output);
  launch.bind(kInput, input);
  parameters.count = launch.add_nest(output.sizes, strides, output.strides);
  launch.run_threads(kernels::kPad, parameters.count, parameters);
}

void check(Commands& commands, const std::string& message, const Operand& input,
           const Operand& output) {
  Launch launch(commands);
  launch.bind(kOutput, output);
  launch.bind(kInput, input);
  const int number = launch.add_check([message](int64_t /*value*/) { return printable(message); });
  launch.run_threads(kernels::kCheck, 1, CheckParameters{number});
}

}  // namespace taper::compute
