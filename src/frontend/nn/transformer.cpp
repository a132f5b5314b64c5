// The transformer, its encoder and decoder, and their layers.
#include "taper/nn/transformer.h"

#include <limits>

#include "frontend/nn/layers.h"
#include "taper/nn/init.h"

namespace taper::nn {
namespace {

using Parts = detail::TransformerLayerParts;

MultiheadAttention add_attention(Module& owner, const char* name, const Parts& parts) {
  const auto& options = parts.options;
  return owner.register_module(
      name, MultiheadAttention(MultiheadAttentionOptions(options.d_model(), options.nhead())
                                   .dropout(options.dropout())));
}

LayerNorm add_norm(Module& owner, const char* name, const Parts& parts) {
  return owner.register_module(name, LayerNorm(std::vector{parts.options.d_model()}));
}

Dropout add_dropout(Module& owner, const char* name, const Parts& parts) {
  return owner.register_module(name, Dropout(parts.options.dropout()));
}

// Adds the feed-forward block, and the two norms that every layer has.
void add_feed_forward(Module& owner, Parts& parts) {
  const int64_t features = parts.options.d_model();
  const int64_t hidden = parts.options.dim_feedforward();
  parts.linear1 = owner.register_module("linear1", Linear(features, hidden));
  parts.dropout = add_dropout(owner, "dropout", parts);
  parts.linear2 = owner.register_module("linear2", Linear(hidden, features));
  parts.norm1 = add_norm(owner, "norm1", parts);
  parts.norm2 = add_norm(owner, "norm2", parts);
}

void reset_feed_forward(Parts& parts) {
  parts.linear1->reset_parameters();
  parts.linear2->reset_parameters();
  parts.norm1->reset_parameters();
  parts.norm2->reset_parameters();
}

Tensor activate(const activation_t& activation, const Tensor& input) {
  if (std::holds_alternative<enumtype::kReLU>(activation)) return relu(input);
  if (std::holds_alternative<enumtype::kGELU>(activation)) return gelu(input);
  return std::get<std::function<Tensor(const Tensor&)>>(activation)(input);
}

Tensor feed_forward(Parts& parts, const Tensor& input) {
  return parts.linear2(parts.dropout(activate(parts.options.activation(), parts.linear1(input))));
}

Tensor attend(MultiheadAttention& attention, const Tensor& query, const Tensor& memory,
              const Tensor& mask, const Tensor& padding_mask) {
  return std::get<0>(attention(query, memory, memory, padding_mask, /*need_weights=*/false, mask));
}

template <class Stack>
void add_final_norm(Stack& stack) {
  stack.norm = stack.options.norm().clone();
  if (!stack.norm.is_empty()) stack.register_module("norm", stack.norm.ptr());
}

template <class Stack>
void add_layers(Stack& stack, const Module& layer) {
  stack.layers = stack.register_module("layers", ModuleList());
  for (int64_t index = 0; index < stack.options.num_layers(); ++index)
    stack.layers->push_back(layer.clone());
  add_final_norm(stack);
}

// The norm may be of any class, so it is cloned anew.
template <class Layer, class Stack>
void reset_layers(Stack& stack) {
  for (const auto& layer : *stack.layers) detail::module_cast<Layer>(*layer).reset_parameters();
  if (!stack.norm.is_empty()) stack.unregister_module("norm");
  add_final_norm(stack);
}

template <class Layer, class Stack, class... Others>
Tensor run_layers(Stack& stack, Tensor value, const Others&... others) {
  for (const auto& layer : *stack.layers)
    value = detail::module_cast<Layer>(*layer).forward(value, others...);
  return stack.norm.is_empty() ? value : stack.norm.forward(value);
}

template <class Stack, class StackOptions>
AnyModule make_half(const TransformerOptions& options, const AnyModule& custom, int64_t layers) {
  if (!custom.is_empty()) return custom.clone();
  const auto layer = TransformerEncoderLayerOptions(options.d_model(), options.nhead())
                         .dim_feedforward(options.dim_feedforward())
                         .dropout(options.dropout())
                         .activation(options.activation());
  return AnyModule(Stack(
      StackOptions(layer, layers).norm(AnyModule(LayerNorm(std::vector{options.d_model()})))));
}

}  // namespace

#define DEFINE_CONSTRUCTORS(Name, layer)                                                    \
  Name##LayerImpl::Name##LayerImpl(int64_t d_model, int64_t nhead)                          \
      : Name##LayerImpl(Name##LayerOptions(d_model, nhead)) {}                              \
  Name##LayerImpl::Name##LayerImpl(Name##LayerOptions given) : Parts{std::move(given)} {    \
    Name##LayerImpl::reset();                                                               \
  }                                                                                         \
  Name##Options::Name##Options(Name##Layer layer, int64_t num_layers)                       \
      : layer##_(std::move(layer)), num_layers_(num_layers) {}                              \
  Name##Options::Name##Options(const Name##LayerOptions& layer_options, int64_t num_layers) \
      : layer##_(layer_options), num_layers_(num_layers) {}                                 \
  Name##Impl::Name##Impl(Name##Layer layer, int64_t num_layers)                             \
      : Name##Impl(Name##Options(std::move(layer), num_layers)) {}                          \
  Name##Impl::Name##Impl(Name##Options given) : options(std::move(given)) { Name##Impl::reset(); }
DEFINE_CONSTRUCTORS(TransformerEncoder, encoder_layer)
DEFINE_CONSTRUCTORS(TransformerDecoder, decoder_layer)

