// Random programs of views, writes and fusable ops must give the same planned as called directly.
#include "plan/planner.h"
#include "support.h"
#include "taper/taper.h"

namespace taper::test {
namespace {

constexpr int64_t kSize = 4;

// Every value has the shape [4, 4, 4, 4], so that any op can take any of them.
class RandomProgram {
 public:
  explicit RandomProgram(uint32_t seed) : seed_(seed) {
    std::mt19937 generator(seed);
    const auto sample = [&](IntArrayRef sizes) {
      std::vector<double> values(element_count(sizes));
      for (double& value : values) value = double(generator() % 9) / 8 - 0.5;
      return tensor_of(values, sizes);
    };
    input = sample({kSize, kSize, kSize, kSize});
    state = sample({kSize, kSize, kSize, kSize});
    dense_ = sample({kSize, kSize, 3, 3});
    depthwise_ = sample({kSize, 1, 3, 3});
    matrix_ = sample({kSize, kSize});
    vector_ = sample({kSize});
  }

  std::vector<IValue> operator()(const std::vector<IValue>& inputs) const {
    Run run{std::mt19937(seed_), {inputs[0].toTensor(), state}};
    for (int64_t count = 3 + run.below(12); count > 0; --count) run.values.push_back(step(run));
    return {run.values.back(), run.any().clone()};
  }

  Tensor input;
  Tensor state;

 private:
  struct Run {
    std::mt19937 generator;
    std::vector<Tensor> values;

    int64_t below(size_t limit) { return static_cast<int64_t>(generator() % limit); }
    // Mostly the latest, which makes chains that can be fused.
    Tensor any() { return below(3) > 0 ? values.back() : values[below(values.size())]; }
  };

  Tensor step(Run& run) const {
    Tensor a = run.any();
    const Tensor b = run.values[run.below(run.values.size())];
    const int64_t dim = run.below(4);
    const int64_t index = run.below(kSize);
    switch (run.below(22)) {
      case 0: return conv2d(a, dense_, vector_, 1, 1);
      case 1: return conv2d(a, depthwise_, {}, 1, 1, 1, kSize);
      case 2: return linear(a, index % 2 == 0 ? matrix_ : matrix_.t());
      case 3: return a.transpose(dim, index);
      case 4: return a.contiguous();
      case 5: return a.reshape({2, 8, 16}).transpose(0, 1).reshape(a.sizes());
      case 6: return a + b;
      case 7: return a * vector_.view({kSize, 1, 1});
      case 8: return vector_ - a;
      case 9: return a.relu();
      case 10: return a.tanh_();
      case 11: return a.add_(b.clone());
      case 12: a.select(dim, index).mul_(0.5); return a;
      case 13: a.slice(dim, 0, 2).copy_(b.slice(index, 2).transpose(dim, index).clone()); return a;
      case 14: return a * b.mean(dim, true).sigmoid();
      case 15: return cat({a.slice(dim, 1), b.slice(dim, 0, 1)}, dim);
      case 16: return max_pool2d(a, 3, 1, 1);
      case 17: return a.softmax(dim);
      case 18: return zeros_like(a);
      case 19: return a.index_put_({arange(index)}, vector_);
      case 20: return a * 0.5 + 0.25;
      default: return a.sigmoid() * a;
    }
  }

  uint32_t seed_;
  Tensor dense_;
  Tensor depthwise_;
  Tensor matrix_;
  Tensor vector_;
};

TEST(RandomPrograms, PlansAgreeWithDirectCalls) {
  for (uint32_t seed = 0; seed < 1500; ++seed) {
    const RandomProgram direct(seed);
    const RandomProgram planned(seed);
    plan::Workspace workspace;
    plan::Planner planner(std::cref(planned), workspace);
    for (int call = 0; call < 2; ++call) {
      const auto agree = [](const Tensor& actual, const Tensor& expected) {
        const double size = expected.abs().max().item<double>();
        return is_close(actual, values_of(expected), 1e-4 * (1 + size));
      };
      const std::vector<IValue> expected = direct({direct.input});
      const std::vector<IValue> actual = planner.try_run({planned.input}, nullptr).value();
      for (size_t i = 0; i < expected.size(); ++i) {
        ASSERT_TRUE(agree(actual[i].toTensor(), expected[i].toTensor())) << seed;
      }
      ASSERT_TRUE(agree(planned.input, direct.input)) << seed;
      ASSERT_TRUE(agree(planned.state, direct.state)) << seed;
    }
  }
}

}  // namespace
}  // namespace taper::test
