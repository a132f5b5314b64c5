// Plans, which a GPU records once and replays, and whole models.
#include "planned.h"

namespace taper::test {
namespace {

using Network = Tensor (*)(const Tensor& input, const Tensors& weights);

Tensors each_of(Tensors tensors, Tensor (*change)(const Tensor&)) {
  for (Tensor& tensor : tensors) tensor = change(tensor);
  return tensors;
}

void check_replays(Network network, const Tensors& weights, const std::function<Tensor()>& draw) {
  const Tensors there = each_of(weights, on_device);
  Planned model([&](const Tensor& x) { return network(x, there); });
  const int64_t before = fallbacks();
  const Tensors inputs{draw(), draw(), draw()};
  // All results are held, so that one that a later call overwrites shows.
  Tensors results;
  for (const Tensor& input : inputs) results.push_back(model(on_device(input)));
  for (size_t i = 0; i < inputs.size(); ++i) {
    EXPECT_TRUE(
        matches(results[i], nearly(network(widened(inputs[i]), each_of(weights, widened)))));
  }
  EXPECT_TRUE(matches(model(on_device(inputs[0])), exactly(results[0].to(kCPU))));
  EXPECT_EQ(model.recordings(), 1);
  EXPECT_EQ(fallbacks(), before);
}

TEST(Plan, ReplaysAConvolutionalNetwork) {
  const Network network = [](const Tensor& x, const Tensors& w) {
    const Tensor y =
        batch_norm(conv2d(x, w[0], {}, 1, 1), w[1], w[1], w[1], w[2], false, 0, 1e-5, false)
            .relu_();
    const Tensor z = silu(conv2d(y, w[3], w[1], 1, 1, 1, 8) + y);
    return linear(max_pool2d(cat({y, z}, 1), 2).mean({2, 3}), w[4]).softmax(1);
  };
  check_replays(
      network,
      {sample({8, 3, 3, 3}), sample({8}), sample({8}) + 2, sample({8, 1, 3, 3}), sample({5, 16})},
      [] { return sample({2, 3, 9, 7}); });
}

TEST(Plan, ReportsItsFirstFaultAndThenChangesNothing) {
  const Tensor table = on_device(ones({4, 3}));
  const Tensor total = on_device(zeros({3}));
  for (const bool has_state : {false, true}) {
    Planned model([&](const Tensor& indices) {
      Tensor rows = embedding(table, indices);
      rows = rows + embedding(table, indices * 2);
      if (has_state) total.add_(rows.sum(0));
      indices.add_(1);
      return rows;
    });
    const Tensor bad = on_device(full({1}, 9, kLong));
    EXPECT_THAT([&] { model(bad); }, fails_with("index 9 "));
    EXPECT_EQ(bad.item<int64_t>(), 9);
    const Tensor good = on_device(ones({1}, kLong));
    model(good);
    EXPECT_EQ(good.item<int64_t>(), 2);
  }
  EXPECT_TRUE(matches(total, exactly(full({3}, 2.0))));
}

TEST(Plan, FusesNothingWithAStepThatHasNoKernel) {
  const Tensor weight = sample({4, 8});
  const Tensor there = on_device(weight);
  plan::Workspace workspace;
  plan::Planner planner(
      [&](const std::vector<IValue>& in) {
        return std::vector<IValue>{atan(linear(in[0].toTensor(), there)) + 1};
      },
      workspace);
  Profile profile;
  plan::Profiler profiler(profile);
  ASSERT_TRUE(planner.try_run({on_device(sample({5, 8}))}, &profiler));
  std::vector<std::string> on_cpu;
  for (const StepTiming& step : profile) {
    if (step.fell_back) on_cpu.push_back(step.name);
  }
  EXPECT_EQ(on_cpu, std::vector<std::string>(test_device().is_cpu() ? 0 : 1, "atan"));
}

TEST(Plan, ReplaysATransformer) {
  const Network network = [](const Tensor& tokens, const Tensors& w) {
    const Tensor x = embedding(w[0], tokens);
    const Tensor heads =
        linear(layer_norm(x, {16}), w[1]).view({2, 11, 3, 2, 8}).permute({2, 0, 3, 1, 4});
    const Tensor seen = scaled_dot_product_attention(heads[0], heads[1], heads[2], {}, 0, true);
    const Tensor y = x + linear(seen.transpose(1, 2).reshape({2, 11, 16}), w[2]);
    return linear(gelu(y), w[0]).log_softmax(-1);
  };
  check_replays(network, {sample({29, 16}), sample({48, 16}) / 4, sample({16, 16}) / 4},
                [] { return sample_integers({2, 11}, 0, 29); });
}

TEST(Plan, WritesItsInputAndItsState) {
  const Tensor state = on_device(zeros({3, 5}));
  Planned model([&](const Tensor& x) {
    state[1].add_(x.mul_(2));
    return state.sum(0);
  });
  for (const int call : {1, 2, 3}) {
    const Tensor whole = on_device(ones({5, 2}));
    EXPECT_TRUE(matches(model(whole.select(1, 1)), exactly(full({5}, 2.0 * call))));
    EXPECT_TRUE(matches(whole, exactly(tensor_of({1, 2}, {2}).expand({5, 2}))));
    EXPECT_EQ(state.sum().item<int>(), 10 * call);
  }
  EXPECT_EQ(model.recordings(), 1);
}

TEST(Plan, SeesAWeightThatIsWrittenLater) {
  const Tensor weight = on_device(sample({8, 4, 3, 3}));
  Planned model([&](const Tensor& x) { return conv2d(x, weight); });
  const Tensor input = sample({1, 4, 5, 5});
  for (int call = 0; call < 3; ++call) {
    const Tensor values = sample(weight.sizes());
    Tensor(weight).copy_(values);
    EXPECT_TRUE(matches(model(on_device(input)), nearly(conv2d(widened(input), widened(values)))));
  }
}

TEST(Plan, FallsBackInItsMiddle) {
  const auto function = [](const Tensor& x) { return x.exp().gather(1, (-x).argsort()).cumsum(0); };
  Planned model(function);
  for (int call = 0; call < 3; ++call) {
    const Tensor input = sample({5, 7});
    const int64_t before = fallbacks();
    EXPECT_TRUE(matches(model(on_device(input)), nearly(function(widened(input)))));
    EXPECT_EQ(fallbacks() - before, test_device().is_cpu() ? 0 : 1);
  }
}

TEST(Plan, SurvivesAFault) {
  const Tensor table = on_device(arange(5, kFloat).view({5, 1}));
  Planned model([&](const Tensor& x) { return embedding(table, x) + 1; });
  for (int call = 0; call < 2; ++call) {
    EXPECT_THAT([&] { model(on_device(full({1}, 5 + call, kLong))); },
                fails_with(str("index ", 5 + call, " is out of range")));
    EXPECT_EQ(model(on_device(full({1}, call, kLong))).item<int>(), call + 1);
  }
}

TEST(Plan, AlternatesBetweenShapes) {
  Planned model([](const Tensor& x) { return (x + 1).cumsum(0) * 2; });
  for (const int64_t size : {3, 1031, 3, 2053, 1031, 3}) {
    EXPECT_TRUE(matches(model(on_device(zeros({size}))), exactly(arange(1, size + 1) * 2)));
  }
  EXPECT_EQ(model.recordings(), 3);
}

TEST(Model, MovesToTheDeviceAndBack) {
  const jit::Module model = load("examples/demo/fashion.pt2");
  const Tensor picture = sample({1, 1, 28, 28});
  const Expected expected = nearly(model.forward({picture}).toTensor().softmax(1));
  const int64_t before = fallbacks();
  for (const Device device : {test_device(), Device(kCPU), test_device(), Device(kCPU)}) {
    model.to(device);
    const Tensor scores = model.forward({picture.to(device)}).toTensor();
    EXPECT_EQ(scores.device(), device);
    EXPECT_TRUE(matches(scores.softmax(1), expected));
  }
  EXPECT_EQ(fallbacks(), before);
  EXPECT_EQ(device_statistics(test_device()).allocated_bytes, 0);
}

TEST(Model, TakesItsStateAlong) {
  const jit::Module model = load("tests/formats/counter.pt2");
  int calls = 0;
  for (const Device device : {Device(kCPU), test_device(), test_device(), Device(kCPU)}) {
    model.to(device);
    const Tensor total = ones({2, 2}, device);
    const std::vector<IValue> results =
        model.get_method("forward").call_flat({ones({2, 3}, device), total, ones({2, 2}, device)});
    EXPECT_EQ(results[1].toTensor().item<int>(), calls += 2);
    EXPECT_EQ(total.sum().item<int>(), 8);
  }
}

}  // namespace
}  // namespace taper::test
