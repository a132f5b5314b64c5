// Losses, and the distances that some of them use.
#pragma once

#include <functional>
#include <optional>

#include "taper/nn/layer.h"
#include "taper/ops/losses.h"

// In options: how the losses of a batch are joined.
#define TAPER_NN_REDUCTION                   \
 public:                                     \
  using reduction_t = detail::LossReduction; \
  TORCH_ARG(reduction_t, reduction) = kMean

// In options: lets a reduction stand for them, as in `MSELoss(kSum)`.
#define TAPER_NN_FROM_REDUCTION(Options)                        \
  Options() = default;                                          \
  Options(enumtype::kNone reduction) : reduction_(reduction) {} \
  Options(enumtype::kMean reduction) : reduction_(reduction) {} \
  Options(enumtype::kSum reduction) : reduction_(reduction) {}

namespace taper::enumtype {

// The form that ops take. kBatchMean gives a sum, which the caller divides.
template <class... Constants>
Reduction::Reduction reduction_get_enum(const std::variant<Constants...>& reduction) {
  if (std::holds_alternative<kNone>(reduction)) return Reduction::None;
  return std::holds_alternative<kMean>(reduction) ? Reduction::Mean : Reduction::Sum;
}

}  // namespace taper::enumtype

namespace taper::nn {
namespace detail {

using LossReduction = std::variant<enumtype::kNone, enumtype::kMean, enumtype::kSum>;

}  // namespace detail

struct CosineSimilarityOptions {
  TORCH_ARG(int64_t, dim) = 1;
  TORCH_ARG(double, eps) = 1e-8;
};

struct PairwiseDistanceOptions {
  TORCH_ARG(double, p) = 2;
  TORCH_ARG(double, eps) = 1e-6;
  TORCH_ARG(bool, keepdim) = false;
};

struct L1LossOptions {
  TAPER_NN_FROM_REDUCTION(L1LossOptions)
  TAPER_NN_REDUCTION;
};
using MSELossOptions = L1LossOptions;
using SoftMarginLossOptions = L1LossOptions;
using MultiLabelMarginLossOptions = L1LossOptions;

struct SmoothL1LossOptions {
  TAPER_NN_FROM_REDUCTION(SmoothL1LossOptions)
  TAPER_NN_REDUCTION;
  TORCH_ARG(std::optional<double>, beta);
};

struct HuberLossOptions {
  TAPER_NN_FROM_REDUCTION(HuberLossOptions)
  TAPER_NN_REDUCTION;
  TORCH_ARG(double, delta) = 1;
};

struct KLDivLossOptions {
  using reduction_t =
      std::variant<enumtype::kNone, enumtype::kBatchMean, enumtype::kSum, enumtype::kMean>;

  TAPER_NN_FROM_REDUCTION(KLDivLossOptions)
  KLDivLossOptions(enumtype::kBatchMean reduction) : reduction_(reduction) {}
  TORCH_ARG(reduction_t, reduction) = kMean;
  TORCH_ARG(bool, log_target) = false;
};

struct BCELossOptions {
  TORCH_ARG(Tensor, weight);
  TAPER_NN_REDUCTION;
};
using MultiLabelSoftMarginLossOptions = BCELossOptions;

struct BCEWithLogitsLossOptions {
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(Tensor, pos_weight);
  TAPER_NN_REDUCTION;
};

struct NLLLossOptions {
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(int64_t, ignore_index) = -100;
  TAPER_NN_REDUCTION;
};

struct CrossEntropyLossOptions {
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(int64_t, ignore_index) = -100;
  TORCH_ARG(double, label_smoothing) = 0;
  TAPER_NN_REDUCTION;
};

struct PoissonNLLLossOptions {
  TORCH_ARG(bool, log_input) = true;
  TORCH_ARG(bool, full) = false;
  TORCH_ARG(double, eps) = 1e-8;
  TAPER_NN_REDUCTION;
};

struct CTCLossOptions {
  TORCH_ARG(int64_t, blank) = 0;
  TORCH_ARG(bool, zero_infinity) = false;
  TAPER_NN_REDUCTION;
};

struct HingeEmbeddingLossOptions {
  TORCH_ARG(double, margin) = 1;
  TAPER_NN_REDUCTION;
};

struct MarginRankingLossOptions {
  TORCH_ARG(double, margin) = 0;
  TAPER_NN_REDUCTION;
};
using CosineEmbeddingLossOptions = MarginRankingLossOptions;

struct MultiMarginLossOptions {
  TORCH_ARG(int64_t, p) = 1;
  TORCH_ARG(double, margin) = 1;
  TORCH_ARG(Tensor, weight);
  TAPER_NN_REDUCTION;
};
TAPER_API void check_options(const MultiMarginLossOptions& options);

struct TripletMarginLossOptions {
  TORCH_ARG(double, margin) = 1;
  TORCH_ARG(double, p) = 2;
  TORCH_ARG(double, eps) = 1e-6;
  TORCH_ARG(bool, swap) = false;
  TAPER_NN_REDUCTION;
};

struct TripletMarginWithDistanceLossOptions {
  using distance_function_t = std::function<Tensor(const Tensor&, const Tensor&)>;

