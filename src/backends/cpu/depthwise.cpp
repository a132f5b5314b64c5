// Depthwise convolution: cuts the work into rows for the vector kernel.
#include "backends/cpu/depthwise.h"

#include <algorithm>

#include "backends/cpu/convolution_output.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

// About two microseconds of multiply-adds.
constexpr int64_t kWorkPerThread = 80'000;
constexpr int64_t kChannelBlock = 64;

}  // namespace

void convolve_depthwise(const ConvolutionCall& call) {
  const Staged input(call.input, Staged::kRead, kFloat, channels_last_strides(call.input.sizes));
  const Staged weight(call.weight, Staged::kRead, kFloat,
                      depthwise_weight_strides(call.weight.sizes));
  const ConvolutionOutput output(call);
  const int64_t channels = output.columns();
  const int64_t height = call.output.size(2);
  const int64_t width = call.output.size(3);
  const WindowAxis& vertical = call.vertical;

  // A small image with many channels goes a block of channels at a time, which keeps its input and
  // weights in the first-level cache.
  const int64_t block = height * width < channels ? kChannelBlock : channels;
  const int64_t blocks = ceil_div(channels, block);
  const auto convolve_row = [&](int64_t image, int64_t channel, int64_t y) {
    const int64_t top = y * vertical.stride - vertical.padding;
    const int64_t first = ceil_div(std::max<int64_t>(-top, 0), vertical.dilation);
    const int64_t end =
        std::min(weight->size(2), ceil_div(input->size(2) - top, vertical.dilation));
    const int64_t pixel = (image * height + y) * width;
    DepthwiseRow row{.channels = std::min(block, channels - channel),
                     .pixel_stride = channels,
                     .input_width = input->size(3),
                     .output_width = width,
                     .kernel_width = weight->size(3),
                     .horizontal = call.horizontal,
                     .kernel_rows = std::max<int64_t>(end - first, 0),
                     .input = input->as<float>() + image * input->stride(0) + channel,
                     .input_row_step = vertical.dilation * input->stride(2),
                     .weight = weight->as<float>() + channel,
                     .output = output.at(pixel, channel),
                     .epilogue = output.epilogue().at(pixel, channel)};
    if (row.kernel_rows > 0) {
      row.input += (top + first * vertical.dilation) * input->stride(2);
      row.weight += first * weight->stride(2);
    }
    TAPER_SIMD(convolve_depthwise_row)(row);
    output.activate(row.output, width, row.channels);
  };
  const int64_t grain = kWorkPerThread / width / block / (weight->numel() / channels);
  parallel_ranges(call.output.size(0) * blocks * height, grain, [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) {
      convolve_row(item / height / blocks, item / height % blocks * block, item % height);
    }
  });
  output.commit();
}

}  // namespace taper::cpu
