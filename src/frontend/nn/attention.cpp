// Multi-head attention.
#include "taper/nn/attention.h"

#include <cmath>
#include <limits>

#include "frontend/nn/layers.h"
#include "taper/nn/init.h"
#include "taper/ops/attention.h"
#include "taper/ops/joins.h"
#include "taper/ops/padding.h"

namespace taper::nn {
namespace {

using Options = functional::MultiheadAttentionForwardFuncOptions;

struct Operands {
  Tensor query;
  Tensor key;
  Tensor value;
};

void check_heads(int64_t features, int64_t heads) {
  TAPER_CHECK(heads > 0 && features > 0 && features % heads == 0,
              "expected a number of heads that divides the embed_dim ", features, ", got ", heads);
}

void check_operands(const Operands& given, const Options& options) {
  const auto& [query, key, value] = given;
  check_heads(options.embed_dim_to_check(), options.num_heads());
  TAPER_CHECK(query.dim() == 3 && key.dim() == 3 && value.dim() == 3 &&
                  query.size(2) == options.embed_dim_to_check() && key.size(0) == value.size(0) &&
                  key.size(1) == query.size(1) && value.size(1) == query.size(1),
              "expected a query [L, batch, ", options.embed_dim_to_check(),
              "], and a key and a value [S, batch, features], got ", query, ", ", key, " and ",
              value);
  TAPER_CHECK(options.bias_k().defined() == options.bias_v().defined(),
              "expected both of bias_k and bias_v, or neither");
  TAPER_CHECK(!options.bias_k().defined() ||
                  !(options.static_k().defined() || options.static_v().defined()),
              "expected no static_k or static_v with bias_k and bias_v");
}

// Operands that are one tensor take one product.
Operands project(const Operands& given, const Options& options) {
  const int64_t features = options.embed_dim_to_check();
  const auto thirds = [&](const Tensor& whole, int64_t first, int64_t count) {
    return whole.defined() ? whole.narrow(0, first * features, count * features) : whole;
  };
  const Tensor& weight = options.in_proj_weight();
  const Tensor& bias = options.in_proj_bias();
  if (options.use_separate_proj_weight()) {
    return {linear(given.query, options.q_proj_weight(), thirds(bias, 0, 1)),
            linear(given.key, options.k_proj_weight(), thirds(bias, 1, 1)),
            linear(given.value, options.v_proj_weight(), thirds(bias, 2, 1))};
  }
  const auto through = [&](const Tensor& input, int64_t first, int64_t count) {
    return linear(input, thirds(weight, first, count), thirds(bias, first, count));
  };
  if (!given.key.is_same(given.value))
    return {through(given.query, 0, 1), through(given.key, 1, 1), through(given.value, 2, 1)};
  if (!given.key.is_same(given.query)) {
    const std::vector<Tensor> parts = through(given.key, 1, 2).chunk(2, -1);
    return {through(given.query, 0, 1), parts[0], parts[1]};
  }
  const std::vector<Tensor> parts = linear(given.query, weight, bias).chunk(3, -1);
  return {parts[0], parts[1], parts[2]};
}

// From [length, batch, features] to [batch, heads, length, depth].
Tensor split_heads(const Tensor& tensor, int64_t heads) {
  return tensor.unflatten(2, {heads, tensor.size(2) / heads}).permute({1, 2, 0, 3});
}

// The keys or the values by head, with the extra ones that the options ask for.
Tensor memory_of(Tensor projected, const Tensor& extra, const Tensor& fixed,
                 const Options& options) {
  const int64_t batch = projected.size(1);
  if (extra.defined()) projected = cat({projected, extra.expand({1, batch, -1})});
  const Tensor memory = fixed.defined() ? fixed.unflatten(0, {batch, options.num_heads()})
                                        : split_heads(projected, options.num_heads());
  return options.add_zero_attn() ? constant_pad_nd(memory, {0, 0, 0, 1}) : memory;
}

// What to add to the scores [batch, heads, queries, keys], or else an undefined tensor.
Tensor joint_mask(const Operands& heads, const Options& options) {
  const int64_t batch = heads.query.size(0);
  const int64_t extra_keys = int64_t{options.bias_k().defined()} + int64_t{options.add_zero_attn()};
  const int64_t keys = heads.key.size(2) - extra_keys;
  Tensor mask = options.attn_mask();
  if (mask.defined()) {
    mask = mask.to(heads.query.scalar_type());
    if (mask.dim() == 3) mask = mask.unflatten(0, {batch, options.num_heads()});
  }
  if (const Tensor& hidden = options.key_padding_mask(); hidden.defined()) {
    TAPER_CHECK(hidden.scalar_type() == kBool && hidden.sizes() == IntArrayRef({batch, keys}),
                "expected a key_padding_mask of bool [", batch, ", ", keys, "], got ", hidden);
    const Tensor padding = heads.query.new_zeros({batch, 1, 1, keys})
                               .masked_fill(hidden.reshape({batch, 1, 1, keys}),
                                            -std::numeric_limits<double>::infinity());
    mask = mask.defined() ? mask + padding : padding;
  }
  return mask.defined() && extra_keys > 0 ? constant_pad_nd(mask, {0, extra_keys}) : mask;
}

}  // namespace

functional::MultiheadAttentionForwardFuncOptions::MultiheadAttentionForwardFuncOptions(
    int64_t embed_dim_to_check, int64_t num_heads, Tensor in_proj_weight, Tensor in_proj_bias,
    Tensor bias_k, Tensor bias_v, bool add_zero_attn, double dropout_p, Tensor out_proj_weight,
    Tensor out_proj_bias)
    : embed_dim_to_check_(embed_dim_to_check),
      num_heads_(num_heads),
      in_proj_weight_(std::move(in_proj_weight)),
      in_proj_bias_(std::move(in_proj_bias)),
      bias_k_(std::move(bias_k)),
      bias_v_(std::move(bias_v)),
      add_zero_attn_(add_zero_attn),
      dropout_p_(dropout_p),
      out_proj_weight_(std::move(out_proj_weight)),
      out_proj_bias_(std::move(out_proj_bias)) {}

std::tuple<Tensor, Tensor> functional::multi_head_attention_forward(const Tensor& query,
                                                                    const Tensor& key,
                                                                    const Tensor& value,
                                                                    const Options& options) {
  const Operands given{query, key, value};
  check_operands(given, options);
  const Operands projected = project(given, options);
  const Operands heads{split_heads(projected.query, options.num_heads()),
                       memory_of(projected.key, options.bias_k(), options.static_k(), options),
                       memory_of(projected.value, options.bias_v(), options.static_v(), options)};
  const Tensor mask = joint_mask(heads, options);
  const double dropped = options.training() ? options.dropout_p() : 0;
  const auto join_heads = [&](const Tensor& attended) {
    return taper::linear(attended.permute({2, 0, 1, 3}).flatten(2), options.out_proj_weight(),
                         options.out_proj_bias());
  };
  if (!options.need_weights()) {
    return {join_heads(
                scaled_dot_product_attention(heads.query, heads.key, heads.value, mask, dropped)),
            Tensor()};
  }
  const Tensor scores =
      matmul(heads.query / std::sqrt(double(heads.query.size(-1))), heads.key.mT());
  const Tensor weights =
      taper::dropout((mask.defined() ? scores + mask : scores).softmax(-1), dropped, true);
  return {join_heads(matmul(weights, heads.value)),
          options.average_attn_weights() ? weights.mean(1) : weights};
}

MultiheadAttentionImpl::MultiheadAttentionImpl(int64_t embed_dim, int64_t num_heads)
    : MultiheadAttentionImpl(MultiheadAttentionOptions(embed_dim, num_heads)) {}

MultiheadAttentionImpl::MultiheadAttentionImpl(const MultiheadAttentionOptions& given)
    : Cloneable("torch::nn::MultiheadAttention"), options(given) {
  MultiheadAttentionImpl::reset();
}

std::tuple<Tensor, Tensor> MultiheadAttentionImpl::forward(
    const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& key_padding_mask,
    bool need_weights, const Tensor& attn_mask, bool average_attn_weights) {
  return functional::multi_head_attention_forward(
      query, key, value,
      Options(options.embed_dim(), options.num_heads(), in_proj_weight, in_proj_bias, bias_k,
              bias_v, options.add_zero_attn(), options.dropout(), out_proj->weight, out_proj->bias)
          .training(is_training())
          .key_padding_mask(key_padding_mask)
          .need_weights(need_weights)
          .attn_mask(attn_mask)
          .use_separate_proj_weight(!_qkv_same_embed_dim)
          .q_proj_weight(q_proj_weight)
          .k_proj_weight(k_proj_weight)
          .v_proj_weight(v_proj_weight)
          .average_attn_weights(average_attn_weights));
}

Module::ForwardDefaults MultiheadAttentionImpl::forward_defaults() const {
  return {
      {3, AnyValue(Tensor())}, {4, AnyValue(true)}, {5, AnyValue(Tensor())}, {6, AnyValue(true)}};
}

void MultiheadAttentionImpl::reset() {
  const int64_t features = options.embed_dim();
  check_heads(features, options.num_heads());
  head_dim = features / options.num_heads();
  _qkv_same_embed_dim = options.kdim() == features && options.vdim() == features;
  const bool is_split = !_qkv_same_embed_dim;
  in_proj_weight = add_parameter(*this, "in_proj_weight", {3 * features, features}, !is_split);
  q_proj_weight = add_parameter(*this, "q_proj_weight", {features, features}, is_split);
  k_proj_weight = add_parameter(*this, "k_proj_weight", {features, options.kdim()}, is_split);
  v_proj_weight = add_parameter(*this, "v_proj_weight", {features, options.vdim()}, is_split);
  in_proj_bias = add_parameter(*this, "in_proj_bias", 3 * features, options.bias());
  bias_k = add_parameter(*this, "bias_k", {1, 1, features}, options.add_bias_kv());
  bias_v = add_parameter(*this, "bias_v", {1, 1, features}, options.add_bias_kv());
  out_proj =
      register_module("out_proj", Linear(LinearOptions(features, features).bias(options.bias())));
  _reset_parameters();
}

void MultiheadAttentionImpl::_reset_parameters() {
  for (const Tensor& weight : {in_proj_weight, q_proj_weight, k_proj_weight, v_proj_weight}) {
    if (weight.defined()) init::xavier_uniform_(weight);
  }
  for (const Tensor& bias : {in_proj_bias, out_proj->bias}) {
    if (bias.defined()) init::zeros_(bias);
  }
  for (const Tensor& extra : {bias_k, bias_v}) {
    if (extra.defined()) init::xavier_normal_(extra);
  }
}

}  // namespace taper::nn
