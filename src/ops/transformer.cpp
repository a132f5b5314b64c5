// The whole layers that PyTorch's attention modules call when no gradient is wanted.
#include <cmath>
#include <limits>

#include "core/check.h"
#include "ops/row.h"
#include "taper/ops/attention.h"
#include "taper/ops/norms.h"

namespace taper {
namespace {

using Optional = const std::optional<Tensor>&;

// Gives a mask that broadcasts to `scores`, and is true where a key is hidden.
Tensor hidden_keys(const Tensor& mask, std::optional<int64_t> mask_type, IntArrayRef scores) {
  constexpr int64_t kPerSequence = 1;
  constexpr int64_t kPerHead = 2;
  TAPER_CHECK(mask_type && *mask_type >= 0 && *mask_type <= kPerHead,
              "expected a mask_type of 0, 1 or 2 with a mask");
  const int64_t type = mask.dim() == 2 ? *mask_type : kPerHead;
  const Dims sizes =
      type == kPerHead ? Dims(scores) : Dims{scores[type == kPerSequence ? 0 : 2], scores[3]};
  TAPER_CHECK(mask.sizes() == sizes, "expected a mask of shape ", sizes, ", got ", mask);
  return type == kPerSequence ? mask.to(kBool).unsqueeze(1).unsqueeze(1) : mask.to(kBool);
}

// The query, key and value, each [batch, heads, length, depth].
std::vector<Tensor> project(TensorList inputs, const Tensor& weight, const Tensor& bias,
                            int64_t heads) {
  const int64_t features = weight.size(1);
  const bool is_one = inputs[0].is_same(inputs[1]) && inputs[0].is_same(inputs[2]);
  const Tensor together = is_one ? linear(inputs[0], weight, bias) : Tensor();
  std::vector<Tensor> parts(3);
  for (int64_t i = 0; i < 3; ++i) {
    const auto third = [&](const Tensor& all, int64_t dim) {
      return all.narrow(dim, i * features, features);
    };
    const Tensor part =
        is_one ? third(together, 2) : linear(inputs[i], third(weight, 0), third(bias, 0));
    parts[i] = part.unflatten(2, {heads, features / heads}).transpose(1, 2);
  }
  return parts;
}

std::tuple<Tensor, Tensor> multi_head_attention(const Tensor& query, const Tensor& key,
                                                const Tensor& value, int64_t embed_dim,
                                                int64_t heads, const Tensor& qkv_weight,
                                                const Tensor& qkv_bias, const Tensor& proj_weight,
                                                const Tensor& proj_bias, Optional mask,
                                                bool need_weights, bool average_weights,
                                                std::optional<int64_t> mask_type) {
  TAPER_CHECK(query.dim() == 3 && query.size(2) == embed_dim && key.sizes() == query.sizes() &&
                  value.sizes() == query.sizes(),
              "expected a query, key and value of one shape [batch, length, ", embed_dim, "], got ",
              query, ", ", key, " and ", value);
  TAPER_CHECK(heads > 0 && embed_dim % heads == 0, "expected a number of heads that divides ",
              embed_dim, ", got ", heads);
  TAPER_CHECK(qkv_weight.sizes().equals({3 * embed_dim, embed_dim}) &&
                  qkv_bias.sizes().equals({3 * embed_dim}),
              "expected a weight and a bias from ", embed_dim, " to ", 3 * embed_dim,
              " features, got ", qkv_weight, " and ", qkv_bias);
  const std::vector<Tensor> parts = project({query, key, value}, qkv_weight, qkv_bias, heads);
  Tensor hidden;
  if (mask && mask->defined())
    hidden = hidden_keys(*mask, mask_type, {query.size(0), heads, query.size(1), query.size(1)});
  Tensor weights;
  Tensor mixed;
  if (need_weights) {
    Tensor scores = matmul(parts[0], parts[1].mT()) / std::sqrt(double(parts[0].size(3)));
    if (hidden.defined()) scores = scores.masked_fill(hidden, -HUGE_VAL);
    weights = scores.softmax(-1);
    mixed = matmul(weights, parts[2]);
    if (average_weights) weights = weights.mean(1);
  } else if (hidden.defined()) {
    // As with the softmax above, a query that sees no key gives NaN.
    mixed = where(hidden.all(-1, true), std::numeric_limits<double>::quiet_NaN(),
                  scaled_dot_product_attention(parts[0], parts[1], parts[2], ~hidden));
  } else {
    mixed = scaled_dot_product_attention(parts[0], parts[1], parts[2]);
  }
  return {linear(mixed.transpose(1, 2).flatten(2), proj_weight, proj_bias), weights};
}

Tensor encoder_layer(const Tensor& src, int64_t embed_dim, int64_t heads, const Tensor& qkv_weight,
                     const Tensor& qkv_bias, const Tensor& proj_weight, const Tensor& proj_bias,
                     bool use_gelu, bool norm_first, double eps, const Tensor& norm_weight_1,
                     const Tensor& norm_bias_1, const Tensor& norm_weight_2,
                     const Tensor& norm_bias_2, const Tensor& ffn_weight_1,
                     const Tensor& ffn_bias_1, const Tensor& ffn_weight_2, const Tensor& ffn_bias_2,
                     Optional mask, std::optional<int64_t> mask_type) {
  const auto attend = [&](const Tensor& x) {
    return std::get<0>(multi_head_attention(x, x, x, embed_dim, heads, qkv_weight, qkv_bias,
                                            proj_weight, proj_bias, mask, false, false, mask_type));
  };
  const auto feed_forward = [&](const Tensor& x) {
    const Tensor wide = linear(x, ffn_weight_1, ffn_bias_1);
    return linear(use_gelu ? gelu(wide) : relu(wide), ffn_weight_2, ffn_bias_2);
  };
  const auto residual = [&](const Tensor& x, const auto& block, const Tensor& weight,
                            const Tensor& bias) {
    if (norm_first) return block(layer_norm(x, embed_dim, weight, bias, eps)) + x;
    return layer_norm(block(x) + x, embed_dim, weight, bias, eps);
  };
  return residual(residual(src, attend, norm_weight_1, norm_bias_1), feed_forward, norm_weight_2,
                  norm_bias_2);
}

constexpr std::array kRows{
    op<multi_head_attention>(
        "aten::_native_multi_head_attention",
        "query, key, value, embed_dim, num_head, qkv_weight, qkv_bias, proj_weight, proj_bias, "
        "mask=None, need_weights=True, average_attn_weights=True, mask_type=None"),
    op<encoder_layer>(
        "aten::_transformer_encoder_layer_fwd",
        "src, embed_dim, num_heads, qkv_weight, qkv_bias, proj_weight, proj_bias, use_gelu, "
        "norm_first, eps, norm_weight_1, norm_bias_1, norm_weight_2, norm_bias_2, ffn_weight_1, "
        "ffn_bias_1, ffn_weight_2, ffn_bias_2, mask=None, mask_type=None"),
};

}  // namespace

OpList transformer_ops() { return selected<kRows>(); }

}  // namespace taper
