// A training loop that stays on the device. Its gradients are written out as ops.
#include "harness.h"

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
      : filters_(filters.to(device, false, /*copy=*/true)),
        weight_(weight.to(device, false, /*copy=*/true)) {}

  // Gives the cross-entropy before the step. The targets are one-hot.
  Tensor step(const Tensor& images, const Tensor& targets) {
    const Tensor maps = relu(conv2d(images, filters_));
    const Tensor features = maps.mean({2, 3});
    const Tensor scores = log_softmax(linear(features, weight_), 1);

    const Tensor of_logits = (scores.exp() - targets) / kBatch;
    const Tensor of_features = mm(of_logits, weight_) / (maps.size(2) * maps.size(3));
    const Tensor of_maps = of_features.unsqueeze(2).unsqueeze(3) * (maps > 0);
    weight_.sub_(mm(of_logits.t(), features), kRate);
    filters_.sub_(conv2d(images.transpose(0, 1), of_maps.transpose(0, 1)).transpose(0, 1), kRate);
    return -(scores * targets).sum() / kBatch;
  }

  const Tensor& filters() const { return filters_; }

 private:
  Tensor filters_;
  Tensor weight_;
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

}  // namespace
}  // namespace taper::test
