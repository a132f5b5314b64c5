// Embedding tables, and bags of their rows.
#pragma once

#include <optional>

#include "taper/nn/layer.h"

// In options: the fields of every lookup. Rows that are read are first scaled down to `max_norm`.
// A gradient is dense, whatever `sparse` says.
#define TAPER_NN_LOOKUP_ARGS                      \
  TORCH_ARG(std::optional<int64_t>, padding_idx); \
  TORCH_ARG(std::optional<double>, max_norm);     \
  TORCH_ARG(double, norm_type) = 2;               \
  TORCH_ARG(bool, scale_grad_by_freq) = false;    \
  TORCH_ARG(bool, sparse) = false

#define TAPER_NN_BAG_ARGS                    \
  TAPER_NN_LOOKUP_ARGS;                      \
  TORCH_ARG(EmbeddingBagMode, mode) = kMean; \
  TORCH_ARG(bool, include_last_offset) = false

namespace taper::nn {

using EmbeddingBagMode = std::variant<enumtype::kSum, enumtype::kMean, enumtype::kMax>;

struct EmbeddingOptions {
  EmbeddingOptions(int64_t num_embeddings, int64_t embedding_dim)
      : num_embeddings_(num_embeddings), embedding_dim_(embedding_dim) {}
  TORCH_ARG(int64_t, num_embeddings);
  TORCH_ARG(int64_t, embedding_dim);
  TORCH_ARG(Tensor, _weight);
  TAPER_NN_LOOKUP_ARGS;
};

struct EmbeddingFromPretrainedOptions {
  TORCH_ARG(bool, freeze) = true;
  TAPER_NN_LOOKUP_ARGS;
};

struct EmbeddingBagOptions {
  EmbeddingBagOptions(int64_t num_embeddings, int64_t embedding_dim)
      : num_embeddings_(num_embeddings), embedding_dim_(embedding_dim) {}
  TORCH_ARG(int64_t, num_embeddings);
  TORCH_ARG(int64_t, embedding_dim);
  TORCH_ARG(Tensor, _weight);
  TAPER_NN_BAG_ARGS;
};

struct EmbeddingBagFromPretrainedOptions {
  TORCH_ARG(bool, freeze) = true;
  TAPER_NN_BAG_ARGS;
};

namespace functional {

struct EmbeddingFuncOptions {
  TAPER_NN_LOOKUP_ARGS;
};

struct EmbeddingBagFuncOptions {
  TORCH_ARG(Tensor, offsets);
  TORCH_ARG(Tensor, per_sample_weights);
  TAPER_NN_BAG_ARGS;
};
#undef TAPER_NN_BAG_ARGS
#undef TAPER_NN_LOOKUP_ARGS

TAPER_API Tensor one_hot(const Tensor& tensor, int64_t num_classes = -1);
TAPER_API Tensor embedding(const Tensor& input, const Tensor& weight,
                           const EmbeddingFuncOptions& options = {});
// The input is a vector with offsets, or a matrix with a bag in each row.
TAPER_API Tensor embedding_bag(const Tensor& input, const Tensor& weight,
                               const EmbeddingBagFuncOptions& options = {});

}  // namespace functional

class TAPER_API EmbeddingImpl : public Cloneable<EmbeddingImpl> {
 public:
  EmbeddingImpl(int64_t num_embeddings, int64_t embedding_dim);
  explicit EmbeddingImpl(EmbeddingOptions given);

  Tensor forward(const Tensor& indices);
  void reset() override;
  void reset_parameters();
  void pretty_print(std::ostream& stream) const override;

  EmbeddingOptions options;
  Tensor weight;
};

class Embedding : public ModuleHolder<EmbeddingImpl> {
 public:
  using ModuleHolder::ModuleHolder;
  TAPER_API static Embedding from_pretrained(const Tensor& embeddings,
                                             const EmbeddingFromPretrainedOptions& options = {});
};

class TAPER_API EmbeddingBagImpl : public Cloneable<EmbeddingBagImpl> {
 public:
  EmbeddingBagImpl(int64_t num_embeddings, int64_t embedding_dim);
  explicit EmbeddingBagImpl(EmbeddingBagOptions given);

  Tensor forward(const Tensor& input, const Tensor& offsets = {},
                 const Tensor& per_sample_weights = {});
  void reset() override;
  void reset_parameters();
  void pretty_print(std::ostream& stream) const override;

  EmbeddingBagOptions options;
  Tensor weight;

 protected:
  ForwardDefaults forward_defaults() const override;
};

class EmbeddingBag : public ModuleHolder<EmbeddingBagImpl> {
 public:
  using ModuleHolder::ModuleHolder;
  TAPER_API static EmbeddingBag from_pretrained(
      const Tensor& embeddings, const EmbeddingBagFromPretrainedOptions& options = {});
};

}  // namespace taper::nn
