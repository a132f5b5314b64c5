// Usage: answer_once MODEL. Loads an image classifier, and prints the class of one picture,
// then the most memory that the process held.
#include <torch/script.h>

#include <fstream>
#include <iostream>
#include <string>

int main(int /*count*/, char** arguments) {
  torch::jit::Module model = torch::jit::load(arguments[1]);
  const torch::Tensor scores = model.forward({torch::ones({1, 3, 224, 224})}).toTensor();
  std::cout << scores.argmax(1).item<int64_t>() << '\n';
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.rfind("VmHWM", 0) == 0) std::cout << line << '\n';
  }
}
