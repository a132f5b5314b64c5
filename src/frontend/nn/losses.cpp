// Losses and distances.
#include "taper/nn/losses.h"

#include "frontend/nn/layers.h"
#include "ops/losses.h"
#include "taper/messages.h"
#include "taper/ops/distances.h"
#include "taper/ops/losses.h"

namespace taper::nn {
namespace {

template <class Options>
int64_t reduction_of(const Options& options) {
  return enumtype::reduction_get_enum(options.reduction());
}

void check_same_shape(const Tensor& input, const Tensor& target) {
  TAPER_CHECK(input.sizes() == target.sizes(), "expected a target of the input's shape ",
              input.sizes(), ", got ", target.sizes());
}

// A target [n] for an input [n, 1] is a common slip, which gives n * n losses.
void warn_of_broadcast(const Tensor& input, const Tensor& target) {
  if (input.sizes() == target.sizes()) return;
  messages::warn(str("expected a target of the input's shape ", input.sizes(), ", got ",
                     target.sizes(), "; the loss broadcasts them, which is likely a mistake"));
}

}  // namespace

namespace functional {

Tensor cosine_similarity(const Tensor& x1, const Tensor& x2,
                         const CosineSimilarityFuncOptions& options) {
  return taper::cosine_similarity(x1, x2, options.dim(), options.eps());
}

Tensor pairwise_distance(const Tensor& x1, const Tensor& x2,
                         const PairwiseDistanceFuncOptions& options) {
  return taper::pairwise_distance(x1, x2, options.p(), options.eps(), options.keepdim());
}

Tensor pdist(const Tensor& input, double p) { return taper::pdist(input, p); }

Tensor l1_loss(const Tensor& input, const Tensor& target, const L1LossOptions& options) {
  return taper::l1_loss(input, target, reduction_of(options));
}

Tensor mse_loss(const Tensor& input, const Tensor& target, const MSELossOptions& options) {
  warn_of_broadcast(input, target);
  return taper::mse_loss(input, target, reduction_of(options));
}

Tensor soft_margin_loss(const Tensor& input, const Tensor& target,
                        const SoftMarginLossOptions& options) {
  return taper::soft_margin_loss(input, target, reduction_of(options));
}

Tensor multilabel_margin_loss(const Tensor& input, const Tensor& target,
                              const MultiLabelMarginLossOptions& options) {
  return taper::multilabel_margin_loss(input, target, reduction_of(options));
}

Tensor smooth_l1_loss(const Tensor& input, const Tensor& target,
                      const SmoothL1LossOptions& options) {
  warn_of_broadcast(input, target);
  return taper::smooth_l1_loss(input, target, reduction_of(options), options.beta().value_or(1));
}

Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, const SmoothL1LossOptions& options,
                      double beta) {
  TAPER_CHECK(!options.beta(), "expected one beta, got ", beta, " and, in the options, ",
              *options.beta());
  return smooth_l1_loss(input, target, SmoothL1LossOptions(options).beta(beta));
}

Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options) {
  warn_of_broadcast(input, target);
  return taper::huber_loss(input, target, reduction_of(options), options.delta());
}

Tensor kl_div(const Tensor& input, const Tensor& target, const KLDivLossOptions& options) {
  const Tensor loss = taper::kl_div(input, target, reduction_of(options), options.log_target());
  const bool is_batch_mean = std::holds_alternative<enumtype::kBatchMean>(options.reduction());
  return is_batch_mean && input.dim() > 0 ? loss / input.size(0) : loss;
}

Tensor binary_cross_entropy(const Tensor& input, const Tensor& target,
                            const BCELossOptions& options) {
  check_same_shape(input, target);
  return taper::binary_cross_entropy(input, target, options.weight(), reduction_of(options));
}

Tensor binary_cross_entropy_with_logits(const Tensor& input, const Tensor& target,
                                        const BCEWithLogitsLossOptions& options) {
  check_same_shape(input, target);
  return taper::binary_cross_entropy_with_logits(input, target, options.weight(),
                                                 options.pos_weight(), reduction_of(options));
}

