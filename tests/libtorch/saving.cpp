// Checkpoints. Given a folder, it loads those that lie there and saves only the others, so that one
// library can read what the other wrote.
#include <fstream>
#include <sstream>

#include "show.h"

namespace {

const char* folder = nullptr;

// Saves the value, and loads it into `target`.
template <class Value, class Target>
void pass(const std::string& name, const Value& value, Target& target) {
  if (folder == nullptr) {
    std::stringstream stream;
    torch::save(value, stream);
    return torch::load(target, stream);
  }
  const std::string path = std::string(folder) + "/" + name + ".pt";
  if (!std::ifstream(path)) torch::save(value, path);
  torch::load(target, path);
}

void tensors() {
  const torch::Tensor whole = torch::randn({3, 4});
  std::vector<torch::Tensor> saved{whole, whole.t().slice(0, 1, 4, 2), torch::empty({0, 2}),
                                   torch::randn({2}, torch::requires_grad()).exp()};
  for (const torch::Dtype dtype :
       {torch::kBool, torch::kByte, torch::kChar, torch::kShort, torch::kInt, torch::kLong,
        torch::kHalf, torch::kBFloat16, torch::kDouble, torch::kComplexFloat}) {
    saved.push_back((torch::rand({2}) * 9).to(dtype));
  }
  std::vector<torch::Tensor> loaded;
  pass("tensors", saved, loaded);
  loaded[0].mul_(2);
  for (const torch::Tensor& tensor : loaded) {
    show(c10::str(tensor.scalar_type(), " ", tensor.strides(), " ", tensor.requires_grad(), " ",
                  tensor.is_leaf()),
         tensor);
  }

  torch::Tensor target = torch::zeros({5}, torch::requires_grad());
  const torch::Tensor handle = target;
  pass("tensor", whole, target);
  show("another handle", handle);
  show("still requires grad", handle.requires_grad());
}

struct Progress {
  int64_t epoch = 0;
  std::string note;
  std::vector<double> losses;
  torch::Tensor best;
};

torch::serialize::OutputArchive& operator<<(torch::serialize::OutputArchive& archive,
                                            const Progress& progress) {
  torch::serialize::OutputArchive nested(archive.compilation_unit());
  nested.write("best", progress.best, /*is_buffer=*/true);
  nested("losses", torch::IValue(progress.losses));
  archive.write("epoch", torch::IValue(progress.epoch));
  archive.write("note/text", torch::IValue(progress.note));
  archive.write("history", nested);
  return archive;
}

torch::serialize::InputArchive& operator>>(torch::serialize::InputArchive& archive,
                                           Progress& progress) {
  for (const std::string& key : archive.keys()) show("key", key);
  torch::IValue value;
  archive.read("epoch", value);
  progress.epoch = value.toInt();
  archive("note/text", value);
  progress.note = value.toStringRef();
  show("absent", archive.try_read("absent", value));
  show("no tensor", archive.try_read("epoch", progress.best));
  show_throws("reading what is absent", [&] { archive.read("absent", progress.best); });
  torch::serialize::InputArchive nested;
  archive.read("history", nested);
  nested.read("best", progress.best, /*is_buffer=*/true);
  nested.read("losses", value);
  progress.losses = value.toDoubleVector();
  return archive;
}

void archives() {
  Progress loaded;
  pass("progress", Progress{7, "warm", {0.5, 0.25}, torch::randn({2})}, loaded);
  show(loaded.note, static_cast<double>(loaded.epoch) + loaded.losses.at(1));
  show("best", loaded.best);

  torch::Dict<std::string, torch::Tensor> dict;
  dict.insert("weight", torch::randn({2}));
  const torch::IValue tuple = torch::pickle_load(torch::pickle_save(std::tuple(dict, 3, 1.5)));
  show("pickled", tuple.toTupleRef().elements()[0].toGenericDict().at("weight").toTensor());
}

torch::nn::Sequential make_model() {
  // Layers draw random numbers, and compilers evaluate arguments in different orders.
  const torch::nn::Linear last(torch::nn::LinearOptions(4, 2).bias(false));
  return torch::nn::Sequential(
      torch::nn::Linear(3, 4), torch::nn::BatchNorm1d(4),
      torch::nn::Functional([](const torch::Tensor& x) { return x.tanh(); }), torch::nn::ReLU(),
      last);
}

void modules() {
  const torch::Tensor x = torch::randn({5, 3});
  torch::nn::Sequential saved = make_model();
  torch::nn::Sequential loaded = make_model();
  saved->forward(x);
  const torch::Tensor weight = loaded->parameters()[0];
  pass("module", saved, loaded);
  loaded->eval();
  loaded->forward(x).sum().backward();
  show("gradient of an older handle", weight.grad());
  for (const auto& buffer : loaded->named_buffers()) show(buffer.key(), buffer.value());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) folder = argv[1];
  torch::manual_seed(0);
  tensors();
  archives();
  modules();
}
