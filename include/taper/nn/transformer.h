// The transformer, its encoder and decoder, and their layers. Inputs are [length, batch, features].
#pragma once

#include <functional>

#include "taper/nn/attention.h"
#include "taper/nn/containers.h"
#include "taper/nn/dropout.h"
#include "taper/nn/norms.h"

namespace taper::nn {

using activation_t =
    std::variant<enumtype::kReLU, enumtype::kGELU, std::function<Tensor(const Tensor&)>>;

struct TransformerEncoderLayerOptions {
  TransformerEncoderLayerOptions(int64_t d_model, int64_t nhead)
      : d_model_(d_model), nhead_(nhead) {}
  TORCH_ARG(int64_t, d_model);
  TORCH_ARG(int64_t, nhead);
  TORCH_ARG(int64_t, dim_feedforward) = 2048;
  TORCH_ARG(double, dropout) = 0.1;
  TORCH_ARG(activation_t, activation);
};
using TransformerDecoderLayerOptions = TransformerEncoderLayerOptions;

namespace detail {

// What an encoder's layer has. A decoder's has more.
struct TransformerLayerParts {
  TransformerEncoderLayerOptions options;
  MultiheadAttention self_attn = nullptr;
  Linear linear1 = nullptr;
  Dropout dropout = nullptr;
  Linear linear2 = nullptr;
  LayerNorm norm1 = nullptr;
  LayerNorm norm2 = nullptr;
  Dropout dropout1 = nullptr;
  Dropout dropout2 = nullptr;
};

}  // namespace detail

class TAPER_API TransformerEncoderLayerImpl : public Cloneable<TransformerEncoderLayerImpl>,
                                              public detail::TransformerLayerParts {
 public:
  TransformerEncoderLayerImpl(int64_t d_model, int64_t nhead);
  explicit TransformerEncoderLayerImpl(TransformerEncoderLayerOptions given);

  Tensor forward(const Tensor& src, const Tensor& src_mask = {},
                 const Tensor& src_key_padding_mask = {});
  void reset() override;
  void reset_parameters();

 protected:
  ForwardDefaults forward_defaults() const override;
};
TORCH_MODULE(TransformerEncoderLayer);

class TAPER_API TransformerDecoderLayerImpl : public Cloneable<TransformerDecoderLayerImpl>,
                                              public detail::TransformerLayerParts {
 public:
  TransformerDecoderLayerImpl(int64_t d_model, int64_t nhead);
  explicit TransformerDecoderLayerImpl(TransformerDecoderLayerOptions given);

  Tensor forward(const Tensor& tgt, const Tensor& memory, const Tensor& tgt_mask = {},
                 const Tensor& memory_mask = {}, const Tensor& tgt_key_padding_mask = {},
                 const Tensor& memory_key_padding_mask = {});
  void reset() override;
  void reset_parameters();

  MultiheadAttention multihead_attn = nullptr;
  LayerNorm norm3 = nullptr;
  Dropout dropout3 = nullptr;

 protected:
  ForwardDefaults forward_defaults() const override;
};
TORCH_MODULE(TransformerDecoderLayer);

// A stack of clones of one layer, and then a clone of the norm if there is one. The parameters of
// `forward` come last.
#define TAPER_NN_TRANSFORMER_STACK(Name, layer, ...)                            \
  struct TAPER_API Name##Options {                                              \
    Name##Options(Name##Layer layer, int64_t num_layers);                       \
    Name##Options(const Name##LayerOptions& layer_options, int64_t num_layers); \
    TORCH_ARG(Name##Layer, layer);                                              \
    TORCH_ARG(int64_t, num_layers);                                             \
    TORCH_ARG(AnyModule, norm);                                                 \
  };                                                                            \
  class TAPER_API Name##Impl : public Cloneable<Name##Impl> {                   \
   public:                                                                      \
    Name##Impl(Name##Layer layer, int64_t num_layers);                          \
    explicit Name##Impl(Name##Options given);                                   \
    Tensor forward(__VA_ARGS__);                                                \
    void reset() override;                                                      \
    void reset_parameters();                                                    \
                                                                                \
    Name##Options options;                                                      \
    ModuleList layers = nullptr;                                                \
    AnyModule norm;                                                             \
                                                                                \
   protected:                                                                   \
    ForwardDefaults forward_defaults() const override;                          \
  };                                                                            \
  TORCH_MODULE(Name)
TAPER_NN_TRANSFORMER_STACK(TransformerEncoder, encoder_layer, const Tensor& src,
                           const Tensor& src_mask = {}, const Tensor& src_key_padding_mask = {});
TAPER_NN_TRANSFORMER_STACK(TransformerDecoder, decoder_layer, const Tensor& tgt,
                           const Tensor& memory, const Tensor& tgt_mask = {},
                           const Tensor& memory_mask = {}, const Tensor& tgt_key_padding_mask = {},
                           const Tensor& memory_key_padding_mask = {});
#undef TAPER_NN_TRANSFORMER_STACK

struct TransformerOptions {
  TransformerOptions() = default;
  TransformerOptions(int64_t d_model, int64_t nhead) : d_model_(d_model), nhead_(nhead) {}
  TransformerOptions(int64_t d_model, int64_t nhead, int64_t num_encoder_layers,
                     int64_t num_decoder_layers)
      : d_model_(d_model),
        nhead_(nhead),
        num_encoder_layers_(num_encoder_layers),
        num_decoder_layers_(num_decoder_layers) {}
  TORCH_ARG(int64_t, d_model) = 512;
  TORCH_ARG(int64_t, nhead) = 8;
  TORCH_ARG(int64_t, num_encoder_layers) = 6;
  TORCH_ARG(int64_t, num_decoder_layers) = 6;
  TORCH_ARG(int64_t, dim_feedforward) = 2048;
  TORCH_ARG(double, dropout) = 0.1;
  TORCH_ARG(activation_t, activation);
  TORCH_ARG(AnyModule, custom_encoder);
  TORCH_ARG(AnyModule, custom_decoder);
};

class TAPER_API TransformerImpl : public Cloneable<TransformerImpl> {
 public:
  explicit TransformerImpl(TransformerOptions given);

  Tensor forward(const Tensor& src, const Tensor& tgt, const Tensor& src_mask = {},
                 const Tensor& tgt_mask = {}, const Tensor& memory_mask = {},
                 const Tensor& src_key_padding_mask = {}, const Tensor& tgt_key_padding_mask = {},
                 const Tensor& memory_key_padding_mask = {});
  void reset() override;
  void reset_parameters();

  // Zero on and below the diagonal, and -infinity above it.
  static Tensor generate_square_subsequent_mask(int64_t size);

  TransformerOptions options;
  AnyModule encoder;
  AnyModule decoder;

 protected:
  ForwardDefaults forward_defaults() const override;
};
TORCH_MODULE(Transformer);

}  // namespace taper::nn
