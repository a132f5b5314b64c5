// Embedding tables.
#include "taper/ops/embedding.h"

#include "core/check.h"
#include "core/shape.h"
#include "core/tensor_impl.h"
#include "ops/embedding_primitive.h"
#include "ops/geometry.h"
#include "ops/row.h"

namespace taper {

// The gradient is always dense.
Tensor embedding(const Tensor& weight, const Tensor& indices, int64_t padding_idx,
                 bool scale_grad_by_freq, bool /*sparse*/) {
  TAPER_CHECK(weight.dim() == 2, "expected a table with 2 dimensions, got ", weight);
  TAPER_CHECK(indices.scalar_type() == kLong || indices.scalar_type() == kInt,
              "expected int64 or int32 indices, got ", indices);
  const Tensor rows = new_tensor({indices.numel(), weight.size(1)}, weight.options());
  launch(Embedding{cpu::look_up_rows, compute::kIfBuilt<compute::look_up_rows>, nullptr,
                   padding_idx, scale_grad_by_freq},
         {weight, indices.reshape({indices.numel()})}, {rows});
  Dims sizes = indices.sizes();
  sizes.push_back(weight.size(1));
  return rows.view(sizes);
}

namespace {

Tensor limit_rows(const Tensor& self, const Tensor& indices, double max_norm, double norm_type) {
  const Tensor rows = indices.flatten();
  if (Tracker::of(self) != nullptr) {
    // A row that is named twice must not get its gradient twice.
    const Tensor is_named = self.new_zeros(self.sizes(), kBool).index_fill(0, rows.to(kLong), true);
    return self.copy_(where(is_named, renorm(self.clone(), norm_type, 0, max_norm), self));
  }
  return self.index_put_({rows}, renorm(self.index({rows}), norm_type, 0, max_norm));
}

constexpr std::array kRows{
    op<embedding>("aten::embedding",
                  "weight, indices, padding_idx=-1, scale_grad_by_freq=False, sparse=False"),
    op<renorm>("aten::renorm", "self, p, dim, maxnorm"),
    op<limit_rows>("aten::embedding_renorm_", "self!, indices, max_norm, norm_type"),
    op("aten::embedding_renorm", "self, indices, max_norm, norm_type",
       [](const Tensor& self, const Tensor& indices, double max_norm, double norm_type) {
         return limit_rows(self.clone(), indices, max_norm, norm_type);
       }),
};

}  // namespace

// Shortens each slice along `dim` whose norm exceeds `maxnorm`.
Tensor renorm(const Tensor& self, const Scalar& p, int64_t dim, const Scalar& maxnorm) {
  TAPER_CHECK(self.dim() >= 2 && p.toDouble() > 0 && maxnorm.toDouble() >= 0,
              "expected at least 2 dimensions, a positive p and a maxnorm of at least 0, got ",
              self, ", ", p, " and ", maxnorm);
  Dims others = all_dims(self);
  others.erase_at(wrap_dim(dim, self.dim()));
  const Tensor norms = self.norm(p, others, /*keepdim=*/true);
  return self * where(norms > maxnorm, maxnorm / (norms + 1e-7), 1);
}

Tensor& embedding_renorm_(Tensor& self, const Tensor& indices, double max_norm, double norm_type) {
  limit_rows(self, indices, max_norm, norm_type);
  return self;
}

OpList embedding_ops() { return selected<kRows>(); }

}  // namespace taper
