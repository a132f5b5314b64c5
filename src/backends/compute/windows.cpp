// Pooling and resampling.
#include "backends/compute/encoders.h"
#include "backends/compute/launch.h"

namespace taper::compute {

void pool(Commands& commands, const cpu::Pooling& pooling, const Operand& input,
          const Operand& output, const Operand& indices) {
  require(is_real(input.dtype) && input.numel() > 0);
  PoolParameters parameters{.takes_max = int{pooling.kind == cpu::Pooling::kMax},
                            .has_positions = int{indices.present()},
                            .counts_padding = int{pooling.counts_padding},
                            .divisor = narrow(pooling.divisor)};
  Launch::Strides strides{output.strides, input.strides, indices.strides};
  int64_t window = 1;
  for (int i = 0; i < 3; ++i) {
    const cpu::PoolAxis& axis = pooling.axes[i];
    const int64_t dim = i + 2;
    const int64_t inputs = narrow(input.size(dim));
    const int64_t outputs = narrow(output.size(dim));
    // The largest numbers that the kernel forms.
    narrow(axis.adaptive ? (inputs + 1) * outputs : inputs + 2 * axis.size * axis.dilation);
    window = narrow(window * axis.size);
    parameters.dims[i] = {axis.adaptive ? 0 : int(axis.size),
                          int(axis.stride),
                          int(axis.padding),
                          int(axis.dilation),
                          int(inputs),
                          int(outputs),
                          narrow(input.stride(dim))};
    strides[kInput][dim] = 0;
    strides[kFirstPoolCoordinate + i] = counting_strides(input.dim(), dim);
  }
  Launch launch(commands);
  launch.bind(kOutput, output);
  launch.bind(kInput, input);
  launch.bind(kPositions, indices);
  parameters.count = launch.add_nest(output.sizes, strides, output.strides);
  if (!indices.present() && launch.has_vectors(kOutput) && launch.has_vectors(kInput)) {
    launch.set_vector(kOutput);
    launch.step_by_quads();
    parameters.count /= 4;
  }
  launch.run_threads(kernels::kPool, parameters.count, parameters);
}

void resample(Commands& commands, const cpu::Resampling& resampling, const Operand& input,
              const Operand& output) {
  static_assert(int(cpu::Filter::kLinear) == kLinear && int(cpu::Filter::kCubic) == kCubic);
  require(is_real(input.dtype) && is_real(output.dtype) &&
          resampling.filter <= cpu::Filter::kCubic);
  const int64_t dim = resampling.dim;
  Launch::Strides strides{output.strides, input.strides, counting_strides(input.dim(), dim)};
  strides[kInput][dim] = 0;
  Launch launch(commands);
  launch.bind(kOutput, output);
  launch.bind(kInput, input);
  const int count = launch.add_nest(output.sizes, strides, output.strides);
  launch.run_threads(kernels::kResample, count,
                     ResampleParameters{count, int(resampling.filter),
                                        int{resampling.align_corners}, float(resampling.step),
                                        narrow(input.size(dim)), narrow(input.stride(dim))});
}

}  // namespace taper::compute
