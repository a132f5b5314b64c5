// Loss functions.
#include "ops/losses.h"

#include <numbers>

#include "core/check.h"
#include "ops/assertions.h"
#include "ops/expression.h"
#include "ops/own_derivative.h"
#include "ops/reductions.h"
#include "ops/row.h"
#include "taper/ops/distances.h"
#include "taper/ops/losses.h"
#include "taper/ops/special.h"

namespace taper {
namespace {

using Optional = const std::optional<Tensor>&;

bool is_given(Optional tensor) { return tensor && tensor->defined(); }

Tensor floating_error(const Tensor& self, const Tensor& target) {
  Tensor error = self - target;
  TAPER_CHECK(error.is_floating_point(), "expected floating-point operands, got ", self, " and ",
              target);
  return error;
}

void check_alike(const Tensor& self, const Tensor& target) {
  TAPER_CHECK(
      self.is_floating_point() && target.is_floating_point() && self.sizes() == target.sizes(),
      "expected a floating-point input and target of one shape, got ", self, " and ", target);
}

Tensor weighted(const Tensor& losses, Optional weight) {
  return is_given(weight) ? (losses * weight->expand_as(losses)).to(losses.dtype()) : losses;
}

int64_t class_dim(const Tensor& self) {
  TAPER_CHECK(self.dim() > 0 && self.is_floating_point(),
              "expected floating-point scores for each class, got ", self);
  return self.dim() == 1 ? 0 : 1;
}

// In a shape that broadcasts to `self`.
Tensor class_weights(const Tensor& self, Optional weight) {
  const int64_t dim = class_dim(self);
  Dims sizes(self.dim(), 1);
  sizes[dim] = self.size(dim);
  if (!is_given(weight)) return self.new_ones(sizes);
  TAPER_CHECK(weight->sizes().equals({sizes[dim]}) && weight->dtype() == self.dtype(),
              "expected a weight of ", self.dtype(), " [", sizes[dim], "], got ", *weight);
  return weight->view(sizes);
}

// A class for each position, of which some are ignored.
class Labels {
 public:
  Labels(const Tensor& self, const Tensor& target, Optional weight, int64_t ignore_index)
      : dim_(class_dim(self)) {
    Dims sizes = self.sizes();
    sizes.erase_at(dim_);
    TAPER_CHECK((target.dtype() == kLong || target.dtype() == kByte) &&
                    (target.sizes() == sizes || (self.dim() == 1 && target.numel() == 1)),
                "expected a target of int64 ", sizes, ", got ", target);
    const Tensor classes = target.to(kLong).reshape(sizes);
    ignored_ = classes == ignore_index;
    classes_ = classes.masked_fill(ignored_, 0).unsqueeze(dim_);
    if (is_given(weight)) weights_ = pick(class_weights(self, weight).expand_as(self));
  }

  Tensor pick(const Tensor& scores) const {
    return drop_ignored(scores.gather(dim_, classes_).squeeze(dim_));
  }
  Tensor drop_ignored(const Tensor& losses) const { return losses.masked_fill(ignored_, 0); }
  Tensor surprise(const Tensor& scores) const {
    return weights_.defined() ? -pick(scores) * weights_ : -pick(scores);
  }

  // A mean is weighted.
  Tensor finish(const Tensor& losses, int64_t reduction) const {
    if (reduction != Reduction::Mean) return reduce_losses(losses, reduction);
    return losses.sum() / (weights_.defined() ? weights_ : ignored_.logical_not()).sum();
  }