  TORCH_ARG(std::optional<distance_function_t>, distance_function);
  TORCH_ARG(double, margin) = 1;
  TORCH_ARG(bool, swap) = false;
  TAPER_NN_REDUCTION;
};
#undef TAPER_NN_FROM_REDUCTION
#undef TAPER_NN_REDUCTION

namespace functional {

using CosineSimilarityFuncOptions = CosineSimilarityOptions;
using PairwiseDistanceFuncOptions = PairwiseDistanceOptions;
using L1LossFuncOptions = L1LossOptions;
using MSELossFuncOptions = MSELossOptions;
using SoftMarginLossFuncOptions = SoftMarginLossOptions;
using MultilabelMarginLossFuncOptions = MultiLabelMarginLossOptions;
using SmoothL1LossFuncOptions = SmoothL1LossOptions;
using HuberLossFuncOptions = HuberLossOptions;
using KLDivFuncOptions = KLDivLossOptions;
using BinaryCrossEntropyFuncOptions = BCELossOptions;
using MultilabelSoftMarginLossFuncOptions = MultiLabelSoftMarginLossOptions;
using BinaryCrossEntropyWithLogitsFuncOptions = BCEWithLogitsLossOptions;
using NLLLossFuncOptions = NLLLossOptions;
using CrossEntropyFuncOptions = CrossEntropyLossOptions;
using PoissonNLLLossFuncOptions = PoissonNLLLossOptions;
using CTCLossFuncOptions = CTCLossOptions;
using HingeEmbeddingLossFuncOptions = HingeEmbeddingLossOptions;
using MarginRankingLossFuncOptions = MarginRankingLossOptions;
using CosineEmbeddingLossFuncOptions = CosineEmbeddingLossOptions;
using MultiMarginLossFuncOptions = MultiMarginLossOptions;
using TripletMarginLossFuncOptions = TripletMarginLossOptions;
using TripletMarginWithDistanceLossFuncOptions = TripletMarginWithDistanceLossOptions;

TAPER_API Tensor cosine_similarity(const Tensor& x1, const Tensor& x2,
                                   const CosineSimilarityFuncOptions& options = {});
TAPER_API Tensor pairwise_distance(const Tensor& x1, const Tensor& x2,
                                   const PairwiseDistanceFuncOptions& options = {});
TAPER_API Tensor pdist(const Tensor& input, double p = 2);

#define TAPER_NN_LOSS(name, Options) \
  TAPER_API Tensor name(const Tensor& input, const Tensor& target, const Options& options = {})
TAPER_NN_LOSS(l1_loss, L1LossOptions);
TAPER_NN_LOSS(mse_loss, MSELossOptions);
TAPER_NN_LOSS(soft_margin_loss, SoftMarginLossOptions);
TAPER_NN_LOSS(multilabel_margin_loss, MultiLabelMarginLossOptions);
TAPER_NN_LOSS(smooth_l1_loss, SmoothL1LossOptions);
TAPER_NN_LOSS(huber_loss, HuberLossOptions);
TAPER_NN_LOSS(kl_div, KLDivLossOptions);
TAPER_NN_LOSS(binary_cross_entropy, BCELossOptions);
TAPER_NN_LOSS(multilabel_soft_margin_loss, MultiLabelSoftMarginLossOptions);
TAPER_NN_LOSS(binary_cross_entropy_with_logits, BCEWithLogitsLossOptions);
TAPER_NN_LOSS(nll_loss, NLLLossOptions);
TAPER_NN_LOSS(cross_entropy, CrossEntropyLossOptions);
TAPER_NN_LOSS(poisson_nll_loss, PoissonNLLLossOptions);
TAPER_NN_LOSS(hinge_embedding_loss, HingeEmbeddingLossOptions);
TAPER_NN_LOSS(multi_margin_loss, MultiMarginLossOptions);
#undef TAPER_NN_LOSS

// The options must have no beta of their own.
TAPER_API Tensor smooth_l1_loss(const Tensor& input, const Tensor& target,
                                const SmoothL1LossOptions& options, double beta);
TAPER_API Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2,
                                     const Tensor& target,
                                     const MarginRankingLossOptions& options = {});
TAPER_API Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2,
                                       const Tensor& target,
                                       const CosineEmbeddingLossOptions& options = {});
