// Module, its containers, nn::init, nn::utils, and the functions that no module reaches.
#include <cmath>
#include <sstream>
#include <vector>

#include "show.h"

// As pytorch/examples does.
using namespace torch;
namespace F = nn::functional;

struct BlockOptions {
  BlockOptions(int64_t width) : width_(width) {}
  TORCH_ARG(int64_t, width);
  TORCH_ARG(std::string, label) = "block";
};

struct BlockImpl : nn::Cloneable<BlockImpl> {
  explicit BlockImpl(BlockOptions given) : options(std::move(given)) { reset(); }

  void reset() override {
    scale = register_parameter("scale", torch::randn({options.width()}));
    register_parameter("absent", Tensor(), /*requires_grad=*/false);
    shift = register_buffer("shift", torch::randn({options.width()}));
    linear = register_module("linear", nn::Linear(options.width(), options.width()));
    norm = register_module("norm", nn::BatchNorm1d(options.width()));
  }
  Tensor forward(const Tensor& x, double gain = 2) {
    return norm(linear(x)) * scale * gain + shift;
  }

  BlockOptions options;
  Tensor scale, shift;
  nn::Linear linear = nullptr;
  nn::BatchNorm1d norm{nullptr};

 protected:
  FORWARD_HAS_DEFAULT_ARGS({1, nn::AnyValue(2.0)})
};
TORCH_MODULE(Block);

struct Net : nn::Module {
  Net() : first(BlockOptions(3).label("first")) {
    register_module("first", first);
    last = register_module("last", std::make_shared<nn::LinearImpl>(3, 1));
  }
  Tensor forward(const Tensor& x) { return last->forward(first(x)); }

  Block first;
  std::shared_ptr<nn::LinearImpl> last;
};

struct NestedImpl : nn::SequentialImpl {
  using SequentialImpl::SequentialImpl;
  Tensor forward(Tensor x) { return SequentialImpl::forward(std::move(x)); }
};
TORCH_MODULE(Nested);

struct MaskedConv : nn::Conv2dImpl {
  MaskedConv() : Conv2dImpl(1, 2, {3, 2}) {}
  Tensor forward(const Tensor& x) { return _conv_forward(x, weight.tril()); }
};

struct Unregistered : nn::Cloneable<Unregistered> {
  Unregistered() { register_parameter("weight", torch::ones({1})); }
  void reset() override {}
};

struct Counter : nn::Module {
  Counter() : Module("Counter") {}
  int forward(const std::string& text) { return static_cast<int>(text.size()); }
  void pretty_print(std::ostream& stream) const override { stream << "a counter"; }
};

