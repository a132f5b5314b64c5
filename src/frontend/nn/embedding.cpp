// Embedding tables, and bags of their rows.
#include "taper/nn/embedding.h"

#include "frontend/nn/layers.h"
#include "taper/grad_mode.h"
#include "taper/nn/init.h"
#include "taper/ops/embedding.h"
#include "taper/ops/scatters.h"

namespace taper::nn {
namespace {

std::optional<int64_t> wrap_padding(std::optional<int64_t> index, int64_t rows) {
  if (!index) return index;
  TAPER_CHECK(*index >= -rows && *index < rows, "expected a padding_idx within ", rows,
              " rows, got ", *index);
  return *index < 0 ? *index + rows : *index;
}

template <class Options>
void limit_norms(Tensor weight, const Tensor& indices, const Options& options) {
  if (!options.max_norm()) return;
  const NoGradGuard no_grad;
  embedding_renorm_(weight, indices, *options.max_norm(), options.norm_type());
}

template <class Options>
Tensor look_up(const Tensor& indices, const Tensor& weight, const Options& options) {
  const int64_t padding = wrap_padding(options.padding_idx(), weight.size(0)).value_or(-1);
  limit_norms(weight, indices, options);
  return taper::embedding(weight, indices, padding, options.scale_grad_by_freq(), options.sparse());
}

template <class Options>
Tensor look_up_bags(Tensor indices, const Tensor& weight, Tensor offsets, Tensor scales,
                    const Options& options) {
  TAPER_CHECK(indices.dim() == (offsets.defined() ? 1 : 2),
              "expected a vector of indices with offsets, or a matrix without, got ", indices,
              offsets.defined() ? " with" : " without", " offsets");
  TAPER_CHECK(!scales.defined() || scales.sizes() == indices.sizes(),
              "expected per_sample_weights of the shape ", indices.sizes(), ", got ", scales);
  if (!offsets.defined()) {
    offsets = arange(indices.size(0), indices.options()) * indices.size(1);
    indices = indices.flatten();
    if (scales.defined()) scales = scales.flatten();
  }
  limit_norms(weight, indices, options);
  return std::get<0>(taper::embedding_bag(weight, indices, offsets, options.scale_grad_by_freq(),
                                          number_of(options.mode()), options.sparse(), scales,
                                          options.include_last_offset(), options.padding_idx()));
}

template <class Table>
void register_table(Table& table) {
  auto& options = table.options;
  const Dims sizes{options.num_embeddings(), options.embedding_dim()};
  options.padding_idx(wrap_padding(options.padding_idx(), sizes[0]));
  const Tensor& given = options._weight();
  TAPER_CHECK(!given.defined() || sizes == given.sizes(), "expected a _weight of the shape ", sizes,
              ", got ", given);
  table.weight = table.register_parameter("weight", given.defined() ? given : empty(sizes));
  if (!given.defined()) table.reset_parameters();
}

template <class Options, class Pretrained>
Options options_around(const Tensor& embeddings, const Pretrained& given) {
  TAPER_CHECK(embeddings.dim() == 2, "expected a matrix of embeddings, got ", embeddings);
  return Options(embeddings.size(0), embeddings.size(1))
      ._weight(embeddings)
      .padding_idx(given.padding_idx())
      .max_norm(given.max_norm())
      .norm_type(given.norm_type())
      .scale_grad_by_freq(given.scale_grad_by_freq())
      .sparse(given.sparse());
}

}  // namespace

namespace functional {

Tensor one_hot(const Tensor& tensor, int64_t num_classes) {
  return taper::one_hot(tensor, num_classes);
}

Tensor embedding(const Tensor& input, const Tensor& weight, const EmbeddingFuncOptions& options) {
  return look_up(input, weight, options);
}

Tensor embedding_bag(const Tensor& input, const Tensor& weight,
                     const EmbeddingBagFuncOptions& options) {
  return look_up_bags(input, weight, options.offsets(), options.per_sample_weights(), options);
}

}  // namespace functional

EmbeddingImpl::EmbeddingImpl(int64_t num_embeddings, int64_t embedding_dim)
    : EmbeddingImpl(EmbeddingOptions(num_embeddings, embedding_dim)) {}

EmbeddingImpl::EmbeddingImpl(EmbeddingOptions given) : options(std::move(given)) {
  EmbeddingImpl::reset();
}

Tensor EmbeddingImpl::forward(const Tensor& indices) { return look_up(indices, weight, options); }

void EmbeddingImpl::reset() { register_table(*this); }

void EmbeddingImpl::reset_parameters() {
  init::normal_(weight);
  if (options.padding_idx()) weight.detach()[*options.padding_idx()].zero_();
}

void EmbeddingImpl::pretty_print(std::ostream& stream) const {
  describe(
      stream, "Embedding",
      {OPTION(num_embeddings), OPTION(embedding_dim), OPTION_IF_SET(padding_idx),
       OPTION_IF_SET(max_norm), Field("norm_type", options.norm_type(), options.norm_type() != 2),
       OPTION_IF_SET(scale_grad_by_freq), OPTION_IF_SET(sparse)});
}

Embedding Embedding::from_pretrained(const Tensor& embeddings,
                                     const EmbeddingFromPretrainedOptions& options) {
  Embedding module(options_around<EmbeddingOptions>(embeddings, options));
  module->weight.set_requires_grad(!options.freeze());
  return module;
}

EmbeddingBagImpl::EmbeddingBagImpl(int64_t num_embeddings, int64_t embedding_dim)
    : EmbeddingBagImpl(EmbeddingBagOptions(num_embeddings, embedding_dim)) {}

EmbeddingBagImpl::EmbeddingBagImpl(EmbeddingBagOptions given) : options(std::move(given)) {
  EmbeddingBagImpl::reset();
}

Tensor EmbeddingBagImpl::forward(const Tensor& input, const Tensor& offsets,
                                 const Tensor& per_sample_weights) {
  return look_up_bags(input, weight, offsets, per_sample_weights, options);
}

Module::ForwardDefaults EmbeddingBagImpl::forward_defaults() const {
  return optional_tensors(1, 2);
}

void EmbeddingBagImpl::reset() { register_table(*this); }

// As in libtorch, the padding row is drawn too. No bag reads it.
void EmbeddingBagImpl::reset_parameters() { init::normal_(weight); }

void EmbeddingBagImpl::pretty_print(std::ostream& stream) const {
  const bool is_mean = std::holds_alternative<enumtype::kMean>(options.mode());
  describe(stream, "EmbeddingBag",
           {OPTION(num_embeddings), OPTION(embedding_dim), OPTION_IF_SET(max_norm),
            Field("norm_type", options.norm_type(), options.norm_type() != 2),
            OPTION_IF_SET(scale_grad_by_freq), OPTION_IF_SET(sparse),
            Field("mode", options.mode(), !is_mean), OPTION_IF_SET(include_last_offset),
            OPTION_IF_SET(padding_idx)});
}

EmbeddingBag EmbeddingBag::from_pretrained(const Tensor& embeddings,
                                           const EmbeddingBagFromPretrainedOptions& options) {
  EmbeddingBag module(options_around<EmbeddingBagOptions>(embeddings, options)
                          .mode(options.mode())
                          .include_last_offset(options.include_last_offset()));
  module->weight.set_requires_grad(!options.freeze());
  return module;
}

}  // namespace taper::nn