TAPER_API Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive,
                                     const Tensor& negative,
                                     const TripletMarginLossOptions& options = {});
TAPER_API Tensor triplet_margin_with_distance_loss(
    const Tensor& anchor, const Tensor& positive, const Tensor& negative,
    const TripletMarginWithDistanceLossOptions& options = {});
TAPER_API Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets,
                          const Tensor& input_lengths, const Tensor& target_lengths,
                          const CTCLossOptions& options = {});

}  // namespace functional

TAPER_NN_LAYER(CosineSimilarity, CosineSimilarityOptions, const Tensor& x1, const Tensor& x2);
TAPER_NN_LAYER(PairwiseDistance, PairwiseDistanceOptions, const Tensor& x1, const Tensor& x2);

#define TAPER_NN_LOSS(Name) \
  TAPER_NN_LAYER(Name, Name##Options, const Tensor& input, const Tensor& target)
TAPER_NN_LOSS(L1Loss);
TAPER_NN_LOSS(MSELoss);
TAPER_NN_LOSS(SoftMarginLoss);
TAPER_NN_LOSS(MultiLabelMarginLoss);
TAPER_NN_LOSS(SmoothL1Loss);
TAPER_NN_LOSS(HuberLoss);
TAPER_NN_LOSS(KLDivLoss);
TAPER_NN_LOSS(PoissonNLLLoss);
TAPER_NN_LOSS(HingeEmbeddingLoss);
#undef TAPER_NN_LOSS

TAPER_NN_LAYER(MarginRankingLoss, MarginRankingLossOptions, const Tensor& input1,
               const Tensor& input2, const Tensor& target);
TAPER_NN_LAYER(CosineEmbeddingLoss, CosineEmbeddingLossOptions, const Tensor& input1,
               const Tensor& input2, const Tensor& target);
TAPER_NN_LAYER(TripletMarginLoss, TripletMarginLossOptions, const Tensor& anchor,
               const Tensor& positive, const Tensor& negative);
TAPER_NN_LAYER(TripletMarginWithDistanceLoss, TripletMarginWithDistanceLossOptions,
               const Tensor& anchor, const Tensor& positive, const Tensor& negative);
TAPER_NN_LAYER(CTCLoss, CTCLossOptions, const Tensor& log_probs, const Tensor& targets,
               const Tensor& input_lengths, const Tensor& target_lengths);

// A loss whose weights are buffers, so that they move and are saved with it.
#define TAPER_NN_WEIGHTED_LOSS(Name, ...)                      \
  class TAPER_API Name##Impl : public Cloneable<Name##Impl> {  \
   public:                                                     \
    explicit Name##Impl(Name##Options given = {});             \
    Tensor forward(const Tensor& input, const Tensor& target); \
    void reset() override;                                     \
    void pretty_print(std::ostream& stream) const override;    \
                                                               \
    Name##Options options;                                     \
    Tensor __VA_ARGS__;                                        \
  };                                                           \
  TORCH_MODULE(Name)
TAPER_NN_WEIGHTED_LOSS(BCELoss, weight);
TAPER_NN_WEIGHTED_LOSS(BCEWithLogitsLoss, weight, pos_weight);
TAPER_NN_WEIGHTED_LOSS(MultiLabelSoftMarginLoss, weight);
TAPER_NN_WEIGHTED_LOSS(MultiMarginLoss, weight);
TAPER_NN_WEIGHTED_LOSS(NLLLoss, weight);
TAPER_NN_WEIGHTED_LOSS(CrossEntropyLoss, weight);
#undef TAPER_NN_WEIGHTED_LOSS

}  // namespace taper::nn