Tensor TransformerEncoderLayerImpl::forward(const Tensor& src, const Tensor& src_mask,
                                            const Tensor& src_key_padding_mask) {
  const Tensor attended =
      norm1(src + dropout1(attend(self_attn, src, src, src_mask, src_key_padding_mask)));
  return norm2(attended + dropout2(feed_forward(*this, attended)));
}

Module::ForwardDefaults TransformerEncoderLayerImpl::forward_defaults() const {
  return optional_tensors(1, 2);
}

void TransformerEncoderLayerImpl::reset() {
  self_attn = add_attention(*this, "self_attn", *this);
  add_feed_forward(*this, *this);
  dropout1 = add_dropout(*this, "dropout1", *this);
  dropout2 = add_dropout(*this, "dropout2", *this);
}

void TransformerEncoderLayerImpl::reset_parameters() {
  self_attn->_reset_parameters();
  reset_feed_forward(*this);
}

Tensor TransformerDecoderLayerImpl::forward(const Tensor& tgt, const Tensor& memory,
                                            const Tensor& tgt_mask, const Tensor& memory_mask,
                                            const Tensor& tgt_key_padding_mask,
                                            const Tensor& memory_key_padding_mask) {
  const Tensor own =
      norm1(tgt + dropout1(attend(self_attn, tgt, tgt, tgt_mask, tgt_key_padding_mask)));
  const Tensor attended = norm2(
      own + dropout2(attend(multihead_attn, own, memory, memory_mask, memory_key_padding_mask)));
  return norm3(attended + dropout3(feed_forward(*this, attended)));
}

Module::ForwardDefaults TransformerDecoderLayerImpl::forward_defaults() const {
  return optional_tensors(2, 4);
}

void TransformerDecoderLayerImpl::reset() {
  self_attn = add_attention(*this, "self_attn", *this);
  multihead_attn = add_attention(*this, "multihead_attn", *this);
  add_feed_forward(*this, *this);
  norm3 = add_norm(*this, "norm3", *this);
  dropout1 = add_dropout(*this, "dropout1", *this);
  dropout2 = add_dropout(*this, "dropout2", *this);
  dropout3 = add_dropout(*this, "dropout3", *this);
}

void TransformerDecoderLayerImpl::reset_parameters() {
  self_attn->_reset_parameters();
  multihead_attn->_reset_parameters();
  reset_feed_forward(*this);
  norm3->reset_parameters();
}

Tensor TransformerEncoderImpl::forward(const Tensor& src, const Tensor& src_mask,
                                       const Tensor& src_key_padding_mask) {
  return run_layers<TransformerEncoderLayerImpl>(*this, src, src_mask, src_key_padding_mask);
}

Module::ForwardDefaults TransformerEncoderImpl::forward_defaults() const {
  return optional_tensors(1, 2);
}

void TransformerEncoderImpl::reset() { add_layers(*this, *options.encoder_layer()); }

void TransformerEncoderImpl::reset_parameters() {
  reset_layers<TransformerEncoderLayerImpl>(*this);
}

Tensor TransformerDecoderImpl::forward(const Tensor& tgt, const Tensor& memory,
                                       const Tensor& tgt_mask, const Tensor& memory_mask,
                                       const Tensor& tgt_key_padding_mask,
                                       const Tensor& memory_key_padding_mask) {
  return run_layers<TransformerDecoderLayerImpl>(*this, tgt, memory, tgt_mask, memory_mask,
                                                 tgt_key_padding_mask, memory_key_padding_mask);
}

Module::ForwardDefaults TransformerDecoderImpl::forward_defaults() const {
  return optional_tensors(2, 4);
}

void TransformerDecoderImpl::reset() { add_layers(*this, *options.decoder_layer()); }

void TransformerDecoderImpl::reset_parameters() {
  reset_layers<TransformerDecoderLayerImpl>(*this);
}

TransformerImpl::TransformerImpl(TransformerOptions given) : options(std::move(given)) {
  TransformerImpl::reset();
}

Tensor TransformerImpl::forward(const Tensor& src, const Tensor& tgt, const Tensor& src_mask,
                                const Tensor& tgt_mask, const Tensor& memory_mask,
                                const Tensor& src_key_padding_mask,
                                const Tensor& tgt_key_padding_mask,
                                const Tensor& memory_key_padding_mask) {
  TAPER_CHECK(src.dim() == 3 && tgt.dim() == 3 && src.size(1) == tgt.size(1) &&
                  src.size(2) == options.d_model() && tgt.size(2) == options.d_model(),
              "expected a source and a target [length, batch, ", options.d_model(),
              "] with one batch size, got ", src, " and ", tgt);
  return decoder.forward(tgt, encoder.forward(src, src_mask, src_key_padding_mask), tgt_mask,
                         memory_mask, tgt_key_padding_mask, memory_key_padding_mask);
}

Module::ForwardDefaults TransformerImpl::forward_defaults() const { return optional_tensors(2, 6); }

void TransformerImpl::reset() {
  encoder = make_half<TransformerEncoder, TransformerEncoderOptions>(
      options, options.custom_encoder(), options.num_encoder_layers());
  register_module("encoder", encoder.ptr());
  decoder = make_half<TransformerDecoder, TransformerDecoderOptions>(
      options, options.custom_decoder(), options.num_decoder_layers());
  register_module("decoder", decoder.ptr());
  reset_parameters();
}

void TransformerImpl::reset_parameters() {
  for (const Tensor& parameter : parameters()) {
    if (parameter.dim() > 1) init::xavier_uniform_(parameter);
  }
}

Tensor TransformerImpl::generate_square_subsequent_mask(int64_t size) {
  return full({size, size}, -std::numeric_limits<double>::infinity()).triu(1);
}

}  // namespace taper::nn