namespace {

template <class T>
std::string printed(const T& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

template <class Dictionary>
std::string keys_of(const Dictionary& dictionary) {
  std::string text;
  for (const auto& item : dictionary) text += "'" + item.key() + "' ";
  return text;
}

void show_weights(const std::string& label, const nn::Module& module) {
  show(label, keys_of(module.named_parameters()));
  show(label, nn::utils::parameters_to_vector(module.parameters()));
}

void dictionaries_and_arrays() {
  OrderedDict<std::string, int> dict = {{"b", 1}, {"a", 2}};
  dict.insert("c", 3);
  dict.update({{"d", 4}});
  dict.erase("a");
  dict["c"] += 10;
  show("dict", keys_of(dict) + printed(dict["d"]) + printed(*dict[1]) + dict.back().key());
  show("dict finds", printed(dict.contains("a")) + printed(*dict.find("b")) + printed(dict.size()));
  show("dict equals its copy", dict == OrderedDict<std::string, int>(dict));
  show_throws("dict twice", [&] { dict.insert("b", 0); });
  show_throws("dict absent", [&] { dict["a"]; });
  show_throws("dict position", [&] { dict[3]; });
  show_throws("dict empty", [] { OrderedDict<std::string, int>().front(); });

  show("arrays", printed(ExpandingArray<1>(4)) + printed(ExpandingArray<3>({1, 2, 3})) +
                     printed(ExpandingArray<2, double>(0.5)) +
                     printed(ExpandingArrayWithOptionalElem<2>({std::nullopt, 5})));
  show_throws("array length", [] { ExpandingArray<2>({1, 2, 3}); });
  const nn::Conv2d conv(nn::Conv2dOptions(1, 1, 3).padding(2).padding_mode(kReflect));
  show("options", printed(std::get<ExpandingArray<2>>(conv->options.padding())) +
                      printed(conv->options.kernel_size()->at(1)) +
                      enumtype::get_enum_name(conv->options.padding_mode()));
}

void trees() {
  const auto net = std::make_shared<Net>();
  show("tree", printed(*net));
  show_weights("tree", *net);
  show("own parameters", keys_of(net->first->named_parameters(false)));
  show("buffers", keys_of(net->named_buffers()));
  show("modules", keys_of(net->named_modules("net")) + keys_of(net->named_modules("", false)));
  show("children", keys_of(net->named_children()) + printed(net->children().size()));
  std::string visits;
  net->apply([&](nn::Module& module) { visits += module.name() + ' '; });
  net->apply([&](const std::string& name, const nn::Module&) { visits += name + ' '; }, "root");
  net->apply([&](const std::shared_ptr<nn::Module>& module) {
    visits += module->as<nn::Linear>() ? 'L' : module->as<BlockImpl>() ? 'B' : '-';
  });
  show("visits", visits);

  const Tensor x = torch::randn({4, 3});
  net->forward(x).pow(2).sum().backward();
  show("gradient", net->first->scale.grad());
  net->zero_grad(false);
  show("zeroed", net->first->scale.grad());
  net->zero_grad();
  show("dropped", net->first->scale.grad());
  net->eval();
  show("modes", printed(net->is_training()) + printed(net->first->norm->is_training()));
  net->to(kDouble);
  show("dtypes", printed(net->first->linear->weight.scalar_type()) +
                     printed(net->first->norm->num_batches_tracked.scalar_type()));
  net->forward(x.to(kDouble)).sum().backward();
  show("gradient in float64", net->last->weight.grad());
  net->to(kCPU, kFloat);
  net->to(Device("cpu"));
  show("back in float32", net->forward(x));

  net->last = net->replace_module("last", nn::Linear(3, 2));
  net->unregister_module("first");
  show_weights("replaced", *net);
  show_throws("name twice", [&] { net->register_module("last", nn::ReLU()); });
  show_throws("dotted name", [&] { net->register_parameter("a.b", torch::ones({1})); });
  show_throws("empty name", [&] { net->register_buffer("", torch::ones({1})); });
  show_throws("absent child", [&] { net->unregister_module("first"); });
  show_throws("on the stack", [] { Net().modules(); });
  show_throws("empty holder", [] { nn::Linear(nullptr)->reset_parameters(); });
  show("subclass", MaskedConv().forward(x.view({1, 1, 4, 3})));
}

void clones() {
  Block block(3);
  block(torch::randn({4, 3}));
  Block copy(std::dynamic_pointer_cast<BlockImpl>(block->clone()));
  show("draw after a clone", torch::rand({}));
  nn::init::zeros_(block->linear->weight);
  block->norm->reset_running_stats();
  show_weights("clone", *copy);
  show("clone's member", copy->linear->weight.is_same(copy->named_parameters()["linear.weight"]));
  show("clone's statistics", copy->norm->running_mean);
  show("clone's result", copy(torch::randn({4, 3})));
  show_throws("not cloneable", [] { Net().clone(); });
  show_throws("not registered in reset", [] { Unregistered().clone(); });
  const auto lstm = std::dynamic_pointer_cast<nn::LSTMImpl>(nn::LSTM(2, 3)->clone(Device(kCPU)));
  lstm->to(kDouble);
  show("clone of an LSTM", std::get<0>(lstm->forward(torch::ones({2, 1, 2}, kDouble))));
}

void sequences_of_modules() {
  nn::Sequential chain(nn::Linear(3, 4), nn::ReLUImpl(), std::make_shared<nn::TanhImpl>(),
                       nn::Functional([](const Tensor& x) { return x + 1; }));
  chain->push_back("block", Block(4));
  chain->push_back(Nested(nn::Softmax(1), nn::Functional(torch::leaky_relu, 0.2)));
  chain->extend(*nn::Sequential(nn::Functional(torch::sigmoid), nn::Flatten()));
  const Tensor x = torch::randn({5, 3});
  show("sequential", printed(chain));
  show("sequential", chain->forward(x));
  show("sequential's first", chain->at<nn::LinearImpl>(0).bias + chain[0]->parameters()[1]);
  Tensor stepped = x;
  for (nn::AnyModule& module : *chain) stepped = module.forward(stepped);
  show("sequential by steps", stepped);
  show_throws("sequential's class", [&] { chain->ptr<nn::TanhImpl>(0); });
  show_throws("sequential's range", [&] { chain[9]; });
  show_throws("sequential's result", [&] { chain->forward<int>(x); });
  show_throws("empty sequential", [&] { nn::Sequential()->forward(x); });

  nn::Sequential named({{"in", nn::Linear(3, 2)}, {"out", nn::GRU(2, 2)}});
  show("named", printed(named));
  show("named", std::get<1>(named->forward<std::tuple<Tensor, Tensor>>(x.unsqueeze(1))));
  show_weights("named clone", *named->clone());

  nn::AnyModule any(std::make_shared<Counter>());
  show("any", printed(any.forward<int>(std::string("four"))) + printed(any.get<Counter>()) +
                  any.ptr()->name() + printed(any.type_info() == typeid(Counter)));
  show_throws("any's argument", [&] { any.forward<int>(4); });
  show_throws("any's arity", [&] { any.forward<int>(); });
  show_throws("empty any", [&] { nn::AnyModule().forward(x); });
  any = Block(3).ptr();
  show("any's given argument", any.clone().forward(x, 3.0) - any.get<Block>()->forward(x));

  nn::ModuleList list(nn::Linear(3, 2), nn::Dropout(0.1));
  list->push_back(named);
  list->insert(2, nn::Tanh());
  list->extend(std::vector<nn::Sigmoid>(1));
  show("list", printed(list->size()) + list[2]->name() + printed(!list->ptr<nn::TanhImpl>(0)));
  show("list", printed(*list->clone()));
  show("list's first", list[0]->as<nn::Linear>()->forward(x));
  show_throws("list's class", [&] { list->at<nn::TanhImpl>(0); });
}

void dictionaries_of_modules() {
  const std::vector<std::pair<std::string, std::shared_ptr<nn::Module>>> pairs = {
      {"linear", nn::Linear(2, 2).ptr()}, {"relu", nn::ReLU().ptr()}};
  nn::ModuleDict modules(pairs);
  modules->update(OrderedDict<std::string, std::shared_ptr<nn::Module>>{
      {"relu", nn::ELU().ptr()}, {"tanh", nn::Tanh().ptr()}});
  show("module dict", printed(modules) + modules["relu"]->name());
  show("module dict", modules->at<nn::LinearImpl>("linear").weight);
  const std::string popped = modules->pop("linear")->name();
  show("module dict", popped + keys_of(*modules) + keys_of(modules->named_children()));
  show("module dict", printed(*modules->clone()));

  nn::ParameterList list(torch::ones({2, 3}).set_requires_grad(true), torch::zeros({1}, kDouble));
  list->append(torch::ones({4}));
  list->extend(*nn::ParameterList(torch::ones({})));
  show("parameter list",
       printed(list) + printed(list[0].requires_grad()) + printed(list->at(2).requires_grad()));
  nn::ParameterDict dict;
  dict->insert("a", torch::ones({2}).set_requires_grad(true));
  dict->insert("b", torch::ones({3}));
  dict->update(OrderedDict<std::string, Tensor>{{"b", torch::zeros({1, 2})}});
  show("parameter dict", printed(dict));
  show("parameter dict", dict->pop("a"));
  show("parameter dict", keys_of(*dict) + printed(dict->contains("a")));
}

void initial_values() {
  const auto weight = [](IntArrayRef sizes) { return torch::empty(sizes).set_requires_grad(true); };
  show("constant", nn::init::constant_(weight({2}), 3) + nn::init::ones_(weight({2})));
  show("eye", nn::init::eye_(weight({2, 3})));
  show("dirac", nn::init::dirac_(weight({3, 2, 3, 2})));
  show("uniform", nn::init::uniform_(weight({5}), -2, 1));
  show("normal", nn::init::normal_(weight({20}), 1, 0.02));
  show("xavier uniform", nn::init::xavier_uniform_(weight({3, 2, 4}), 2));
  show("xavier normal", nn::init::xavier_normal_(weight({3, 7})));
  show("kaiming uniform", nn::init::kaiming_uniform_(weight({3, 2, 4}), 0.3));
  show("kaiming normal", nn::init::kaiming_normal_(weight({5, 2, 2}), 0, kFanOut, kReLU));
  show("orthogonal tall", nn::init::orthogonal_(weight({9, 2, 2}), 2));
  show("orthogonal wide", nn::init::orthogonal_(weight({3, 7})));
  show("orthogonal square", nn::init::orthogonal_(weight({13, 13})));
  show("sparse", nn::init::sparse_(weight({5, 4}), 0.5, 1));
  show("gains", nn::init::calculate_gain(kTanh) + nn::init::calculate_gain(kLeakyReLU, 0.2) +
                    nn::init::calculate_gain(kSigmoid));
  show_throws("fan of a vector", [&] { nn::init::xavier_normal_(weight({3})); });
}

void utilities() {
  nn::Linear linear(3, 2);
  show("norm of no gradients", nn::utils::clip_grad_norm_(linear->parameters(), 1));
  linear(torch::randn({4, 3})).pow(2).sum().backward();
  show("norm within bounds", nn::utils::clip_grad_norm_(linear->parameters(), 100));
  show("norm", nn::utils::clip_grad_norm_(linear->parameters(), 2));
  show("largest", nn::utils::clip_grad_norm_({linear->weight, linear->bias}, 0.5, INFINITY));
  show("sum", nn::utils::clip_grad_norm_(linear->weight, 1, 1));
  nn::utils::clip_grad_value_(linear->parameters(), 0.1);
  show("clipped", linear->weight.grad());
  linear->bias.grad().fill_(NAN);
  show_throws("nonfinite", [&] { nn::utils::clip_grad_norm_(linear->bias, 1, 2, true); });
  nn::utils::vector_to_parameters(torch::arange(8, kFloat), linear->parameters());
  show("from a vector", linear(torch::ones({3})));

  namespace rnn = nn::utils::rnn;
  const std::vector<Tensor> sequences = {torch::randn({2, 2}), torch::randn({4, 2}),
                                         torch::randn({1, 2})};
  show("padded", rnn::pad_sequence(sequences, true, -1, "left"));
  const rnn::PackedSequence packed = rnn::pack_sequence(sequences, false).to(kDouble);
  show("packed", packed.data());
  show("packed order",
       cat({packed.batch_sizes(), packed.sorted_indices(), packed.unsorted_indices()}));
  const auto [padded, lengths] = rnn::pad_packed_sequence(packed, true, 9, 5);
  show("unpacked", padded);
  show("unpacked lengths", lengths);
  show_throws("unsorted", [&] { rnn::pack_sequence(sequences); });
  show_throws("too short", [&] { rnn::pad_packed_sequence(packed, true, 0, 3); });
}

void functions() {
  const Tensor x = torch::randn({2, 3, 4, 5});
  const Tensor row = torch::randn({3});
  const Tensor kernel = torch::randn({3, 3, 2, 2});
  const Tensor matrix = torch::randn({4, 5});
  show("conv2d", F::conv2d(x, kernel, F::Conv2dFuncOptions().bias(row).padding({1, 0}).stride(2)));
  show("conv_transpose2d",
       F::conv_transpose2d(x, kernel, F::ConvTranspose2dFuncOptions().stride(2)));
  show("linear", F::linear(x, matrix));
  show("bilinear", F::bilinear(matrix.narrow(1, 0, 2), matrix.narrow(1, 2, 2), kernel[0], row));
  show("max_pool2d", F::max_pool2d(x, F::MaxPool2dFuncOptions(2)));
  show("avg_pool2d", F::avg_pool2d(x, F::AvgPool2dFuncOptions(2).stride(1)));
  show("lp_pool2d", F::lp_pool2d(x, F::LPPool2dFuncOptions(2, 2)));
  show("fractional",
       F::fractional_max_pool2d(x[0], F::FractionalMaxPool2dFuncOptions(2).output_size(2)));
  show("softmax", F::softmax(x, F::SoftmaxFuncOptions(1).dtype(kDouble)));
  show("log_softmax", F::log_softmax(x, 1));
  show("gumbel", F::gumbel_softmax(matrix));
  show("hard gumbel",
       F::gumbel_softmax(matrix, F::GumbelSoftmaxFuncOptions().tau(2).hard(true).dim(0)));
  show("prelu", F::prelu(x, row));
  show("rrelu", F::rrelu(matrix));
  show("dropout", F::dropout(matrix, F::DropoutFuncOptions().p(0.3)));
  show("alpha dropout", F::alpha_dropout(matrix));
  show("feature dropout",
       F::feature_alpha_dropout(x, F::FeatureAlphaDropoutFuncOptions().training(true)));
  show("batch_norm", F::batch_norm(x, row, row.abs(), F::BatchNormFuncOptions().weight(row)));
  show("instance_norm", F::instance_norm(x, F::InstanceNormFuncOptions().bias(row)));
  show("layer_norm", F::layer_norm(x, F::LayerNormFuncOptions({4, 5}).weight(matrix)));
  show("group_norm", F::group_norm(x, F::GroupNormFuncOptions(3).weight(row).bias(row)));
  show("normalize", F::normalize(x));
  Tensor out = torch::empty({4, 5});
  F::normalize(matrix, F::NormalizeFuncOptions().p(1).dim(0).out(out));
  show("normalize into", out);
  show("pdist", F::pdist(matrix));
  show("smooth_l1", F::smooth_l1_loss(matrix, matrix[0], F::SmoothL1LossFuncOptions(), 0.3));
  const Tensor words = torch::tensor({3, 0, 1});
  show("one_hot", F::one_hot(words));
  show("embedding", F::embedding(words, matrix, F::EmbeddingFuncOptions().padding_idx(-1)));
  show(
      "embedding_bag",
      F::embedding_bag(words, matrix, F::EmbeddingBagFuncOptions().offsets(torch::tensor({0, 1}))));
  show("constant pad", F::pad(x, F::PadFuncOptions({1, 0, 2, 1}).value(7)));
  show("circular pad", F::pad(x, F::PadFuncOptions({1, 0, 2, 1}).mode(kCircular)));

  const auto scaled = F::InterpolateFuncOptions().scale_factor(std::vector<double>{1.6, 0.7});
  using Resize = F::InterpolateFuncOptions;
  const Resize smooth = Resize(scaled).align_corners(false);
  show("nearest exact", F::interpolate(x, Resize(scaled).mode(kNearestExact)));
  show("area", F::interpolate(x, Resize(scaled).mode(kArea)));
  show("bilinear", F::interpolate(x, Resize(smooth).mode(kBilinear)));
  show("recomputed",
       F::interpolate(x, Resize(smooth).mode(kBilinear).recompute_scale_factor(true)));
  show("antialiased", F::interpolate(x, Resize(smooth).mode(kBicubic).antialias(true)));
  const Tensor grid = F::affine_grid(torch::randn({2, 2, 3}), {2, 3, 3, 2});
  show("grid_sample", F::grid_sample(x, grid, F::GridSampleFuncOptions().align_corners(false)));
  show(
      "reflected samples",
      F::grid_sample(
          x, grid,
          F::GridSampleFuncOptions().mode(kNearest).padding_mode(kReflection).align_corners(true)));

  const Tensor query = torch::randn({3, 1, 4});
  const Tensor projections = torch::randn({16, 4});
  const Tensor fixed = torch::randn({2, 5, 2});
  const auto options =
      F::MultiheadAttentionForwardFuncOptions(4, 2, projections.narrow(0, 0, 12), {}, {}, {}, false,
                                              0, projections.narrow(0, 12, 4), {})
          .static_k(fixed)
          .static_v(fixed + 1);
  show("static attention",
       std::get<0>(F::multi_head_attention_forward(query, query, query, options)));
}

void refusals() {
  const Tensor image = torch::ones({1, 2, 4, 4});
  show_throws("groups", [] { nn::Conv2d(nn::Conv2dOptions(3, 4, 1).groups(2)); });
  show_throws("strided same",
              [] { nn::Conv1d(nn::Conv1dOptions(1, 1, 3).stride(2).padding(kSame)); });
  show_throws("probability", [] { nn::Dropout(1.5); });
  show_throws("hardtanh", [] { nn::Hardtanh(nn::HardtanhOptions().min_val(2)); });
  show_throws("padding_idx", [] { nn::Embedding(nn::EmbeddingOptions(3, 2).padding_idx(3)); });
  show_throws("heads", [] { nn::MultiheadAttention(5, 2); });
  show_throws("projection", [] { nn::LSTM(nn::LSTMOptions(2, 2).proj_size(2)); });
  show_throws("fraction", [] { nn::FractionalMaxPool2d(2); });
  show_throws("cutoffs", [] { nn::AdaptiveLogSoftmaxWithLoss(4, 5, std::vector<int64_t>{3, 2}); });
  show_throws("batch norm's rank", [&] { nn::BatchNorm1d(2)(image); });
  show_throws("batch of one", [] { nn::BatchNorm1d(2)(torch::ones({1, 2})); });
  show_throws("features", [&] { nn::GRU(3, 2)(image[0]); });
  show_throws("state", [&] { nn::GRU(4, 2)(image[0], image[0]); });
  show_throws("no size", [&] { F::interpolate(image); });
  show_throws("mode's rank", [&] {
    F::interpolate(image,
                   F::InterpolateFuncOptions().size(std::vector<int64_t>{2, 2}).mode(kLinear));
  });
  show_throws("target's shape", [&] { F::binary_cross_entropy_with_logits(image, image[0]); });
  show_throws("bag without offsets", [] { nn::EmbeddingBag(3, 2)(torch::tensor({1})); });
  show_throws("adaptive rank", [] { nn::AdaptiveAvgPool2d(1)(torch::ones({3})); });
}

}  // namespace

int main() {
  for (const auto part :
       {dictionaries_and_arrays, trees, clones, sequences_of_modules, dictionaries_of_modules,
        initial_values, utilities, functions, refusals}) {
    manual_seed(0);
    part();
  }
}
