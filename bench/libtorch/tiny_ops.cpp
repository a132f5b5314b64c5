// Usage: tiny_ops THREADS [FILTER]. Times ops on about eight elements.
#include <torch/torch.h>

#include <cstdlib>

#include "timing.h"

int main(int count, char** arguments) {
  torch::set_num_threads(std::atoi(arguments[1]));
  const char* const filter = count > 2 ? arguments[2] : nullptr;
  const auto time = [&](const char* name, const auto& call) { report(filter, name, 0.1, call); };
  const torch::Tensor a = torch::randn({2, 4});
  const torch::Tensor b = torch::randn({2, 4});
  const torch::Tensor row = torch::randn({4});
  const torch::Tensor square = torch::randn({4, 4});
  const torch::Tensor tracked = torch::randn({2, 4}, torch::requires_grad());
  const torch::Tensor index = torch::tensor({1, 0});
  const torch::Tensor total = torch::zeros({2, 4});
  time("a + b", [&] { return a + b; });
  time("a * 2", [&] { return a * 2; });
  time("a + row", [&] { return a + row; });
  time("add_", [&] { total.add_(b); });
  time("relu", [&] { return a.relu(); });
  time("sigmoid", [&] { return a.sigmoid(); });
  time("a > b", [&] { return a > b; });
  time("sum", [&] { return a.sum(); });
  time("argmax", [&] { return a.argmax(1); });
  time("softmax", [&] { return a.softmax(1); });
  time("matmul", [&] { return a.matmul(square); });
  time("cat", [&] { return torch::cat({a, b}); });
  time("index_select", [&] { return a.index_select(0, index); });
  time("zeros", [&] { return torch::zeros({2, 4}); });
  time("clone", [&] { return a.clone(); });
  time("view", [&] { return a.view({8}); });
  time("a[1][2].item", [&] { return a[1][2].item<float>(); });
  time("a * b, recorded", [&] { return tracked * b; });
  time("backward of three ops", [&] { (tracked * b).tanh().sum().backward(); });
}