Tensor multilabel_soft_margin_loss(const Tensor& input, const Tensor& target,
                                   const MultiLabelSoftMarginLossOptions& options) {
  Tensor losses = (target - 1) * log_sigmoid(-input) - target * log_sigmoid(input);
  if (options.weight().defined()) losses = losses * options.weight();
  return reduce_losses(losses.mean(-1), reduction_of(options));
}

Tensor nll_loss(const Tensor& input, const Tensor& target, const NLLLossOptions& options) {
  return nll_loss_nd(input, target, options.weight(), reduction_of(options),
                     options.ignore_index());
}

Tensor cross_entropy(const Tensor& input, const Tensor& target,
                     const CrossEntropyLossOptions& options) {
  return cross_entropy_loss(input, target, options.weight(), reduction_of(options),
                            options.ignore_index(), options.label_smoothing());
}

Tensor poisson_nll_loss(const Tensor& input, const Tensor& target,
                        const PoissonNLLLossOptions& options) {
  return taper::poisson_nll_loss(input, target, options.log_input(), options.full(), options.eps(),
                                 reduction_of(options));
}

Tensor hinge_embedding_loss(const Tensor& input, const Tensor& target,
                            const HingeEmbeddingLossOptions& options) {
  return taper::hinge_embedding_loss(input, target, options.margin(), reduction_of(options));
}

Tensor multi_margin_loss(const Tensor& input, const Tensor& target,
                         const MultiMarginLossOptions& options) {
  return taper::multi_margin_loss(input, target, options.p(), options.margin(), options.weight(),
                                  reduction_of(options));
}

Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                           const MarginRankingLossOptions& options) {
  return taper::margin_ranking_loss(input1, input2, target, options.margin(),
                                    reduction_of(options));
}

Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                             const CosineEmbeddingLossOptions& options) {
  return taper::cosine_embedding_loss(input1, input2, target, options.margin(),
                                      reduction_of(options));
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletMarginLossOptions& options) {
  return taper::triplet_margin_loss(anchor, positive, negative, options.margin(), options.p(),
                                    options.eps(), options.swap(), reduction_of(options));
}

Tensor triplet_margin_with_distance_loss(const Tensor& anchor, const Tensor& positive,
                                         const Tensor& negative,
                                         const TripletMarginWithDistanceLossOptions& options) {
  const auto distance = [&](const Tensor& from, const Tensor& to) {
    return options.distance_function() ? (*options.distance_function())(from, to)
                                       : taper::pairwise_distance(from, to);
  };
  const Tensor to_positive = distance(anchor, positive);
  Tensor to_negative = distance(anchor, negative);
  if (options.swap()) to_negative = minimum(to_negative, distance(positive, negative));
  return reduce_losses((to_positive - to_negative + options.margin()).clamp_min(0),
                       reduction_of(options));
}

Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                const Tensor& target_lengths, const CTCLossOptions& options) {
  return taper::ctc_loss(log_probs, targets, input_lengths, target_lengths, options.blank(),
                         reduction_of(options), options.zero_infinity());
}

}  // namespace functional

void check_options(const MultiMarginLossOptions& options) {
  TAPER_CHECK(options.p() == 1 || options.p() == 2, "expected a p of 1 or 2, got ", options.p());
  TAPER_CHECK(!options.weight().defined() || options.weight().dim() == 1,
              "expected a vector of weights, got ", options.weight());
}

// Defines a `forward` of so many tensors, which passes them to the function with the options.
#define FORWARD_TWO(Name, function)                              \
  Tensor Name##Impl::forward(const Tensor& a, const Tensor& b) { \
    return functional::function(a, b, options);                  \
  }
#define FORWARD_THREE(Name, function)                                             \
  Tensor Name##Impl::forward(const Tensor& a, const Tensor& b, const Tensor& c) { \
    return functional::function(a, b, c, options);                                \
  }
#define DEFINE_LOSS(Name, function, ...) \
  FORWARD_TWO(Name, function)            \
  DEFINE_PRINT(Name, __VA_ARGS__)

