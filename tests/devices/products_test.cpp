// Matrix products and convolutions, with their epilogues, through every schedule.
#include "backends/compute/product.h"
#include "backends/cpu/element_kernels.h"
#include "harness.h"
#include "ops/convolution_primitive.h"
#include "ops/primitives.h"

namespace taper::test {
namespace {

using compute::Schedule;

// Which schedules there are follows from the operands, so the first run finds them.
struct Tour {
  std::vector<Schedule> schedules;
  size_t position = 0;
  bool reached_library = false;
};

struct Scheduled {
  static constexpr PrimitiveTraits kTraits{.name = "scheduled product"};
  const Primitive& primitive;
  Tour& tour;

  void run(Operands inputs, Operands outputs) const { primitive.run(inputs, outputs); }

  void encode([[maybe_unused]] compute::Commands& commands, [[maybe_unused]] Operands inputs,
              [[maybe_unused]] Operands outputs) const {
    if constexpr (kHasAccelerators) {
      const auto* convolution = primitive.as<Convolution>();
      compute::Product product =
          convolution != nullptr ? compute::Product(commands, convolution->call(inputs, outputs))
                                 : compute::Product(commands, inputs[0], inputs[1], outputs[0]);
      tour.schedules = compute::own_schedules(product.shape());
      if (tour.position < tour.schedules.size())
        return product.encode(tour.schedules[tour.position]);
      try {
        product.encode({Schedule::kLibrary});
        tour.reached_library = true;
      } catch (const compute::NoKernel&) {
        primitive.encode(commands, inputs, outputs);
      }
    }
  }
};

// Gives whether a vendor's library took any arrangement.
bool check_schedules(const Call& call, const Expected& expected, const Arrangements& arrangements) {
  expect_conforms(call, {expected}, arrangements);
  if (test_device().is_cpu()) return false;
  Tour tour;
  const Call scheduled{make_primitive(Scheduled{*call.primitive, tour}), call.inputs, call.outputs};
  for (const Arrangement& arrangement : arrangements) {
    for (tour.position = 0; tour.position <= tour.schedules.size(); ++tour.position) {
      SCOPED_TRACE(str("schedule ", tour.position, " of own_schedules, or else the library's"));
      expect_conforms(scheduled, {expected}, {arrangement});
    }
  }
  return tour.reached_library;
}

struct Layer {
  Dims input;
  Dims weight;
  cpu::WindowAxis vertical;
  cpu::WindowAxis horizontal;
  int64_t groups = 1;
  ScalarType dtype = kFloat;
};

struct Epilogue {
  enum Residual : uint8_t { kNone, kSeparate, kInPlace };

