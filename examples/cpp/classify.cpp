// Draws a pair of trousers, and asks the demo model what they are. The answer is class 1.
#include <torch/script.h>

#include <exception>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: classify examples/demo/fashion.pt2\n";
    return 2;
  }
  try {
    const torch::Tensor picture = torch::zeros({1, 1, 28, 28});
    picture.slice(3, 9, 19).fill_(0.8);
    picture.slice(3, 13, 15).slice(2, 9, 28).fill_(0);

    const auto model = torch::jit::load(argv[1]);
    const torch::Tensor scores = model.forward({(picture - 0.449) / 0.226}).toTensor();
    std::cout << "class " << scores.argmax().item<int64_t>() << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
