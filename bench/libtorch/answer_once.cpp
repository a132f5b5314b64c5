// Usage: answer_once MODEL. Loads an image classifier, and prints the class of one picture.
#include <torch/script.h>

#include <iostream>

int main(int /*count*/, char** arguments) {
  torch::jit::Module model = torch::jit::load(arguments[1]);
  const torch::Tensor scores = model.forward({torch::ones({1, 3, 224, 224})}).toTensor();
  std::cout << scores.argmax(1).item<int64_t>() << '\n';
}