  bool scales = false;
  bool has_bias = false;
  Residual residual = kNone;
  cpu::Activation activation;
};

constexpr Epilogue kBias{.has_bias = true};
constexpr Epilogue kEverything{true, true, Epilogue::kSeparate, {&cpu::kernels::kClamp, {-1, 2}}};

Call call_of(const Layer& layer, const Epilogue& epilogue) {
  Dims sizes{layer.input[0], layer.weight[0]};
  for (size_t dim = 2; dim < layer.input.size(); ++dim) {
    const cpu::WindowAxis& axis = dim == 2 ? layer.vertical : layer.horizontal;
    sizes.push_back(
        (layer.input[dim] + 2 * axis.padding - axis.reach(1, layer.weight[dim])) / axis.stride + 1);
  }
  const bool is_depthwise = layer.groups > 1 && layer.groups == sizes[1] && layer.weight[1] == 1;
  const auto sample_if = [&](bool is_wanted, IntArrayRef of) {
    return is_wanted ? sample(of, layer.dtype) : Tensor();
  };
  const Tensor output = sample(sizes, layer.dtype);
  return {make_primitive(Convolution{is_depthwise ? Convolution::kDepthwise : Convolution::kDense,
                                     layer.vertical, layer.horizontal, layer.groups,
                                     epilogue.activation}),
          {sample(layer.input, layer.dtype), sample(layer.weight, layer.dtype),
           sample_if(epilogue.scales, {sizes[1]}), sample_if(epilogue.has_bias, {sizes[1]}),
           epilogue.residual == Epilogue::kInPlace
               ? output
               : sample_if(epilogue.residual == Epilogue::kSeparate, sizes)},
          {output}};
}

// In float64, up to the activation.
Tensor convolved(const Call& call, Tensor (*prepare)(const Tensor&)) {
  const Convolution& layer = *call.primitive->as<Convolution>();
  const auto operand = [&](int slot) { return prepare(call.inputs[slot]); };
  Tensor sums = empty(call.outputs[0].sizes(), kDouble);
  launch(Convolution{Convolution::kDense, layer.vertical, layer.horizontal, layer.groups},
         {operand(Convolution::kInput), operand(Convolution::kWeight), {}, {}, {}}, sums);
  Dims channels(sums.dim(), 1);
  channels[1] = sums.size(1);
  const auto has = [&](int slot) { return call.inputs[slot].defined(); };
  if (has(Convolution::kScale)) sums = sums * operand(Convolution::kScale).view(channels);
  if (has(Convolution::kBias)) sums = sums + operand(Convolution::kBias).view(channels);
  return has(Convolution::kResidual) ? sums + operand(Convolution::kResidual) : sums;
}

Tensor magnitude(const Tensor& tensor) { return widened(tensor).abs(); }

Expected expected_of(const Call& call) {
  Expected sums = as_sums(convolved(call, widened), convolved(call, magnitude),
                          call.inputs[Convolution::kWeight][0].numel());
  const auto& [kernel, parameters] = call.primitive->as<Convolution>()->activation;
  if (kernel == nullptr) return sums;
  launch(Elementwise{{kDouble, {}, {{kernel, {}, parameters}}}}, sums.values, sums.values);
  constexpr double kSteepestSlope = 1.5;
  return {sums.values, sums.slack * kSteepestSlope + nearly(sums.values).slack};
}

// The first has vectors wherever the sizes allow.
Arrangements both_kinds() { return {{kPaddedChannels}, {kScattered}}; }

bool check_layer(const Layer& layer, const Epilogue& epilogue,
                 const Arrangements& arrangements = both_kinds()) {
  const Call call = call_of(layer, epilogue);
  return check_schedules(call, expected_of(call), arrangements);
}

// As a plan would run it.
void check_best(const Layer& layer, const Epilogue& epilogue,
                const Arrangements& arrangements = both_kinds()) {
  const Call call = call_of(layer, epilogue);
  expect_conforms(call, {expected_of(call)}, arrangements);
}

bool has_blas() {
  return !test_device().is_cpu() && compute::Gpu::of(test_device()).driver().has_blas();
}

bool has_cudnn() {
  if (!test_device().is_cuda() || !backend_info(kCUDA).built) return false;
  return std::ranges::any_of(backend_info(kCUDA).libraries, [](const LibraryInfo& library) {
    return library.name == "cuDNN" && !library.path.empty();
  });
}

TEST(Linear, JustPastEveryTile) {
  EXPECT_EQ(check_layer({{131, 68}, {132, 68}}, kEverything, {{kPadded}}), has_blas());
  check_layer({{67, 37}, {65, 37}}, kEverything, {{kShifted}});
}

TEST(Linear, FewRows) {
  check_layer({{1, 1}, {1, 1}}, {}, {{kDense}});
  check_layer({{1, 4}, {7, 4}}, kBias, {{kDense}});
  check_layer({{3, 132}, {12, 132}}, {true, true, Epilogue::kInPlace});
  for (const int processors : {1, 132}) {
    const LimitsScope scope = with_processors(processors);
    check_best({{1, 2052}, {37, 2052}}, kBias);
    check_best({{8, 301}, {20, 301}}, kEverything);
  }
}

TEST(Linear, ADepthForEverySplit) { check_layer({{2, 764}, {5, 764}}, kBias, {{kDense}}); }

TEST(Linear, OperandsPlacedApart) {
  check_layer({{9, 12}, {8, 12}}, kEverything,
              {{kShifted, kDense, kDense}, {kDense, kDense, kTransposed}, {kTransposed, kDense}});
}

TEST(Linear, EachActivation) {
  using namespace cpu::kernels;
  for (const cpu::Activation& activation : std::vector<cpu::Activation>{{&kLeakyRelu, {0.25}},
                                                                        {&kHardsigmoid},
                                                                        {&kHardswish},
                                                                        {&kSigmoid},
                                                                        {&kSilu},
                                                                        {&kGelu},
                                                                        {&kGeluTanh},
                                                                        {&kTanh},
                                                                        {&kMish},
                                                                        {&kElu, {1, 1}}}) {
    SCOPED_TRACE(activation.kernel->name);
    for (const int64_t rows : {2, 19}) {
      check_best({{rows, 40}, {12, 40}}, {.has_bias = true, .activation = activation}, {{kDense}});
    }
  }
}

TEST(Linear, Halves) {
  for (const ScalarType dtype : {kHalf, kBFloat16}) {
    check_layer({.input = {5, 44}, .weight = {9, 44}, .dtype = dtype}, kBias, {{kShifted}});
  }
}

TEST(Convolution, WindowsStridesAndDilations) {
  check_layer({{2, 8, 9, 8}, {12, 8, 3, 3}, {1, 1}, {1, 1}}, kEverything,
              {{kChannelsLast}, {kDense}});
  check_layer({{1, 4, 11, 9}, {5, 4, 2, 3}, {2, 3, 2}, {3, 0, 1}}, kBias);
  check_layer({{1, 3, 13, 13}, {8, 3, 7, 7}, {2, 3}, {2, 3}}, {}, {{kChannelsLast}});
  check_layer({{2, 12, 5, 7}, {7, 12, 1, 1}, {2}, {2}}, {true, false, Epilogue::kInPlace});
  check_layer({{1, 4, 1, 1}, {4, 4, 3, 3}, {1, 1}, {1, 1}}, {}, {{kChannelsLast}});
}

// The library's handle serves both, so the second shows whether it keeps the setting of the first.
TEST(Convolution, RoundsToTf32OnlyWhileAllowed) {
  const Layer linear{{32, 64}, {32, 64}};
  const Layer window{{1, 16, 9, 8}, {16, 16, 3, 2}, {1, 1, 2}, {2}};
  for (const auto& [layer, has_library] : {std::pair(linear, has_blas()), {window, has_cudnn()}}) {
    const Call call = call_of(layer, {});
    const Expected exact = expected_of(call);
    const bool before = allow_tf32();
    set_allow_tf32(true);
    check_schedules(call, {exact.values, convolved(call, magnitude) * 0x1p-9}, {{kChannelsLast}});
    set_allow_tf32(false);
    EXPECT_EQ(check_schedules(call, exact, {{kChannelsLast}}), has_library);
    set_allow_tf32(before);
  }
}

TEST(Convolution, GroupsAndHalves) {
  check_layer({{1, 12, 5, 4}, {12, 4, 2, 2}, {1, 1}, {}, 3}, kEverything);
  check_layer({{1, 8, 2, 3}, {6, 4, 1, 1}, {}, {}, 2}, kEverything);
  check_layer({{1, 4, 5, 5}, {6, 4, 3, 3}, {1, 1}, {1, 1}, 1, kHalf}, kBias, {{kChannelsLast}});
}

// Neither may leak into other pixels or channels through the zeros that fill a tile.
TEST(Convolution, NanAndInfinity) {
  for (const Layer& layer :
       {Layer{{1, 4, 5, 5}, {4, 4, 3, 3}, {1, 1}, {1, 1}}, {{5, 20}, {8, 20}}}) {
    const Call call = call_of(layer, kEverything);
    put(call.inputs[0], 0, kNan);
    put(call.inputs[0], 99, kInfinity);
    check_schedules(call, expected_of(call), both_kinds());
  }
}

TEST(Convolution, InSeveralBindings) {
  const LimitsScope small = with_binding_bytes(1000);
  check_best({{3, 20}, {50, 20}}, kEverything, {{kDense}, {kShifted}});
  check_best({{50, 20}, {7, 20}}, kEverything, {{kDense}, {kShifted}});
  check_best({{5, 4, 5, 5}, {4, 4, 2, 2}}, kEverything, {{kChannelsLast}});
}

// The third operand is the weight, whose channels are its first dimension.
Arrangement depthwise_vectors() {
  constexpr Placement kFirstInnermost{"first innermost", Placement::kFirst};
  return {kPaddedChannels, kChannelsLast, kFirstInnermost, kDense, kDense, kChannelsLast};
}

TEST(Depthwise, EachWindow) {
  for (const int64_t side : {1, 3, 4, 5, 7}) {
    for (const int64_t channels : {5, 12}) {
      const Dims weight{channels, 1, side, side};
      check_best({{2, channels, 7, 9}, weight, {1, side / 2}, {1, side / 2}, channels}, kEverything,
                 {depthwise_vectors(), {kDense}});
      check_best({{1, channels, 13, 8}, weight, {2, 1, 2}, {3, 4}, channels}, {},
                 {depthwise_vectors(), {kScattered}});
    }
  }
}

// Where there are threads to spare, each takes several pixels.
TEST(Depthwise, EnoughPixelsToFillTheDevice) {
  const LimitsScope narrow = with_processors(1);
  for (const int64_t side : {3, 5, 7}) {
    for (const int64_t stride : {1, 2}) {
      const Dims input{2, 36, 13 * stride, 11 * stride};
      const Dims weight{36, 1, side, side};
      const cpu::WindowAxis same{stride, side / 2};
      check_best({input, weight, same, same, 36}, kEverything, {depthwise_vectors()});
      const Call call = call_of({input, weight, {stride, side}, {3 - stride, side, 2}, 36},
                                {.residual = Epilogue::kInPlace});
      put(call.inputs[0], 0, kNan);
      put(call.inputs[0], 200, kInfinity);
      expect_conforms(call, {expected_of(call)}, {depthwise_vectors()});
    }
  }
}

TEST(Depthwise, HalvesNanAndInfinity) {
  for (const ScalarType dtype : kReals) {
    const Call call = call_of({{1, 8, 6, 6}, {8, 1, 3, 2}, {1, 1}, {2}, 8, dtype}, kBias);
    put(call.inputs[0], 0, kNan);
    put(call.inputs[0], 50, kInfinity);
    expect_conforms(call, {expected_of(call)}, {depthwise_vectors(), {kShifted}});
  }
}

bool check_batches(const Tensor& left, const Tensor& right, const Arrangements& arrangements) {
  return check_schedules(observe("batched product", [&] { matmul(left, right); }),
                         as_sums(matmul(widened(left), widened(right)),
                                 matmul(magnitude(left), magnitude(right)), left.size(-1)),
                         arrangements);
}

TEST(BatchedProduct, EachOperandTransposedOrNot) {
  for (const Placement& left : {kPadded, kTransposed}) {
    for (const Placement& right : {kPadded, kTransposed}) {
      EXPECT_EQ(check_batches(sample({3, 9, 12}), sample({3, 12, 7}), {{kPadded, left, right}}),
                has_blas());
    }
  }
}

TEST(BatchedProduct, InSeveralBindings) {
  const LimitsScope small = with_binding_bytes(1000);
  const Tensor left = sample({3, 29, 4});
  const Tensor right = sample({3, 4, 31});
  expect_conforms(observe("batched product", [&] { matmul(left, right); }),
                  {nearly(matmul(widened(left), widened(right)))}, {{kDense}});
}

TEST(BatchedProduct, AwkwardSizesAndBroadcasts) {
  check_batches(sample({2, 1, 1}), sample({2, 1, 1}), {{kDense}});
  check_batches(sample({2, 33, 37}), sample({2, 37, 35}), {{kTransposed, kDense}, {kScattered}});
  check_batches(sample({2, 1, 3, 8}), sample({1, 3, 8, 4}), {{kDense, kDense, kTransposed}});
  check_batches(sample({2, 5, 9}, kBFloat16), sample({2, 9, 6}, kBFloat16), {{kShifted}});
}

}  // namespace
}  // namespace taper::test
