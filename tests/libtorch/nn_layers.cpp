// Every built-in module: its printed form, initial weights, results and gradients.
#include <functional>
#include <sstream>
#include <vector>

#include "show.h"

using namespace torch::nn;
using torch::Tensor;
using Tensors = std::vector<Tensor>;

namespace {

// Values from -2 to 2 that draw nothing, since compilers evaluate arguments in different orders.
Tensor wave(torch::IntArrayRef sizes, double phase = 0) {
  int64_t count = 1;
  for (const int64_t size : sizes) count *= size;
  const Tensor steps = torch::arange(count, torch::kDouble);
  return ((steps * steps * 0.37 + steps + 0.3 + phase).sin() * 2).to(torch::kFloat).view(sizes);
}

// The same, with a gradient.
Tensor input(torch::IntArrayRef sizes, double phase = 0) {
  return wave(sizes, phase).set_requires_grad(true);
}

Tensor longs(const std::vector<int64_t>& values) { return torch::tensor(values); }

void show_joined(const std::string& label, const Tensors& tensors) {
  Tensors parts;
  for (const Tensor& tensor : tensors) {
    if (tensor.defined()) parts.push_back(tensor.detach().reshape(-1).to(torch::kDouble));
  }
  if (parts.size() == 1 && tensors[0].defined()) parts[0] = tensors[0];
  if (!parts.empty()) show(label, parts.size() == 1 ? parts[0] : torch::cat(parts));
}

void show_state(const std::string& label, const torch::OrderedDict<std::string, Tensor>& state) {
  std::ostringstream names;
  for (const auto& item : state) names << item.key() << item->sizes() << ' ';
  if (!state.is_empty()) show(label, names.str());
  show_joined(label, state.values());
}

Tensors take_gradients(const Tensors& leaves) {
  Tensors gradients;
  for (const Tensor& leaf : leaves) {
    gradients.push_back(leaf.grad());
    leaf.mutable_grad() = Tensor();
  }
  return gradients;
}

void show_run(const std::string& label, const Module& module, const Tensors& inputs,
              const Tensors& outputs) {
  show_joined(label + " output", outputs);
  Tensor loss = torch::zeros({});
  for (const Tensor& output : outputs) {
    if (output.defined() && output.requires_grad())
      loss = loss + (output * wave(output.sizes(), 1)).sum();
  }
  if (loss.requires_grad()) loss.backward();
  show_joined(label + " input gradients", take_gradients(inputs));
  show_joined(label + " weight gradients", take_gradients(module.parameters()));
  show_joined(label + " buffers", module.buffers());
}

// The run in evaluation mode is shown only if its output differs from that in training.
void check(Module& module, const Tensors& inputs, const std::function<Tensors()>& run) {
  const std::string label = module.name();
  std::ostringstream printed;
  printed << module;
  show(label, printed.str());
  show_state(label + " parameters", module.named_parameters());
  show_state(label + " buffers", module.named_buffers());
  show(label + " next draw", torch::rand({}));
  try {
    const Tensors trained = run();
    show_run(label + " train", module, inputs, trained);
    module.eval();
    const Tensors evaluated = run();
    if (!torch::allclose(evaluated[0], trained[0], 1e-4, 1e-5))
      show_run(label + " eval", module, inputs, evaluated);
  } catch (const c10::Error& error) {
    show(label + " error", error.what_without_backtrace());
  }
  torch::manual_seed(0);
}

void check(AnyModule module, const Tensors& x) {
  check(*module.ptr(), x, [&]() -> Tensors {
    // A module may work in place, which a leaf does not allow.
    const Tensor first = x[0].clone();
    if (x.size() == 1) return {module.forward(first)};
    if (x.size() == 2) return {module.forward(first, x[1])};
    if (x.size() == 3) return {module.forward(first, x[1], x[2])};
    return {module.forward(first, x[1], x[2], x[3])};
  });
}

template <class Holder>
void check(const Holder& module, const Tensors& inputs) {
  check(AnyModule(module), inputs);
}

Tensors both(const std::tuple<Tensor, Tensor>& pair) {
  return {std::get<0>(pair), std::get<1>(pair)};
}

Tensors both(const std::tuple<Tensor, std::tuple<Tensor, Tensor>>& result) {
  return {std::get<0>(result), std::get<0>(std::get<1>(result)), std::get<1>(std::get<1>(result))};
}

template <class State>
Tensors both(const std::tuple<utils::rnn::PackedSequence, State>& result) {
  const Tensor padded = std::get<0>(utils::rnn::pad_packed_sequence(std::get<0>(result)));
  return both(std::make_tuple(padded, std::get<1>(result)));
}

void linear_layers() {
  check(Linear(5, 3), {input({4, 5})});
  check(Linear(LinearOptions(5, 3).bias(false)), {input({2, 4, 5})});
  check(Bilinear(3, 4, 2), {input({5, 3}), input({5, 4}, 1)});
  check(Identity(), {input({2, 3})});
  check(Flatten(), {input({2, 3, 4})});
  check(Flatten(FlattenOptions().start_dim(0).end_dim(1)), {input({2, 3, 4})});
  check(Unflatten(UnflattenOptions(1, {2, 3})), {input({2, 6})});
}

void activations() {
  const Tensors x = {input({2, 4, 3})};
  check(ReLU(), x);
  check(ReLU(true), x);
  check(ReLU6(), {(wave({2, 4, 3}) * 5).set_requires_grad(true)});
  check(SELU(SELUOptions(true)), x);
  check(ELU(), x);
  check(ELU(ELUOptions().alpha(0.5).inplace(true)), x);
  check(CELU(CELUOptions().alpha(2)), x);
  check(LeakyReLU(), x);
  check(LeakyReLU(LeakyReLUOptions().negative_slope(0.2).inplace(true)), x);
  check(RReLU(), x);
  check(PReLU(), x);
  check(PReLU(PReLUOptions().num_parameters(4).init(0.1)), x);
  check(Hardtanh(HardtanhOptions().min_val(-0.5).inplace(true)), x);
  check(Threshold(0.3, -2), x);
  check(Hardshrink(), x);
  check(Softshrink(0.2), x);
  check(Softplus(SoftplusOptions().beta(2).threshold(3)), x);
  check(GELU(), x);
  check(GELU(GELUOptions().approximate("tanh")), x);
  check(GLU(1), x);
  check(Softmax(1), x);
  check(Softmin(-1), x);
  check(LogSoftmax(LogSoftmaxOptions(0)), x);
  check(Softmax2d(), x);
  check(SiLU(), x);
  check(Mish(), x);
  check(Sigmoid(), x);
  check(LogSigmoid(), x);
  check(Softsign(), x);
  check(Tanh(), x);
  check(Tanhshrink(), x);
}

void dropouts() {
  const Tensors x = {input({3, 4, 2, 2})};
  check(Dropout(), x);
  check(Dropout(DropoutOptions(0.2).inplace(true)), x);
  check(Dropout2d(0.4), x);
  check(Dropout2d(DropoutOptions(0.4).inplace(true)), {input({6, 2, 2})});
  check(Dropout3d(), x);
  check(AlphaDropout(0.3), x);
  check(FeatureAlphaDropout(), x);
}

void convolutions() {
  const Tensors line = {input({2, 4, 7})};
  const Tensors image = {input({2, 4, 6, 5})};
  const Tensors volume = {input({2, 4, 4, 3, 5})};
  check(Conv1d(4, 3, 2), line);
  check(Conv1d(Conv1dOptions(4, 2, 4).padding(torch::kSame).padding_mode(torch::kCircular)), line);
  check(Conv2d(4, 3, 3), {input({4, 6, 5})});
  check(Conv2d(Conv2dOptions(4, 6, {3, 2}).stride({2, 1}).padding({1, 2}).groups(2).bias(false)),
        image);
  check(Conv2d(Conv2dOptions(4, 2, 3).padding(torch::kSame).dilation(2)), image);
  check(Conv2d(Conv2dOptions(4, 2, 3).padding({2, 1}).padding_mode(torch::kReflect)), image);
  check(Conv3d(Conv3dOptions(4, 2, 2).padding(torch::kValid)), volume);
  check(Conv3d(Conv3dOptions(4, 2, 3).padding(1).padding_mode(torch::kReplicate)), volume);
  check(ConvTranspose1d(4, 3, 2), line);
  check(ConvTranspose2d(
            ConvTranspose2dOptions(4, 6, 3).stride(2).padding(1).output_padding({1, 0}).groups(2)),
        image);
  check(ConvTranspose3d(ConvTranspose3dOptions(4, 2, 2).dilation(2).bias(false)), volume);
  ConvTranspose2d sized(ConvTranspose2dOptions(4, 2, 3).stride(2));
  const std::vector<int64_t> size = {14, 11};
  check(*sized, image, [&] { return Tensors{sized(image[0], torch::IntArrayRef(size))}; });
}

template <class Unpool, class Pool>
void check_unpooling(Unpool unpool, Pool pool, const Tensor& x) {
  check(*unpool, {x}, [&] {
    const auto [values, indices] = pool->forward_with_indices(x);
    return Tensors{unpool(values, indices), unpool(values, indices, x.sizes().vec()), indices};
  });
}

void pools() {
  const Tensors line = {input({2, 3, 9})};
  const Tensors image = {input({2, 3, 7, 6})};
  const Tensors volume = {input({2, 2, 5, 4, 6})};
  check(AvgPool1d(AvgPool1dOptions(3).stride(2).padding(1).count_include_pad(false)), line);
  check(AvgPool2d(2), image);
  check(AvgPool2d(AvgPool2dOptions({3, 2}).ceil_mode(true).divisor_override(5)), image);
  check(AvgPool3d(AvgPool3dOptions(2).stride(1)), volume);
  check(MaxPool1d(MaxPool1dOptions(2).dilation(2)), line);
  check(MaxPool2d(MaxPool2dOptions(3).stride(2).padding(1).ceil_mode(true)), image);
  check(MaxPool3d(2), volume);
  check(LPPool1d(2, 3), line);
  check(LPPool2d(LPPool2dOptions(4, {2, 3}).stride(2).ceil_mode(true)), image);
  check(LPPool3d(2, 2), volume);
  check(AdaptiveAvgPool1d(4), line);
  check(AdaptiveAvgPool2d(1), image);
  check(AdaptiveAvgPool2d(AdaptiveAvgPool2dOptions({3, std::nullopt})), image);
  check(AdaptiveAvgPool3d(AdaptiveAvgPool3dOptions({2, 3, 4})), volume);
  check(AdaptiveMaxPool1d(4), line);
  check(AdaptiveMaxPool2d(AdaptiveMaxPool2dOptions({std::nullopt, 4})), image);
  AdaptiveMaxPool3d adaptive(3);
  check(*adaptive, volume, [&] { return both(adaptive->forward_with_indices(volume[0])); });
  check(FractionalMaxPool2d(FractionalMaxPool2dOptions(2).output_size(3)), image);
  check(FractionalMaxPool3d(FractionalMaxPool3dOptions(2).output_ratio(0.5)._random_samples(
            wave({2, 2, 3}).sigmoid())),
        volume);
  check_unpooling(MaxUnpool1d(3), MaxPool1d(3), line[0]);
  check_unpooling(MaxUnpool2d(2), MaxPool2d(2), image[0]);
  check_unpooling(MaxUnpool3d(2), MaxPool3d(2), volume[0]);
}

void norms() {
  const Tensors line = {input({3, 4, 5})};
  const Tensors image = {input({2, 4, 3, 3})};
  const Tensors volume = {input({2, 4, 2, 3, 2})};
  check(BatchNorm1d(4), {input({5, 4})});
  check(BatchNorm1d(BatchNorm1dOptions(4).momentum(std::nullopt).affine(false)), line);
  check(BatchNorm2d(BatchNorm2dOptions(4).eps(0.1).momentum(0.3)), image);
  check(BatchNorm3d(BatchNorm3dOptions(4).track_running_stats(false)), volume);
  check(InstanceNorm1d(4), line);
  check(InstanceNorm2d(InstanceNorm2dOptions(4).affine(true).track_running_stats(true)), image);
  check(InstanceNorm3d(4), {input({4, 2, 3, 2})});
  check(LayerNorm(LayerNormOptions({4, 5})), line);
  check(LayerNorm(LayerNormOptions({5}).elementwise_affine(false).eps(0.1)), line);
  check(GroupNorm(2, 4), image);
  check(GroupNorm(GroupNormOptions(1, 4).affine(false)), line);
  check(LocalResponseNorm(LocalResponseNormOptions(2).alpha(0.5)), line);
  check(LocalResponseNorm(LocalResponseNormOptions(3).alpha(0.5).beta(0.6).k(2)), volume);
  // libtorch's gradient is not that of its result.
  check(CrossMapLRN2d(CrossMapLRN2dOptions(3).alpha(0.5)), {wave({2, 7, 2, 2})});
  check(CrossMapLRN2d(CrossMapLRN2dOptions(6).alpha(0.5).k(2)), {wave({2, 7, 2, 2})});
}

void embeddings() {
  const Tensor words = longs({1, 5, 2, 5, 0, 3}).view({2, 3});
  check(Embedding(6, 3), {words});
  check(Embedding(EmbeddingOptions(6, 3).padding_idx(-1).max_norm(1).norm_type(1)), {words});
  check(Embedding(EmbeddingOptions(6, 3).scale_grad_by_freq(true)), {words});
  check(Embedding::from_pretrained(wave({6, 2})), {words});
  check(EmbeddingBag(6, 3), {words});
  check(EmbeddingBag(EmbeddingBagOptions(6, 3).mode(torch::kMax).padding_idx(2).max_norm(1.5)),
        {words.flatten(), longs({0, 1, 4})});
  check(EmbeddingBag(EmbeddingBagOptions(6, 3).mode(torch::kSum).include_last_offset(true)),
        {words.flatten(), longs({0, 2, 6}), input({6})});
  check(EmbeddingBag::from_pretrained(wave({6, 2}),
                                      EmbeddingBagFromPretrainedOptions().freeze(false)),
        {words});
}

void pixels() {
  const Tensors line = {input({2, 2, 5})};
  const Tensors image = {input({2, 4, 4, 6})};
  const Tensors volume = {input({1, 2, 3, 4, 3})};
  check(ZeroPad1d(2), line);
  check(ZeroPad2d(ZeroPad2dOptions({1, 2, 0, -1})), image);
  check(ZeroPad3d(1), volume);
  check(ConstantPad1d(ConstantPad1dOptions({1, 2}, 3.5)), line);
  check(ConstantPad2d(1, -1), image);
  check(ConstantPad3d(1, 2), volume);
  check(ReflectionPad1d(2), line);
  check(ReflectionPad2d(ReflectionPad2dOptions({1, 2, 0, 3})), image);
  check(ReflectionPad3d(1), volume);
  check(ReplicationPad1d(3), line);
  check(ReplicationPad2d(1), image);
  check(ReplicationPad3d(2), volume);

  using Scales = std::vector<double>;
  using Sizes = std::vector<int64_t>;
  const auto smooth = [](auto mode, bool aligns) {
    return UpsampleOptions().mode(mode).align_corners(aligns);
  };
  check(Upsample(UpsampleOptions().scale_factor(Scales{2, 3})), image);
  check(Upsample(UpsampleOptions().size(Sizes{7})), line);
  check(Upsample(smooth(torch::kLinear, false).scale_factor(Scales{2})), line);
  check(Upsample(smooth(torch::kBilinear, true).size(Sizes{5, 9})), image);
  check(Upsample(smooth(torch::kBicubic, false).size(Sizes{3, 8})), image);
  check(Upsample(smooth(torch::kTrilinear, false).scale_factor(Scales{2, 1, 2})), volume);
  check(PixelShuffle(2), image);
  check(PixelUnshuffle(2), image);
  check(Unfold(UnfoldOptions({2, 3}).stride(2).padding({1, 0})), image);
  check(Fold(FoldOptions({4, 5}, 2).dilation({1, 2})), {input({2, 8, 9})});
}

void losses() {
  const Tensor scores = input({4, 3});
  const Tensor other = input({4, 3}, 1);
  const Tensor chances = wave({4, 3}, 2).sigmoid();
  const Tensor signs = wave({4, 3}, 3).sign();
  const Tensor classes = longs({2, 0, 1, 2});
  const Tensor weights = wave({3}).abs();
  check(CosineSimilarity(), {scores, other});
  check(PairwiseDistance(PairwiseDistanceOptions().p(3).keepdim(true)), {scores, other});
  check(L1Loss(), {scores, other});
  check(MSELoss(), {scores, other});
  check(MSELoss(torch::kSum), {scores, other});
  check(SmoothL1Loss(SmoothL1LossOptions(torch::kNone).beta(0.5)), {scores, other});
  check(HuberLoss(HuberLossOptions().delta(0.7)), {scores, other});
  check(KLDivLoss(torch::kBatchMean), {scores, chances});
  check(KLDivLoss(KLDivLossOptions(torch::kSum).log_target(true)), {scores, other});
  check(BCELoss(), {wave({4, 3}).sigmoid().set_requires_grad(true), chances});
  check(BCELoss(BCELossOptions().weight(weights)), {chances * chances, chances});
  check(BCEWithLogitsLoss(), {scores, chances});
  check(BCEWithLogitsLoss(BCEWithLogitsLossOptions().weight(weights).pos_weight(weights + 1)),
        {scores, chances});
  check(NLLLoss(), {scores, classes});
  check(NLLLoss(NLLLossOptions().weight(weights).ignore_index(0)), {scores, classes});
  check(CrossEntropyLoss(), {scores, classes});
  check(CrossEntropyLoss(CrossEntropyLossOptions().weight(weights).label_smoothing(0.1)),
        {scores, classes});
  check(CrossEntropyLoss(CrossEntropyLossOptions().reduction(torch::kNone)), {scores, chances});
  check(PoissonNLLLoss(PoissonNLLLossOptions().full(true)), {scores, chances * 4});
  check(SoftMarginLoss(), {scores, signs});
  check(HingeEmbeddingLoss(HingeEmbeddingLossOptions().margin(0.6)), {scores, signs});
  check(MarginRankingLoss(MarginRankingLossOptions().margin(0.2)), {scores, other, signs});
  check(CosineEmbeddingLoss(), {scores, other, signs.select(1, 0)});
  check(MultiMarginLoss(), {scores, classes});
  check(MultiMarginLoss(MultiMarginLossOptions().p(2).weight(weights).reduction(torch::kSum)),
        {scores, classes});
  check(MultiLabelMarginLoss(),
        {scores, longs({1, -1, 0, 0, 2, -1, 2, 1, 0, -1, 0, 0}).view({4, 3})});
  check(MultiLabelSoftMarginLoss(MultiLabelSoftMarginLossOptions().weight(weights)),
        {scores, chances});
  const Tensors triplet = {scores, other, input({4, 3}, 0.5)};
  check(TripletMarginLoss(TripletMarginLossOptions().swap(true)), triplet);
  check(TripletMarginWithDistanceLoss(), triplet);
  const auto distance = [](const Tensor& a, const Tensor& b) { return (a - b).abs().sum(1); };
  check(TripletMarginWithDistanceLoss(
            TripletMarginWithDistanceLossOptions().distance_function(distance).swap(true)),
        triplet);
  // libtorch's gradient holds only behind a log-softmax.
  CTCLoss ctc;
  const Tensor frames = input({6, 2, 4});
  check(*ctc, {frames}, [&] {
    return Tensors{
        ctc(frames.log_softmax(2), longs({1, 2, 3, 3, 1}), longs({6, 5}), longs({2, 3}))};
  });

  AdaptiveLogSoftmaxWithLoss adaptive(
      AdaptiveLogSoftmaxWithLossOptions(8, 10, {2, 5}).div_value(2).head_bias(true));
  const Tensor features = input({5, 8});
  check(*adaptive, {features}, [&] {
    const ASMoutput result = adaptive(features, longs({0, 9, 3, 1, 5}));
    return Tensors{result.output, torch::tensor(result.loss), adaptive->log_prob(features),
                   adaptive->predict(features * 3)};
  });
}

template <class Layer, class State>
void check_recurrent(Layer layer, const Tensors& states, const State& state) {
  const Tensor x = input({3, 3, 4});
  Tensors inputs = states;
  inputs.push_back(x);
  check(*layer, inputs, [&] { return both(layer(x, state)); });
  layer->train();
  check(*layer, inputs, [&] {
    const auto packed = utils::rnn::pack_padded_sequence(x, longs({2, 3, 1}), false, false);
    return both(layer->forward_with_packed_input(packed, state));
  });
}

void recurrent_layers() {
  const Tensor hidden = input({4, 3, 2}, 1);
  const Tensor cell = input({4, 3, 5}, 2);
  check_recurrent(RNN(4, 5), {}, Tensor());
  check_recurrent(RNN(RNNOptions(4, 2).nonlinearity(torch::kReLU).num_layers(4).bias(false)),
                  {hidden}, hidden);
  check_recurrent(GRU(GRUOptions(4, 5).batch_first(true)), {}, Tensor());
  check_recurrent(GRU(GRUOptions(4, 2).num_layers(2).bidirectional(true)), {hidden}, hidden);
  check_recurrent(LSTM(4, 5), {}, std::nullopt);
  check_recurrent(LSTM(LSTMOptions(4, 5).num_layers(2).dropout(0.3)), {}, std::nullopt);
  check_recurrent(LSTM(LSTMOptions(4, 5).num_layers(2).bidirectional(true).proj_size(2)),
                  {hidden, cell}, std::make_tuple(hidden, cell));

  const Tensors x = {input({3, 4}), input({3, 5}, 1), input({3, 5}, 2)};
  check(RNNCell(4, 5), {x[0]});
  check(RNNCell(RNNCellOptions(4, 5).nonlinearity(torch::kReLU).bias(false)), {x[0], x[1]});
  check(GRUCell(4, 5), {x[0], x[1]});
  check(GRUCell(4, 5), {input({4}), input({5}, 1)});
  LSTMCell step(4, 5);
  check(*step, x, [&] { return both(step(x[0], std::make_tuple(x[1], x[2]))); });
  check(*step, {}, [&] { return both(step(x[0])); });
}

void attention_layers() {
  const Tensors x = {input({3, 2, 8}), input({4, 2, 8}, 1), input({4, 2, 8}, 2)};
  const Tensor padding = longs({0, 0, 0, 1, 0, 1, 0, 0}).view({2, 4}).to(torch::kBool);
  const Tensor mask = wave({3, 4});
  MultiheadAttention plain(8, 2);
  check(*plain, x, [&] { return both(plain(x[0], x[0], x[0])); });
  check(*plain, x, [&] { return both(plain(x[0], x[1], x[1], padding, false, mask > 0)); });
  MultiheadAttention extended(
      MultiheadAttentionOptions(8, 4).add_bias_kv(true).add_zero_attn(true).dropout(0.2));
  check(*extended, x, [&] { return both(extended(x[0], x[1], x[2], padding, true, mask, false)); });
  MultiheadAttention narrow(MultiheadAttentionOptions(8, 2).kdim(3).vdim(3).bias(false));
  check(*narrow, x, [&] { return both(narrow(x[0], x[1].narrow(2, 0, 3), x[2].narrow(2, 1, 3))); });

  const Tensor causal = TransformerImpl::generate_square_subsequent_mask(4);
  const auto encoding = TransformerEncoderLayerOptions(8, 2).dim_feedforward(6);
  const auto decoding = TransformerDecoderLayerOptions(8, 2).dim_feedforward(6).dropout(0);
  check(TransformerEncoderLayer(encoding), {x[1], causal, padding});
  check(TransformerDecoderLayer(TransformerDecoderLayerOptions(decoding).activation(torch::kGELU)),
        {x[1], x[0], causal});
  const auto squash = [](const Tensor& value) { return value.tanh(); };
  TransformerEncoder encoder(
      TransformerEncoderOptions(
          TransformerEncoderLayerOptions(encoding).dropout(0).activation(squash), 2)
          .norm(AnyModule(LayerNorm(LayerNormOptions({8})))));
  check(encoder, {x[0]});
  encoder->reset_parameters();
  show_joined("encoder after a reset", encoder->parameters());
  TransformerDecoder decoder(TransformerDecoderLayer(decoding), 2);
  decoder->reset_parameters();
  check(decoder, {x[0], x[1]});
  Transformer whole(TransformerOptions(8, 2, 2, 1).dim_feedforward(6));
  check(*whole, x, [&] {
    return Tensors{whole(x[1], x[2], Tensor(), causal, Tensor(), padding, padding, padding)};
  });
  check(Transformer(TransformerOptions(8, 2)
                        .custom_encoder(AnyModule(encoder))
                        .custom_decoder(AnyModule(decoder))),
        {x[0], x[1]});
}

}  // namespace

int main() {
  torch::manual_seed(0);
  linear_layers();
  activations();
  dropouts();
  convolutions();
  pools();
  norms();
  embeddings();
  pixels();
  losses();
  recurrent_layers();
  attention_layers();
}
