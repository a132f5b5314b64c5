// A training loop that stays on the device.
#include "harness.h"
#include "taper/nn.h"
#include "taper/optim.h"

namespace taper::test {
namespace {

constexpr int64_t kBatch = 24;
constexpr int64_t kClasses = 3;
constexpr int kSteps = 20;
constexpr double kRate = 0.5;

// A convolution, ReLU, a mean over the image, and a linear layer, by gradient descent.
class Classifier {
 public:
  Classifier(const Tensor& filters, const Tensor& weight, Device device)
      : filters_(filters.to(device, false, /*copy=*/true).requires_grad_()),
        weight_(weight.to(device, false, /*copy=*/true).requires_grad_()),
        optimizer_({filters_, weight_}, kRate) {}

  // Gives the cross-entropy before the step. The targets are one-hot.
  Tensor step(const Tensor& images, const Tensor& targets) {
    const Tensor features = relu(conv2d(images, filters_)).mean({2, 3});
    const Tensor loss = -(log_softmax(linear(features, weight_), 1) * targets).sum() / kBatch;
    optimizer_.zero_grad();
    loss.backward();
    optimizer_.step();
    return loss;
  }

  Tensor filters() const { return filters_.detach(); }

 private:
  Tensor filters_;
  Tensor weight_;
  optim::SGD optimizer_;
};

TEST(Training, LearnsWhatFloat64DoesOnTheCpu) {
  const Tensor targets =
      (arange(kBatch).remainder(kClasses).unsqueeze(1) == arange(kClasses)).to(kFloat);
  const Tensor images = sample({kBatch, kClasses, 6, 5}) + targets.unsqueeze(2).unsqueeze(3);
  const Tensor filters = sample({8, kClasses, 3, 3}) * 0.2;
  const Tensor weight = sample({kClasses, 8}) * 0.2;
  Classifier reference(widened(filters), widened(weight), kCPU);
  Classifier model(filters, weight, test_device());

  const Tensors batch{on_device(images), on_device(targets)};
  const int64_t before = fallbacks();
  std::vector<double> losses;
  for (int i = 0; i < kSteps; ++i) {
    losses.push_back(model.step(batch[0], batch[1]).item<double>());
    EXPECT_NEAR(losses.back(), reference.step(widened(images), widened(targets)).item<double>(),
                1e-5);
  }
  EXPECT_EQ(fallbacks(), before);
  EXPECT_LT(losses.back(), losses.front() / 10);
  EXPECT_TRUE(is_close(model.filters().cpu(), values_of(reference.filters()), 1e-5));
}

// The losses of a few steps of Adam on layers of each kind, which start alike on every device.
std::vector<double> losses_of_layers(Device device) {
  manual_seed(1);
  nn::Sequential model(nn::Conv2d(nn::Conv2dOptions(2, 4, 3).bias(false)), nn::BatchNorm2d(4),
                       nn::GELU(), nn::MaxPool2d(2), nn::Flatten(),
                       nn::LayerNorm(nn::LayerNormOptions({16})), nn::Linear(16, kClasses));
  const Tensor images = randn({kBatch, 2, 6, 6}).to(device);
  const Tensor labels = arange(kBatch).remainder(kClasses).to(device);
  model->to(device);
  optim::Adam optimizer(model->parameters(), 0.01);
  std::vector<double> losses;
  for (int i = 0; i < 5; ++i) {
    optimizer.zero_grad();
    const Tensor loss = nn::functional::cross_entropy(model->forward(images), labels);
    loss.backward();
    optimizer.step();
    losses.push_back(loss.item<double>());
  }
  return losses;
}

TEST(Training, TakesLayersToWhereTheCpuDoes) {
  const std::vector<double> losses = losses_of_layers(test_device());
  EXPECT_THAT(losses, testing::Pointwise(testing::DoubleNear(1e-4), losses_of_layers(kCPU)));
  EXPECT_LT(losses.back(), losses.front());
}

}  // namespace
}  // namespace taper::test
