// A network that says which of three spirals a point lies on.
#pragma once

#include <torch/torch.h>

inline constexpr int64_t kSpirals = 3;

struct NetImpl : torch::nn::Module {
  torch::Tensor forward(const torch::Tensor& points) {
    return scores(torch::relu(hidden(torch::relu(input(points)))));
  }

  torch::nn::Linear input = register_module("input", torch::nn::Linear(2, 64));
  torch::nn::Linear hidden = register_module("hidden", torch::nn::Linear(64, 64));
  torch::nn::Linear scores = register_module("scores", torch::nn::Linear(64, kSpirals));
};
TORCH_MODULE(Net);
