// Trains the network on points that it makes up, and saves it.
#include <exception>
#include <iostream>

#include "model.h"

struct Spirals : torch::data::Dataset<Spirals> {
  explicit Spirals(int64_t count) : labels(torch::randint(kSpirals, {count})) {
    constexpr double kTurn = 6.2832;
    const torch::Tensor radius = 0.1 + 0.9 * torch::rand({count});
    const torch::Tensor angle = kTurn * (radius + labels / kSpirals) + 0.2 * torch::randn({count});
    points = torch::stack({radius * angle.cos(), radius * angle.sin()}, 1);
  }

  torch::data::Example<> get(size_t index) override { return {points[index], labels[index]}; }
  std::optional<size_t> size() const override { return labels.size(0); }

  torch::Tensor labels;
  torch::Tensor points;
};

double accuracy(Net& net, const Spirals& data) {
  const torch::NoGradGuard no_grad;
  return (net(data.points).argmax(1) == data.labels).to(torch::kFloat).mean().item<double>();
}

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: train CHECKPOINT\n";
    return 2;
  }
  torch::manual_seed(1);
  const Spirals held_out(500);
  const auto loader =
      torch::data::make_data_loader(Spirals(3000).map(torch::data::transforms::Stack<>()),
                                    torch::data::DataLoaderOptions(32).workers(1));
  Net net;
  torch::optim::AdamW optimizer(net->parameters(), /*lr=*/0.01);
  torch::optim::StepLR scheduler(optimizer, /*step_size=*/2, /*gamma=*/0.3);

  for (int epoch = 1; epoch <= 6; ++epoch) {
    for (const auto& batch : *loader) {
      optimizer.zero_grad();
      torch::nn::functional::cross_entropy(net(batch.data), batch.target).backward();
      optimizer.step();
    }
    scheduler.step();
    std::cout << "epoch " << epoch << ": accuracy " << accuracy(net, held_out) << '\n';
  }
  torch::save(net, argv[1]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