 private:
  int64_t dim_;
  Tensor weights_;  // of each position, if classes have any
  Tensor ignored_;
  Tensor classes_;
};

}  // namespace

Tensor reduce_losses(const Tensor& losses, int64_t reduction) {
  TAPER_CHECK(reduction >= Reduction::None && reduction <= Reduction::Sum,
              "expected the reduction 0 (none), 1 (mean) or 2 (sum), got ", reduction);
  if (reduction == Reduction::None) return losses;
  return reduction == Reduction::Mean ? losses.mean() : losses.sum();
}

Tensor l1_loss(const Tensor& self, const Tensor& target, int64_t reduction) {
  return reduce_losses((self - target).abs(), reduction);
}

Tensor mse_loss(const Tensor& self, const Tensor& target, int64_t reduction) {
  return reduce_losses(floating_error(self, target).square(), reduction);
}

Tensor smooth_l1_loss(const Tensor& self, const Tensor& target, int64_t reduction, double beta) {
  TAPER_CHECK(beta >= 0, "expected a beta of at least 0, got ", beta);
  const Tensor error = floating_error(self, target);
  const Tensor size = error.abs();
  if (beta == 0) return reduce_losses(size, reduction);
  return reduce_losses(where(size < beta, error.square() / (2 * beta), size - beta / 2), reduction);
}

Tensor huber_loss(const Tensor& self, const Tensor& target, int64_t reduction, double delta) {
  TAPER_CHECK(delta > 0, "expected a delta above 0, got ", delta);
  return smooth_l1_loss(self, target, reduction, delta) * delta;
}

Tensor binary_cross_entropy(const Tensor& self, const Tensor& target, Optional weight,
                            int64_t reduction) {
  check_alike(self, target);
  assert_all((minimum(self, target) >= 0) & (maximum(self, target) <= 1),
             "expected an input and a target from 0 to 1");
  // PyTorch's bounds, which keep the loss of a certain mistake finite, and its gradient.
  constexpr int kLeastLogarithm = -100;
  constexpr float kLeastVariance = 1e-12F;
  const auto compute = [&] {
    return (target - 1) * self.neg().log1p().clamp_min(kLeastLogarithm) -
           target * self.log().clamp_min(kLeastLogarithm);
  };
  const auto rule = [](Backward& pass) {
    const auto slope = [](Value g, Value p, Value t) {
      return g * (p - t) / apply(cpu::kernels::kRaise, {(1 - p) * p, kLeastVariance});
    };
    const Tensor p = pass.input(0);
    pass.give_if_wanted(0, [&] { return fused(slope, pass.gradient(), p, pass.input(1)); });
    pass.give_if_wanted(1, [&] { return pass.gradient() * -logit(p); });
  };
  const Tensor losses = with_derivative({self, target}, {.inputs = {0, 1}}, compute, rule);
  return reduce_losses(weighted(losses, weight), reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& self, const Tensor& target, Optional weight,
                                        Optional pos_weight, int64_t reduction) {
  check_alike(self, target);
  Tensor likelihood = log_sigmoid(self);
  if (is_given(pos_weight)) likelihood = weighted(likelihood, (*pos_weight - 1) * target + 1);
  return reduce_losses(weighted(((1 - target) * self - likelihood).to(target.dtype()), weight),
                       reduction);
}

Tensor nll_loss_nd(const Tensor& self, const Tensor& target, Optional weight, int64_t reduction,
                   int64_t ignore_index) {
  const Labels labels(self, target, weight, ignore_index);
  return labels.finish(labels.surprise(self), reduction);
}

Tensor cross_entropy_loss(const Tensor& self, const Tensor& target, Optional weight,
                          int64_t reduction, int64_t ignore_index, double label_smoothing) {
  TAPER_CHECK(label_smoothing >= 0 && label_smoothing <= 1,
              "expected a label_smoothing from 0 to 1, got ", label_smoothing);
  const int64_t dim = class_dim(self);
  if (label_smoothing == 0 && target.sizes() != self.sizes()) {
    return nll_loss_nd(self.log_softmax(dim), target, weight, reduction, ignore_index);
  }
  const Tensor surprise = -self.log_softmax(dim) * class_weights(self, weight);
  const double share = label_smoothing / double(self.size(dim));
  if (target.sizes() == self.sizes()) {
    check_alike(self, target);
    TAPER_CHECK(ignore_index < 0, "expected no ignore_index with probabilities as the target, got ",
                ignore_index);
    return reduce_losses((surprise * (target * (1 - label_smoothing) + share)).sum(dim), reduction);
  }
  const Labels labels(self, target, weight, ignore_index);
  const Tensor losses = labels.pick(surprise) * (1 - label_smoothing) +
                        labels.drop_ignored(surprise.sum(dim)) * share;
  return labels.finish(losses, reduction);
}

namespace {

// [samples, classes], from scores for one sample or for a batch.
Tensor score_rows(const Tensor& self) {
  TAPER_CHECK(self.is_floating_point() && self.dim() <= 2 && (self.dim() == 0 || self.size(-1) > 0),
              "expected one or more rows of floating-point scores, got ", self);
  return self.dim() == 2 ? self : self.reshape({1, self.numel()});
}

// By how much each score comes too close to the right one. As in PyTorch, NaN counts as 0.
Tensor shortfall(const Tensor& scores, const Tensor& right, const Scalar& margin) {
  const Tensor excess = margin - right + scores;
  return where(excess > 0, excess, 0);
}

// A row of the target lists its classes, up to the first -1. The second result marks them.
std::tuple<Tensor, Tensor> multilabel_margin_losses(const Tensor& self, const Tensor& target,
                                                    int64_t reduction) {
  const Tensor scores = score_rows(self);
  const bool fits = self.dim() == 2 ? target.sizes() == self.sizes()
                                    : target.dim() <= 1 && target.numel() == self.numel();
  TAPER_CHECK(target.dtype() == kLong && fits, "expected a target of int64 ", self.sizes(),
              ", got ", target);
  const Tensor listed = target.reshape(scores.sizes());
  assert_all((listed >= -1) & (listed < scores.size(1)), "expected classes or -1 as the target");
  const Tensor counts = (listed < 0).cumsum(1) == 0;
  const Tensor classes = listed.clamp_min(0);
  const Tensor is_target = zeros_like(classes).scatter_add(1, classes, counts.to(kLong)) > 0;
  const Tensor shortfalls =
      shortfall(scores.unsqueeze(1), scores.gather(1, classes).unsqueeze(2), 1);
  const Tensor losses =
      where(counts.unsqueeze(2) & ~is_target.unsqueeze(1), shortfalls, 0).sum({1, 2}) /
      scores.size(1);
  return {reduce_losses(self.dim() == 2 ? losses : losses.squeeze(0), reduction),
          is_target.to(self.dtype()).reshape(target.sizes())};
}

#define NLL_NAMES "self, target, weight=None, reduction=1, ignore_index=-100"

constexpr std::array kRows{
    op<l1_loss>("aten::l1_loss", "self, target, reduction=1"),
    op<mse_loss>("aten::mse_loss", "self, target, reduction=1"),
    op<smooth_l1_loss>("aten::smooth_l1_loss", "self, target, reduction=1, beta=1."),
    op<huber_loss>("aten::huber_loss", "self, target, reduction=1, delta=1."),
    op<binary_cross_entropy>("aten::binary_cross_entropy",
                             "self, target, weight=None, reduction=1"),
    op<binary_cross_entropy_with_logits>("aten::binary_cross_entropy_with_logits",
                                         "self, target, weight=None, pos_weight=None, reduction=1"),
    op<nll_loss_nd>("aten::nll_loss", NLL_NAMES),
    op<nll_loss_nd>("aten::nll_loss2d", NLL_NAMES),
    op<nll_loss_nd>("aten::nll_loss_nd", NLL_NAMES),
    op<cross_entropy_loss>("aten::cross_entropy_loss", NLL_NAMES ", label_smoothing=0."),
    op<kl_div>("aten::kl_div", "self, target, reduction=1, *, log_target=False"),
    op<soft_margin_loss>("aten::soft_margin_loss", "self, target, reduction=1"),
    op<margin_ranking_loss>("aten::margin_ranking_loss",
                            "input1, input2, target, margin=0., reduction=1"),
    op<hinge_embedding_loss>("aten::hinge_embedding_loss", "self, target, margin=1., reduction=1"),
    op<triplet_margin_loss>(
        "aten::triplet_margin_loss",
        "anchor, positive, negative, margin=1., p=2., eps=1e-06, swap=False, reduction=1"),
    op<cosine_embedding_loss>("aten::cosine_embedding_loss",
                              "input1, input2, target, margin=0., reduction=1"),
    op<poisson_nll_loss>("aten::poisson_nll_loss",
                         "input, target, log_input, full, eps, reduction"),
    op<multi_margin_loss>("aten::multi_margin_loss",
                          "self, target, p=1, margin=1, weight=None, reduction=1"),
    op<multilabel_margin_losses>("aten::multilabel_margin_loss_forward", "self, target, reduction"),
    op<multilabel_margin_loss>("aten::multilabel_margin_loss", "self, target, reduction=1"),
};

}  // namespace

Tensor nll_loss(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight,
                int64_t reduction, int64_t ignore_index) {
  return nll_loss_nd(self, target, weight, reduction, ignore_index);
}

Tensor nll_loss2d(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight,
                  int64_t reduction, int64_t ignore_index) {
  return nll_loss_nd(self, target, weight, reduction, ignore_index);
}

Tensor kl_div(const Tensor& self, const Tensor& target, int64_t reduction, bool log_target) {
  expect_floating(self);
  expect_floating(target);
  return reduce_losses(
      log_target ? target.exp() * (target - self) : xlogy(target, target) - target * self,
      reduction);
}

Tensor soft_margin_loss(const Tensor& self, const Tensor& target, int64_t reduction) {
  return reduce_losses((-self * target).exp().log1p(), reduction);
}

Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                           double margin, int64_t reduction) {
  TAPER_CHECK(input1.dim() == target.dim() && input2.dim() == target.dim(),
              "expected operands of one rank, got ", input1, ", ", input2, " and ", target);
  return reduce_losses((margin - target * (input1 - input2)).clamp_min(0), reduction);
}

Tensor hinge_embedding_loss(const Tensor& self, const Tensor& target, double margin,
                            int64_t reduction) {
  return reduce_losses(
      where(target != 1, (margin - self).clamp_min(0), 0) + where(target != -1, self, 0),
      reduction);
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           double margin, double p, double eps, bool swap, int64_t reduction) {
  TAPER_CHECK(positive.dim() == anchor.dim() && negative.dim() == anchor.dim(),
              "expected operands of one rank, got ", anchor, ", ", positive, " and ", negative);
  Tensor apart = pairwise_distance(anchor, negative, p, eps);
  if (swap) apart = minimum(apart, pairwise_distance(positive, negative, p, eps));
  return reduce_losses((margin + pairwise_distance(anchor, positive, p, eps) - apart).clamp_min(0),
                       reduction);
}

Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                             double margin, int64_t reduction) {
  TAPER_CHECK(target.dim() <= 1 && input1.dim() == target.dim() + 1 && input2.dim() == input1.dim(),
              "expected two vectors for each target, got ", input1, " and ", input2, " for ",
              target);
  const auto energy = [](const Tensor& x) { return x.square().sum(-1) + 1e-12; };
  const Tensor cosine = (input1 * input2).sum(-1) / (energy(input1) * energy(input2)).sqrt();
  return reduce_losses(
      where(target == 1, 1 - cosine, where(target == -1, (cosine - margin).clamp_min(0), 0)),
      reduction);
}

