// Reductions, softmax, norms and pooling, against loops in float64.
#include <algorithm>
#include <functional>
#include <numeric>

#include "support.h"
#include "taper/taper.h"

namespace taper::test {
namespace {

using Values = std::vector<double>;

// Applies `function` to each line along `dim`, and gives the results in row-major order.
Values map_lines(const Tensor& tensor, int64_t dim, const std::function<Values(Values)>& function) {
  const Values values = values_of(tensor);
  const int64_t length = tensor.size(dim);
  const int64_t inner = element_count(tensor.sizes().slice(dim + 1));
  const int64_t lines = tensor.numel() / length;
  Values results;
  for (int64_t index = 0; index < lines; ++index) {
    Values line(length);
    for (int64_t i = 0; i < length; ++i) {
      line[i] = values[(index / inner * length + i) * inner + index % inner];
    }
    line = function(line);
    results.resize(lines * line.size());
    for (size_t i = 0; i < line.size(); ++i) {
      results[(index / inner * line.size() + i) * inner + index % inner] = line[i];
    }
  }
  return results;
}

double total(const Values& line) { return std::accumulate(line.begin(), line.end(), 0.0); }

Values plain_softmax(Values line) {
  for (double& value : line) value = std::exp(value);
  const double sum = total(line);
  for (double& value : line) value /= sum;
  return line;
}

Values plain_layer_norm(Values line) {
  const double mean = total(line) / double(line.size());
  for (double& value : line) value -= mean;
  const double variance =
      std::inner_product(line.begin(), line.end(), line.begin(), 0.0) / double(line.size());
  for (double& value : line) value /= std::sqrt(variance + 1e-2);
  return line;
}

const std::vector<Dims>& awkward_shapes() {
  static const std::vector<Dims> shapes{{1, 1, 1},  {2, 3, 5},    {3, 16, 17}, {2, 65, 31},
                                        {7, 1, 64}, {1, 1500, 3}, {5, 9, 300}, {40, 2, 1031}};
  return shapes;
}

class Rows : public OnThreads {};
INSTANTIATE_TEST_SUITE_P(Threads, Rows, testing::Values(1, 3));

TEST_P(Rows, ReductionsAlongEveryDimension) {
  for (const Dims& sizes : awkward_shapes()) {
    const Tensor x = random_tensor(sizes);
    for (int64_t dim = 0; dim < 3; ++dim) {
      const auto of = [&](const auto& reduce) {
        return map_lines(x, dim, [&](const Values& line) { return Values{double(reduce(line))}; });
      };
      EXPECT_TRUE(is_close(x.sum(dim), of(total), 1e-7 * double(sizes[dim])));
      EXPECT_TRUE(is_close(x.amax(dim), of(std::ranges::max), 0));
      EXPECT_TRUE(is_close(
          x.argmin(dim),
          of([](const Values& line) { return std::ranges::min_element(line) - line.begin(); }), 0));
    }
  }
}

TEST_P(Rows, SoftmaxAlongEveryDimension) {
  for (const Dims& sizes : awkward_shapes()) {
    const Tensor x = random_tensor(sizes) * 4;
    for (int64_t dim = 0; dim < 3; ++dim) {
      Values expected = map_lines(x, dim, plain_softmax);
      EXPECT_TRUE(is_close(x.softmax(dim), expected, 0, 3e-6));
      for (double& value : expected) value = std::log(value);
      EXPECT_TRUE(is_close(x.log_softmax(dim), expected, 3e-6));
    }
  }
}

TEST_P(Rows, LayerNormFarFromZero) {
  for (const Dims& sizes : awkward_shapes()) {
    const Tensor x = random_tensor(sizes) + 10;
    const Tensor weight = random_tensor({sizes[2]});
    const Tensor bias = random_tensor({sizes[2]});
    const Values weights = values_of(weight);
    const Values biases = values_of(bias);
    Values expected = map_lines(x, 2, plain_layer_norm);
    for (size_t i = 0; i < expected.size(); ++i) {
      expected[i] = expected[i] * weights[i % weights.size()] + biases[i % biases.size()];
    }
    // The mean is known to about one unit in the last place of 10, and is scaled by up to 10.
    EXPECT_TRUE(is_close(layer_norm(x, sizes[2], weight, bias, 1e-2), expected, 1e-5));
  }
}

// A window of 3 with a stride of 2 and a padding of 1. Both poolings go one axis at a time.
Values plain_pool(const Tensor& image, double (*reduce)(const Values&)) {
  const auto along = [&](const Values& line) {
    Values pooled;
    for (size_t center = 0; center < line.size(); center += 2) {
      pooled.push_back(reduce(Values(&line[center == 0 ? 0 : center - 1],
                                     line.data() + std::min(center + 2, line.size()))));
    }
    return pooled;
  };
  Dims sizes = image.sizes();
  sizes[3] = ceil_div(sizes[3], 2);
  return map_lines(tensor_of(map_lines(image, 3, along), sizes, kDouble), 2, along);
}

TEST_P(Rows, PoolingInBothLayouts) {
  for (const Dims& sizes : {Dims{1, 1, 2, 2}, {2, 5, 7, 9}, {1, 16, 8, 33}, {3, 71, 20, 5}}) {
    for (const Dims& strides : {contiguous_strides(sizes), channels_last_strides(sizes)}) {
      const Tensor x = random_tensor(sizes, kFloat, strides);
      EXPECT_TRUE(is_close(max_pool2d(x, 3, 2, 1),
                           plain_pool(x, [](const Values& v) { return std::ranges::max(v); }), 0));
      EXPECT_TRUE(is_close(avg_pool2d(x, 3, 2, 1),
                           plain_pool(x, [](const Values& v) { return total(v) / 3; }), 2e-7));
    }
  }
}

TEST_P(Rows, CopiesBetweenLayoutsAndDtypes) {
  for (const Dims& sizes : awkward_shapes()) {
    for (const ScalarType dtype : {kByte, kHalf, kBFloat16, kFloat, kDouble}) {
      const Tensor x = (random_tensor(sizes).abs() * 100).to(dtype);
      for (const Dims& order : {Dims{0, 2, 1}, {2, 1, 0}, {1, 0, 2}}) {
        const Tensor view = x.permute(order);
        EXPECT_EQ(values_of(view.contiguous()), values_of(view));
        EXPECT_EQ(values_of(empty(view.sizes()).copy_(view)), values_of(view));
      }
    }
  }
}

}  // namespace
}  // namespace taper::test
