// Times every schedule of a product or convolution on a GPU, with the vendor's library beside them.
//
//   time_schedules DEVICE < shapes > times.csv
//
// Each line of the input is "batch channels side outputs window stride". A side of 1 makes it a
// matrix product with `batch` rows. gpu_schedules.py gives the shapes and reads the times.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <iostream>

#include "backends/compute/product.h"
#include "backends/cpu/element_kernels.h"
#include "core/tensor_impl.h"
#include "taper/taper.h"

namespace taper::compute {
namespace {

struct Layer {
  int64_t batch, channels, side, outputs, window, stride;
};

class Timer {
 public:
  Timer(const Layer& layer, Device device) : gpu_(Gpu::of(device)) {
    const auto image = [&](IntArrayRef sizes) {
      return new_tensor(sizes, channels_last_strides(sizes), device).copy_(rand(sizes, device));
    };
    const int64_t padding = layer.window == layer.stride ? 0 : layer.window / 2;
    const int64_t side = (layer.side + 2 * padding - layer.window) / layer.stride + 1;
    axis_ = {layer.stride, padding};
    input_ = image({layer.batch, layer.channels, layer.side, layer.side});
    output_ = image({layer.batch, layer.outputs, side, side});
    bias_ = rand({layer.outputs}, device);
    const Tensor weight = image({layer.outputs, layer.channels, layer.window, layer.window});
    const double work = double(output_.numel()) * double(weight[0].numel());
    // As in a model, each launch has a weight of its own, which is seldom in cache.
    weights_.resize(work > 4e9 ? 4 : 24);
    for (Tensor& each : weights_) each = weight.clone();
  }

  ProductShape shape() {
    Commands commands(gpu_);
    return Product(commands, call(weights_[0])).shape();
  }

  // Of one launch in a replay. Throws NoKernel.
  double microseconds(const Schedule& schedule) {
    Commands commands(gpu_);
    for (const Tensor& weight : weights_) {
      commands.begin_primitive();
      Product(commands, call(weight)).encode(schedule);
    }
    const auto recording = gpu_.driver().record(commands.list());
    const Command replay = Replay{recording.get()};
    std::chrono::duration<double, std::micro> least = std::chrono::hours(1);
    for (int round = 0; round < 3; ++round) {
      const auto start = std::chrono::steady_clock::now();
      gpu_.driver().execute({&replay, 1});
      least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
    }
    return least.count() / double(weights_.size());
  }

 private:
  cpu::ConvolutionCall call(const Tensor& weight) const {
    return {.vertical = axis_,
            .horizontal = axis_,
            .input = read_operand(input_),
            .weight = read_operand(weight),
            .bias = read_operand(bias_),
            .activation = {&cpu::kernels::kClamp, {0, HUGE_VAL}},
            .output = write_operand(output_)};
  }

  Gpu& gpu_;
  cpu::WindowAxis axis_;
  Tensor input_, bias_, output_;
  std::vector<Tensor> weights_;
};

void time_layer(const Layer& layer, Device device) {
  Timer timer(layer, device);
  const ProductShape shape = timer.shape();
  const Limits& limits = Gpu::of(device).driver().limits();
  const Schedule chosen = best_own_schedule(shape, limits);
  const auto print = [&](const char* name, const Schedule& schedule, bool is_chosen) {
    const Tiling tiling = schedule.tiling != nullptr ? *schedule.tiling : Tiling{};
    std::printf("%ld,%ld,%ld,%d,%d,%s,%d,%d,%d,%d,%d,%.2f\n", shape.rows, shape.columns,
                shape.depth, int{shape.has_window}, limits.processors, name, tiling.rows,
                tiling.columns, tiling.depth, schedule.splits, int{is_chosen},
                timer.microseconds(schedule));
  };
  for (const Schedule& schedule : own_schedules(shape)) {
    print(schedule.tiling != nullptr ? schedule.tiling->kernel->name : "thin", schedule,
          schedule == chosen);
  }
  try {
    for (const bool tf32 : {false, true}) {
      set_allow_tf32(tf32);
      print(tf32 ? "library_tf32" : "library", {Schedule::kLibrary},
            library_is_faster(shape, tf32));
    }
  } catch (const NoKernel&) {
    return;
  }
}

}  // namespace
}  // namespace taper::compute

int main(int argc, char** argv) try {
  const taper::Device device(argc > 1 ? argv[1] : "cuda");
  std::puts(
      "rows,columns,depth,has_window,processors,way,tile_rows,tile_columns,tile_depth,splits,"
      "is_chosen,microseconds");
  for (taper::compute::Layer layer{}; std::cin >> layer.batch >> layer.channels >> layer.side >>
                                      layer.outputs >> layer.window >> layer.stride;) {
    taper::compute::time_layer(layer, device);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
