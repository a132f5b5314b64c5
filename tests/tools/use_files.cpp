// Does to files what a C++ program would, for tests/python/test_saving.py and test_fine_tuning.py.
#include <torch/script.h>

#include <cstdio>
#include <fstream>
#include <iterator>

namespace {

using torch::IValue;
using torch::Tensor;
using torch::serialize::InputArchive;
using torch::serialize::OutputArchive;

IValue read_pickle(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  return torch::pickle_load({std::istreambuf_iterator<char>(in), {}});
}

void write_pickle(const IValue& value, const std::string& path) {
  const std::vector<char> bytes = torch::pickle_save(value);
  std::ofstream(path, std::ios::binary).write(bytes.data(), std::ssize(bytes));
}

OutputArchive copy_of(InputArchive& from) {
  OutputArchive to;
  for (const std::string& key : from.keys()) {
    Tensor tensor;
    InputArchive nested;
    IValue value;
    if (from.try_read(key, tensor)) {
      to.write(key, tensor, /*is_buffer=*/!tensor.requires_grad());
    } else if (from.try_read(key, nested)) {
      OutputArchive copy = copy_of(nested);
      to.write(key, copy);
    } else {
      from.read(key, value);
      to.write(key, value);
    }
  }
  return to;
}

Tensor loss_of(const IValue& result) {
  if (result.isTensor()) return result.toTensor().to(torch::kDouble).sin().mean();
  Tensor loss = torch::zeros({}, torch::kDouble);
  for (const IValue& part : result.toTupleRef().elements()) loss = loss + loss_of(part);
  return loss;
}

// Takes two steps, since the first is recorded only in its backward pass. Gives for each the loss,
// and the gradients of the inputs and parameters.
IValue fine_tune(const torch::jit::Module& model, const std::vector<IValue>& inputs) {
  std::vector<torch::jit::NameTensor> leaves = model.named_parameters();
  const size_t parameter_count = leaves.size();
  for (size_t i = 0; i < inputs.size(); ++i)
    leaves.push_back({std::to_string(i), inputs[i].toTensor()});
  std::vector<IValue> steps;
  for (int step = 0; step < 2; ++step) {
    torch::manual_seed(step);
    const Tensor loss = loss_of(model.forward(inputs));
    loss.backward();
    torch::Dict<std::string, Tensor> found;
    found.insert("loss", loss.detach());
    const torch::NoGradGuard no_grad;
    for (size_t i = 0; i < leaves.size(); ++i) {
      const Tensor gradient = std::exchange(leaves[i].value.mutable_grad(), {});
      if (!gradient.defined()) continue;
      found.insert(leaves[i].name, gradient);
      if (i < parameter_count) leaves[i].value.sub_(gradient, 0.1);
    }
    steps.emplace_back(found);
  }
  return steps;
}

void run(const std::string& command, const std::vector<std::string>& paths) {
  if (command == "pickle") return write_pickle(read_pickle(paths.at(0)), paths.at(1));
  if (command == "archive") {
    InputArchive archive;
    archive.load_from(paths.at(0));
    return copy_of(archive).save_to(paths.at(1));
  }
  const torch::jit::Module model = torch::jit::load(paths.at(0));
  if (command == "replace") {
    for (const Tensor& parameter : model.parameters()) parameter.set_data(parameter.detach() * 2);
  } else {
    if (command == "train") model.train();
    write_pickle(fine_tune(model, read_pickle(paths.at(2)).toTupleRef().elements()), paths.at(3));
  }
  model.save(paths.at(1));
}

}  // namespace

int main(int argc, char** argv) try {
  run(argv[1], {argv + 2, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
