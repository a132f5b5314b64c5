// Embedding tables.
#include "taper/ops/embedding.h"

#include "core/check.h"
#include "core/tensor_impl.h"
#include "ops/embedding_primitive.h"
#include "ops/row.h"

namespace taper {

// The last three arguments only shape the gradient.
Tensor embedding(const Tensor& weight, const Tensor& indices, int64_t /*padding_idx*/,
                 bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  TAPER_CHECK(weight.dim() == 2, "expected a table with 2 dimensions, got ", weight);
  TAPER_CHECK(indices.scalar_type() == kLong || indices.scalar_type() == kInt,
              "expected int64 or int32 indices, got ", indices);
  const Tensor rows = new_tensor({indices.numel(), weight.size(1)}, weight.options());
  launch(Embedding{cpu::look_up_rows, compute::kIfBuilt<compute::look_up_rows>},
         {weight, indices.reshape({indices.numel()})}, {rows});
  Dims sizes = indices.sizes();
  sizes.push_back(weight.size(1));
  return rows.view(sizes);
}

namespace {

constexpr std::array kRows{
    op<embedding>("aten::embedding",
                  "weight, indices, padding_idx=-1, scale_grad_by_freq=False, sparse=False"),
};

}  // namespace

OpList embedding_ops() { return kRows; }

}  // namespace taper
