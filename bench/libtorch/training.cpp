// Usage: training THREADS [FILTER]. Times whole training steps: forward, backward and the update.
#include <torch/torch.h>

#include <cstdlib>

#include "timing.h"

namespace {

namespace nn = torch::nn;
using torch::Tensor;

const char* filter = nullptr;

// `scores` gives [batch, 10].
template <class Scores>
void time_steps(const char* name, const nn::Module& model, const Scores& scores) {
  torch::optim::Adam optimizer(model.parameters(), 1e-4);
  const Tensor labels = torch::randint(10, {scores().size(0)}, torch::kLong);
  report(filter, name, 1, [&] {
    optimizer.zero_grad();
    nn::functional::cross_entropy(scores(), labels).backward();
    optimizer.step();
  });
}

void time_layers(const char* name, nn::Sequential model, torch::IntArrayRef sizes) {
  const Tensor input = torch::randn(sizes);
  time_steps(name, *model, [&] { return model->forward(input); });
}

void time_mlp(const char* name, int64_t batch, int64_t features, int64_t width) {
  time_layers(name,
              nn::Sequential(nn::Linear(features, width), nn::ReLU(), nn::Linear(width, width),
                             nn::ReLU(), nn::Linear(width, 10)),
              {batch, features});
}

void time_cnns() {
  time_layers(
      "CNN, LeNet, batch 64",
      nn::Sequential(nn::Conv2d(1, 10, 5), nn::MaxPool2d(2), nn::ReLU(), nn::Conv2d(10, 20, 5),
                     nn::MaxPool2d(2), nn::ReLU(), nn::Flatten(), nn::Linear(320, 10)),
      {64, 1, 28, 28});
  nn::Sequential model;
  int64_t channels = 3;
  for (const int64_t next : {32, 64, 64, 128, 128}) {
    const int64_t stride = next == 2 * channels ? 2 : 1;
    model->push_back(
        nn::Conv2d(nn::Conv2dOptions(channels, next, 3).padding(1).stride(stride).bias(false)));
    model->push_back(nn::BatchNorm2d(next));
    model->push_back(nn::ReLU());
    channels = next;
  }
  model->extend(*nn::Sequential(nn::AdaptiveAvgPool2d(1), nn::Flatten(), nn::Linear(channels, 10)));
  time_layers("CNN with batch norm, batch 32", model, {32, 3, 32, 32});
}

void time_lstm(const char* name, int64_t steps, int64_t batch, int64_t width) {
  nn::LSTM lstm(nn::LSTMOptions(width / 2, width).num_layers(2));
  nn::Linear head(width, 10);
  const Tensor input = torch::randn({steps, batch, width / 2});
  time_steps(name, *nn::ModuleList(lstm, head),
             [&] { return head(std::get<0>(lstm->forward(input)).select(0, -1)); });
}

void time_transformer(const char* name, int64_t tokens, int64_t batch, int64_t width) {
  nn::TransformerEncoderLayer layer(
      nn::TransformerEncoderLayerOptions(width, width / 32).dim_feedforward(4 * width));
  nn::Linear head(width, 10);
  const Tensor input = torch::randn({tokens, batch, width});
  time_steps(name, *nn::ModuleList(layer, head),
             [&] { return head(layer->forward(input).mean(0)); });
}

}  // namespace

int main(int count, char** arguments) {
  torch::set_num_threads(std::atoi(arguments[1]));
  if (count > 2) filter = arguments[2];
  torch::manual_seed(0);
  time_mlp("MLP, width 64, batch 16", 16, 32, 64);
  time_mlp("MLP, width 512, batch 128", 128, 784, 512);
  time_cnns();
  time_lstm("LSTM, width 64, 20 steps, batch 8", 20, 8, 64);
  time_lstm("LSTM, width 256, 50 steps, batch 32", 50, 32, 256);
  time_transformer("Transformer layer, width 64, 32 tokens, batch 8", 32, 8, 64);
  time_transformer("Transformer layer, width 256, 128 tokens, batch 16", 128, 16, 256);
}
