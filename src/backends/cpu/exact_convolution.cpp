#include "backends/cpu/exact_convolution.h"

#include <algorithm>

#include "backends/cpu/copy.h"
#include "core/dispatch.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

// Adds one position of the window to one pixel. `weight` is [inputs of a group][all outputs].
template <class T>
void accumulate(const T* input, const T* weight, const ConvolutionCall& call, T* output) {
  const int64_t inputs = call.weight.size(1);
  const int64_t outputs = call.weight.size(0);
  const int64_t group_outputs = outputs / call.groups;
  for (int64_t group = 0; group < call.groups; ++group, output += group_outputs) {
    for (int64_t i = 0; i < inputs; ++i) {
      const T factor = *input++;
      const T* row = weight + i * outputs + group * group_outputs;
      for (int64_t o = 0; o < group_outputs; ++o) output[o] += factor * row[o];
    }
  }
}

template <class T>
void convolve_as(const ConvolutionCall& call, ScalarType type) {
  const Staged input(call.input, Staged::kRead, type, channels_last_strides(call.input.sizes));
  const Staged weight(call.weight, Staged::kRead, type,
                      ordered_strides(call.weight.sizes, {2, 3, 1, 0}));
  const Staged bias(call.bias, Staged::kRead, type);
  const Staged output(call.output, Staged::kWrite, type, channels_last_strides(call.output.sizes));
  const int64_t channels = output->size(1);
  const int64_t height = output->size(2);
  const int64_t width = output->size(3);
  const auto convolve_pixel = [&](int64_t pixel) {
    T* sums = output->as<T>() + pixel * channels;
    for (int64_t c = 0; c < channels; ++c) sums[c] = bias->present() ? bias->as<T>()[c] : 0;
    const T* image = input->as<T>() + pixel / width / height * input->stride(0);
    const int64_t top = pixel / width % height * call.vertical.stride - call.vertical.padding;
    const int64_t left = pixel % width * call.horizontal.stride - call.horizontal.padding;
    for (int64_t tap = 0; tap < weight->size(2) * weight->size(3); ++tap) {
      const int64_t y = top + tap / weight->size(3) * call.vertical.dilation;
      const int64_t x = left + tap % weight->size(3) * call.horizontal.dilation;
      if (y < 0 || y >= input->size(2) || x < 0 || x >= input->size(3)) continue;
      accumulate(image + y * input->stride(2) + x * input->stride(3),
                 weight->as<T>() + tap * weight->stride(3), call, sums);
    }
  };
  parallel_ranges(output->numel() / channels, 8192 / weight->numel(),
                  [&](int64_t begin, int64_t end) {
                    for (int64_t pixel = begin; pixel < end; ++pixel) convolve_pixel(pixel);
                  });
  output.commit();
}

}  // namespace

void convolve_exactly(const ConvolutionCall& call) {
  if (call.output.dtype == kDouble) {
    convolve_as<double>(call, kDouble);
  } else {
    // Unsigned, so that overflow wraps as it does in PyTorch.
    convolve_as<uint64_t>(call, kLong);
  }
}

}  // namespace taper::cpu
