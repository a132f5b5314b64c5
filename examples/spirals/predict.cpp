// Loads the network that `train` saved, and asks it about one point.
#include <exception>
#include <iostream>
#include <string>

#include "model.h"

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "usage: predict CHECKPOINT X Y\n";
    return 2;
  }
  Net net;
  torch::load(net, argv[1]);
  net->eval();

  const torch::InferenceMode inference;
  const torch::Tensor point = torch::tensor({std::stof(argv[2]), std::stof(argv[3])});
  std::cout << "spiral " << net(point).argmax().item<int64_t>() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