Tensor poisson_nll_loss(const Tensor& input, const Tensor& target, bool log_input, bool full,
                        double eps, int64_t reduction) {
  const Tensor losses =
      log_input ? input.exp() - target * input : input - target * (input + eps).log();
  if (!full) return reduce_losses(losses, reduction);
  const Tensor stirling =
      target * target.log() - target + (2 * std::numbers::pi * target).log() / 2;
  return reduce_losses(losses + stirling.masked_fill(target <= 1, 0), reduction);
}

Tensor multi_margin_loss(const Tensor& self, const Tensor& target, const Scalar& p,
                         const Scalar& margin, Optional weight, int64_t reduction) {
  const Tensor scores = score_rows(self);
  TAPER_CHECK(p.toDouble() == 1 || p.toDouble() == 2, "expected a p of 1 or 2, got ", p);
  TAPER_CHECK(target.dtype() == kLong && target.dim() <= 1 && target.numel() == scores.size(0),
              "expected a target of int64 [", scores.size(0), "], got ", target);
  const Tensor classes = target.reshape({scores.size(0), 1});
  const Tensor shortfalls =
      shortfall(scores, scores.gather(1, classes), margin).scatter(1, classes, 0);
  const Tensor weights = class_weights(scores, weight).expand_as(scores).gather(1, classes);
  const Tensor losses = (shortfalls.pow(p) * weights).mean(1);
  return reduce_losses(losses.view(target.sizes()), reduction);
}

Tensor multilabel_margin_loss(const Tensor& self, const Tensor& target, int64_t reduction) {
  return std::get<0>(multilabel_margin_losses(self, target, reduction));
}

OpList losses_ops() { return selected<kRows>(); }

}  // namespace taper
