// Scaled dot-product attention.
#include "taper/ops/attention.h"

#include <cmath>
#include <limits>

#include "backends/cpu/attention.h"
#include "core/check.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "ops/row.h"

namespace taper {
namespace {

// Takes a query, key, value and optional mask, all with the same leading sizes.
struct Attention {
  static constexpr PrimitiveTraits kTraits{.name = "attention"};
  double scale;
  bool is_causal;

  void run(Operands inputs, Operands outputs) const {
    cpu::attend({inputs[0], inputs[1], inputs[2], inputs[3], outputs[0], float(scale), is_causal});
  }

  static double flops(Operands inputs, Operands outputs) {
    return 2 * double(inputs[0].numel() + outputs[0].numel()) * double(inputs[1].size(-2));
  }

  // The same in plain ops, for what the kernel does not take.
  Tensor decomposed(const Tensor& query, const Tensor& key, const Tensor& value,
                    Tensor mask) const {
    Tensor scores = mul(matmul(query, key.transpose(-2, -1)), scale);
    if (is_causal) mask = ones({query.size(-2), key.size(-2)}, kBool).tril();
    if (mask.defined() && mask.scalar_type() == kBool) {
      scores = scores.masked_fill(logical_not(mask), -std::numeric_limits<double>::infinity());
    } else if (mask.defined()) {
      scores = add(scores, mask);
    }
    return matmul(_safe_softmax(scores, -1), value);
  }
};

IntArrayRef batch_of(const Tensor& tensor) { return tensor.sizes().slice(0, tensor.dim() - 2); }

Dims with_matrix(Dims batch, int64_t rows, int64_t columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

// Lets several heads of the query share each head of a key or value.
Tensor share_heads(const Tensor& shared, int64_t heads) {
  TAPER_CHECK(shared.size(-3) > 0 && heads % shared.size(-3) == 0,
              "expected a number of heads that divides ", heads, ", got ", shared);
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

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const std::optional<Tensor>& attn_mask, double dropout_p,
                                    bool is_causal, std::optional<double> scale, bool enable_gqa) {
  Tensor mask = attn_mask.value_or(Tensor());
  check_operands(query, key, value, mask, enable_gqa ? 3 : 2);
  TAPER_CHECK(dropout_p == 0,
              "attention with dropout is not supported; export the model after "
              "calling .eval()");
  TAPER_CHECK(!is_causal || !mask.defined(), "expected either a mask or is_causal, got both");
  const Tensor keys = enable_gqa ? share_heads(key, query.size(-3)) : key;
  const Tensor values = enable_gqa ? share_heads(value, query.size(-3)) : value;
  const Dims batch =
      broadcast_sizes(batch_of(query), broadcast_sizes(batch_of(keys), batch_of(values)));
  if (mask.defined()) mask = mask.expand(with_matrix(batch, query.size(-2), key.size(-2)));

  const double depth = std::max(double(query.size(-1)), 1.0);
  const Attention primitive{scale.value_or(1 / std::sqrt(depth)), is_causal};
  if (query.scalar_type() == kDouble || key.numel() == 0) {
    return primitive.decomposed(query, keys, values, mask);
  }
  const auto broadcast = [&](const Tensor& tensor) {
    return tensor.expand(with_matrix(batch, tensor.size(-2), tensor.size(-1)));
  };
  // Like the query, as in PyTorch's usual kernel: the heads are then joined again with no copy.
  const Dims sizes = with_matrix(batch, query.size(-2), value.size(-1));
  const bool like_query = batch_of(query) == batch && query.stride(-1) == 1;
  Tensor output = new_tensor(
      sizes, like_query ? dense_strides_like(sizes, query.strides()) : contiguous_strides(sizes),
      query.options());
  launch(primitive, {broadcast(query), broadcast(keys), broadcast(values), mask}, {output});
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

constexpr std::array kRows{
    op<with_traced_layout>("taper::with_traced_layout", "self, strides"),
    op<scaled_dot_product_attention>("aten::scaled_dot_product_attention",
                                     "query, key, value, attn_mask=None, dropout_p=0., "
                                     "is_causal=False, *, scale=None, enable_gqa=False"),
};

}  // namespace

OpList attention_ops() { return kRows; }

}  // namespace taper