FORWARD_TWO(CosineSimilarity, cosine_similarity)
DEFINE_PRINT(CosineSimilarity, OPTION(dim), OPTION(eps))
FORWARD_TWO(PairwiseDistance, pairwise_distance)
DEFINE_PRINT(PairwiseDistance, OPTION(p), OPTION(eps), OPTION(keepdim))

DEFINE_LOSS(L1Loss, l1_loss)
DEFINE_LOSS(MSELoss, mse_loss)
DEFINE_LOSS(SoftMarginLoss, soft_margin_loss)
DEFINE_LOSS(MultiLabelMarginLoss, multilabel_margin_loss)
DEFINE_LOSS(KLDivLoss, kl_div)
DEFINE_LOSS(PoissonNLLLoss, poisson_nll_loss)
DEFINE_LOSS(HingeEmbeddingLoss, hinge_embedding_loss, OPTION(margin))
DEFINE_LOSS(BCELoss, binary_cross_entropy)
DEFINE_LOSS(BCEWithLogitsLoss, binary_cross_entropy_with_logits)
DEFINE_LOSS(MultiLabelSoftMarginLoss, multilabel_soft_margin_loss)
DEFINE_LOSS(MultiMarginLoss, multi_margin_loss, OPTION(p), OPTION(margin), OPTION(weight),
            OPTION(reduction))

// libtorch prints these two without parentheses.
FORWARD_TWO(SmoothL1Loss, smooth_l1_loss)
void SmoothL1LossImpl::pretty_print(std::ostream& stream) const {
  stream << "torch::nn::SmoothL1Loss";
}
FORWARD_TWO(HuberLoss, huber_loss)
void HuberLossImpl::pretty_print(std::ostream& stream) const { stream << "torch::nn::HuberLoss"; }

FORWARD_THREE(MarginRankingLoss, margin_ranking_loss)
DEFINE_PRINT(MarginRankingLoss)
FORWARD_THREE(CosineEmbeddingLoss, cosine_embedding_loss)
DEFINE_PRINT(CosineEmbeddingLoss, OPTION(margin))
FORWARD_THREE(TripletMarginLoss, triplet_margin_loss)
DEFINE_PRINT(TripletMarginLoss, OPTION(margin), OPTION(p), OPTION(eps), OPTION(swap))
FORWARD_THREE(TripletMarginWithDistanceLoss, triplet_margin_with_distance_loss)
DEFINE_PRINT(TripletMarginWithDistanceLoss, OPTION(margin), OPTION(swap))

Tensor CTCLossImpl::forward(const Tensor& log_probs, const Tensor& targets,
                            const Tensor& input_lengths, const Tensor& target_lengths) {
  return functional::ctc_loss(log_probs, targets, input_lengths, target_lengths, options);
}
DEFINE_PRINT(CTCLoss)

// As in libtorch, these two read the member `weight`, and the other losses that of their options.
Tensor NLLLossImpl::forward(const Tensor& input, const Tensor& target) {
  return functional::nll_loss(input, target, NLLLossOptions(options).weight(weight));
}
DEFINE_PRINT(NLLLoss)

Tensor CrossEntropyLossImpl::forward(const Tensor& input, const Tensor& target) {
  return functional::cross_entropy(input, target, CrossEntropyLossOptions(options).weight(weight));
}
DEFINE_PRINT(CrossEntropyLoss)

// Any further statements register further weights.
#define DEFINE_WEIGHTS(Name, ...)                                           \
  Name##Impl::Name##Impl(Name##Options given) : options(std::move(given)) { \
    check_options(options);                                                 \
    Name##Impl::reset();                                                    \
  }                                                                         \
  void Name##Impl::reset() {                                                \
    weight = register_buffer("weight", options.weight());                   \
    __VA_ARGS__;                                                            \
  }
DEFINE_WEIGHTS(BCELoss)
DEFINE_WEIGHTS(BCEWithLogitsLoss, pos_weight = register_buffer("pos_weight", options.pos_weight()))
DEFINE_WEIGHTS(MultiLabelSoftMarginLoss)
DEFINE_WEIGHTS(MultiMarginLoss)
DEFINE_WEIGHTS(NLLLoss)
DEFINE_WEIGHTS(CrossEntropyLoss)

}  // namespace taper::nn
