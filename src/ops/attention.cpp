// Scaled dot-product attention.
#include "taper/ops/attention.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "backends/compute/encoders.h"
#include "backends/cpu/attention.h"
#include "core/check.h"
#include "core/dispatch.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "ops/own_derivative.h"
#include "ops/row.h"

namespace taper {
namespace {

constexpr double kHidden = -std::numeric_limits<double>::infinity();

// Takes a query, key, value and optional mask, all with the same leading sizes.
struct Attention {
  static constexpr PrimitiveTraits kTraits{.name = "attention"};
  double scale;
  bool is_causal;

  void run(Operands inputs, Operands outputs) const {
    cpu::attend({inputs[0], inputs[1], inputs[2], inputs[3], outputs[0], float(scale), is_causal});
  }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    compute::attend(commands, {inputs[0], inputs[1], inputs[2], inputs[3], outputs[0], float(scale),
                               is_causal});
  }

  static double flops(Operands inputs, Operands outputs) {
    return 2 * double(inputs[0].numel() + outputs[0].numel()) * double(inputs[1].size(-2));
  }

  // In the compute type, and -infinity where a key is hidden.
  Tensor scores(const Tensor& query, const Tensor& key, const Tensor& mask) const {
    const ScalarType dtype = compute_type(query.dtype());
    // PyTorch scales both factors, and the softmax magnifies any other rounding of large scores.
    const double root = std::sqrt(std::abs(scale));
    Tensor result = matmul(query.to(dtype) * std::copysign(root, scale), key.to(dtype).mT() * root);
    // PyTorch adds its masks, so a NaN shows through them.
    const auto hide = [&](const Tensor& seen) { return where(seen, result, result + kHidden); };
    if (mask.defined()) result = mask.dtype() == kBool ? hide(mask) : result + mask;
    return is_causal ? hide(query.new_ones({query.size(-2), key.size(-2)}, kBool).tril()) : result;
  }
};

IntArrayRef batch_of(const Tensor& tensor) { return tensor.sizes().slice(0, tensor.dim() - 2); }

Dims with_matrix(Dims batch, int64_t rows, int64_t columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

int64_t heads_of_shared(const Tensor& shared, int64_t heads) {
  TAPER_CHECK(shared.size(-3) > 0 && heads % shared.size(-3) == 0,
              "expected a number of heads that divides ", heads, ", got ", shared);
  return shared.size(-3);
}

// Repeats each head of a key or value, for those of the query that share it.
Tensor repeat_heads(const Tensor& shared, int64_t heads) {
  if (shared.size(-3) == heads) return shared;
  Dims sizes = shared.unsqueeze(-3).sizes();
  sizes[sizes.size() - 3] = heads / shared.size(-3);
  return shared.unsqueeze(-3).expand(sizes).flatten(-4, -3);
}

void check_operands(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask,
                    int64_t least_rank) {
  const ScalarType dtype = query.scalar_type();
  TAPER_CHECK(isFloatingType(dtype) && key.scalar_type() == dtype && value.scalar_type() == dtype &&
                  std::min({query.dim(), key.dim(), value.dim()}) >= least_rank &&
                  query.size(-1) == key.size(-1) && key.size(-2) == value.size(-2),
              "expected a query [..., L, E], a key [..., S, E] and a value [..., S, V] of one "
              "floating-point dtype, got ",
              query, ", ", key, " and ", value);
  TAPER_CHECK(!mask.defined() || mask.scalar_type() == kBool || mask.scalar_type() == kFloat ||
                  mask.scalar_type() == dtype,
              "expected a mask of bool or ", dtype, ", got ", mask);
}

// Whether PyTorch picks its flash kernel on the CPU, whose result is laid out like the query. Its
// other kernel gives a contiguous result.
bool suits_flash(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask,
                 bool enable_gqa) {
  const auto suits = [&](const Tensor& tensor) {
    return tensor.dim() == 4 && tensor.numel() > 0 && tensor.stride(3) == 1 &&
           tensor.size(0) == query.size(0) && tensor.size(3) == query.size(-1);
  };
  return suits(query) && suits(key) && suits(value) && key.size(1) == value.size(1) &&
         (enable_gqa || key.size(1) == query.size(1)) &&
         (!mask.defined() || mask.dim() == 2 || mask.dim() == 4);
}

double scale_for(const Tensor& query, std::optional<double> scale) {
  return scale.value_or(1 / std::sqrt(std::max(double(query.size(-1)), 1.0)));
}

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const std::optional<Tensor>& attn_mask, double dropout_p,
                                    bool is_causal, std::optional<double> scale, bool enable_gqa) {
  Tensor mask = attn_mask.value_or(Tensor());
  check_operands(query, key, value, mask, enable_gqa ? 3 : 2);
  const bool like_query = dropout_p == 0 && suits_flash(query, key, value, mask, enable_gqa);
  const int64_t heads = enable_gqa ? query.size(-3) : 1;
  const int64_t groups =
      enable_gqa ? std::lcm(heads_of_shared(key, heads), heads_of_shared(value, heads)) : 1;
  // With a dimension for the heads of a group, a shared key or value is broadcast and not copied.
  const auto in_groups = [&](const Tensor& each) {
    return groups < heads && each.defined() ? each.unflatten(-3, {groups, each.size(-3) / groups})
                                            : each;
  };
  const int64_t shared_heads = std::min(groups, heads);
  const Tensor queries = in_groups(query);
  const Tensor keys = in_groups(enable_gqa ? repeat_heads(key, shared_heads) : key);
  const Tensor values = in_groups(enable_gqa ? repeat_heads(value, shared_heads) : value);
  const Dims batch =
      broadcast_sizes(batch_of(queries), broadcast_sizes(batch_of(keys), batch_of(values)));
  Dims plain_batch = batch;
  if (groups < heads) {
    plain_batch.pop_back();
    plain_batch.back() = heads;
  }
  if (mask.defined())
    mask = in_groups(mask.expand(with_matrix(plain_batch, query.size(-2), key.size(-2))));

  const Dims sizes = with_matrix(plain_batch, query.size(-2), value.size(-1));
  Tensor output = like_query ? empty_like(query) : new_tensor(sizes, query.options());
  const Attention primitive{scale_for(query, scale), is_causal};
  if (query.scalar_type() == kDouble || key.numel() == 0 || dropout_p != 0 ||
      Tracker::of({query, key, value, mask}) != nullptr) {
    const Tensor weights = _safe_softmax(primitive.scores(queries, keys, mask), -1);
    in_groups(output).copy_(
        matmul(dropout(weights, dropout_p, /*train=*/true), values.to(weights.dtype())));
    return output;
  }
  const auto broadcast = [&](const Tensor& tensor) {
    return tensor.expand(with_matrix(batch, tensor.size(-2), tensor.size(-1)));
  };
  launch(primitive, {broadcast(queries), broadcast(keys), broadcast(values), mask},
         {in_groups(output)});
  return output;
}

namespace {

// PyTorch picks among several attention kernels, whose results have different strides, and a saved
// program's later views hold only for those that it was traced with. Readers follow attention with
// this op.
Tensor with_traced_layout(const Tensor& self, IntArrayRef strides) {
  TAPER_CHECK(std::ssize(strides) == self.dim(), "expected ", self.dim(), " strides, got ",
              strides);
  const Dims dense = dense_strides_like(self.sizes(), strides);
  if (same_layout(self.sizes(), self.strides(), dense)) return self;
  return new_tensor(self.sizes(), dense, self.options()).copy_(self);
}

// The second result is the logarithm of each softmax's divisor, or 0 where no key is seen.
std::tuple<Tensor, Tensor> flash_attention(const Tensor& query, const Tensor& key,
                                           const Tensor& value, double dropout_p, bool is_causal,
                                           const std::optional<Tensor>& mask,
                                           std::optional<double> scale) {
  TAPER_CHECK(query.dim() == 4 && key.dim() == 4 && value.dim() == 4,
              "expected operands [batch, heads, length, depth], got ", query, ", ", key, " and ",
              value);
  TAPER_CHECK(dropout_p == 0, "expected a dropout_p of 0, got ", dropout_p);
  const Tensor output = scaled_dot_product_attention(query, key, value, mask, 0, is_causal, scale,
                                                     /*enable_gqa=*/true);
  const Attention attention{scale_for(query, scale), is_causal};
  const Tensor totals =
      attention.scores(query, repeat_heads(key, query.size(1)), mask.value_or(Tensor()))
          .logsumexp(-1);
  // An infinite score makes the divisor NaN.
  const Tensor logs = as_constant(totals).nan_to_num(NAN, /*posinf=*/NAN, /*neginf=*/0);
  return {output, logs.transpose(1, 2).contiguous().transpose(1, 2)};
}

constexpr std::array kRows{
    op<flash_attention>(
        "aten::_scaled_dot_product_flash_attention_for_cpu",
        "query, key, value, dropout_p=0., is_causal=False, *, attn_mask=None, scale=None"),
    op<with_traced_layout>("taper::with_traced_layout", "self, strides"),
    op<scaled_dot_product_attention>("aten::scaled_dot_product_attention",
                                     "query, key, value, attn_mask=None, dropout_p=0., "
                                     "is_causal=False, *, scale=None, enable_gqa=False"),
};

}  // namespace

OpList attention_ops() { return selected<kRows>(); }

}  // namespace taper
