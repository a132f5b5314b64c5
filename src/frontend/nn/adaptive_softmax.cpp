// A softmax over many classes, which spends less on the rare ones.
#include "taper/nn/adaptive_softmax.h"

#include <algorithm>
#include <cmath>

#include "frontend/nn/layers.h"
#include "taper/ops/joins.h"
#include "taper/ops/searching.h"

namespace taper::nn {
namespace {

Tensor pick(const Tensor& rows, const Tensor& columns) {
  return rows.gather(1, columns.unsqueeze(1)).squeeze(1);
}

Tensor positions_of(const Tensor& mask) { return nonzero(mask).squeeze(1); }

}  // namespace

AdaptiveLogSoftmaxWithLossImpl::AdaptiveLogSoftmaxWithLossImpl(int64_t in_features,
                                                               int64_t n_classes,
                                                               std::vector<int64_t> cluster_starts)
    : AdaptiveLogSoftmaxWithLossImpl(
          AdaptiveLogSoftmaxWithLossOptions(in_features, n_classes, std::move(cluster_starts))) {}

AdaptiveLogSoftmaxWithLossImpl::AdaptiveLogSoftmaxWithLossImpl(
    AdaptiveLogSoftmaxWithLossOptions given)
    : options(std::move(given)) {
  AdaptiveLogSoftmaxWithLossImpl::reset();
}

void AdaptiveLogSoftmaxWithLossImpl::reset() {
  cutoffs = options.cutoffs();
  cutoffs.push_back(options.n_classes());
  TAPER_CHECK(cutoffs.size() > 1 && cutoffs[0] > 0 &&
                  std::ranges::adjacent_find(cutoffs, std::greater_equal()) == cutoffs.end(),
              "expected cutoffs that increase from at least 1 to at most ", options.n_classes() - 1,
              ", got ", options.cutoffs());
  TAPER_CHECK(options.div_value() > 0, "expected a positive div_value, got ", options.div_value());
  shortlist_size = cutoffs[0];
  n_clusters = std::ssize(options.cutoffs());
  head_size = shortlist_size + n_clusters;

  const int64_t features = options.in_features();
  head =
      register_module("head", Linear(LinearOptions(features, head_size).bias(options.head_bias())));
  tail = register_module("tail", ModuleList());
  for (int64_t cluster = 0; cluster < n_clusters; ++cluster) {
    const int64_t hidden =
        Scalar(double(features) / std::pow(options.div_value(), cluster + 1)).toLong();
    const int64_t classes = cutoffs[cluster + 1] - cutoffs[cluster];
    // libtorch draws these in the order in which GCC evaluates arguments.
    const Linear expand(LinearOptions(hidden, classes).bias(false));
    const Linear shrink(LinearOptions(features, hidden).bias(false));
    tail->push_back(Sequential(shrink, expand));
  }
}

void AdaptiveLogSoftmaxWithLossImpl::reset_parameters() {
  apply([](Module& module) {
    if (auto* linear = module.as<Linear>()) linear->reset_parameters();
  });
}

Tensor AdaptiveLogSoftmaxWithLossImpl::cluster_log_prob(int64_t cluster, const Tensor& input) {
  return tail->at<SequentialImpl>(cluster).forward(input).log_softmax(1);
}

ASMoutput AdaptiveLogSoftmaxWithLossImpl::forward(const Tensor& input, const Tensor& target) {
  TAPER_CHECK(target.dim() <= 1 && input.dim() == target.dim() + 1 &&
                  (target.dim() == 0 || input.size(0) == target.size(0)),
              "expected a row of features for each target, got ", input, " and ", target);
  if (target.dim() == 0) {
    const ASMoutput batch = forward(input.unsqueeze(0), target.unsqueeze(0));
    return {batch.output.squeeze(0), batch.loss};
  }
  TAPER_CHECK(((target >= 0) & (target < options.n_classes())).all().item<bool>(),
              "expected targets from 0 to ", options.n_classes() - 1, ", got them from ",
              target.min().item(), " to ", target.max().item());
  Tensor in_head = target;
  Tensor output = input.new_zeros(target.sizes());
  for (int64_t cluster = 0; cluster < n_clusters; ++cluster) {
    const Tensor is_member = (target >= cutoffs[cluster]) & (target < cutoffs[cluster + 1]);
    const Tensor rows = positions_of(is_member);
    if (rows.numel() == 0) continue;
    in_head = in_head.masked_fill(is_member, shortlist_size + cluster);
    output = output.index_copy(0, rows,
                               pick(cluster_log_prob(cluster, input.index_select(0, rows)),
                                    target.index_select(0, rows) - cutoffs[cluster]));
  }
  output = output + pick(head(input).log_softmax(1), in_head);
  return {output, -output.detach().mean().item<double>()};
}

Tensor AdaptiveLogSoftmaxWithLossImpl::log_prob(const Tensor& input) {
  return _get_full_log_prob(input, head(input));
}

Tensor AdaptiveLogSoftmaxWithLossImpl::_get_full_log_prob(const Tensor& input,
                                                          const Tensor& head_output) {
  const Tensor of_head = head_output.log_softmax(1);
  std::vector<Tensor> parts{of_head.narrow(1, 0, shortlist_size)};
  for (int64_t cluster = 0; cluster < n_clusters; ++cluster)
    parts.push_back(cluster_log_prob(cluster, input) +
                    of_head.narrow(1, shortlist_size + cluster, 1));
  return cat(parts, 1);
}

Tensor AdaptiveLogSoftmaxWithLossImpl::predict(const Tensor& input) {
  const Tensor head_output = head(input);
  Tensor best = head_output.argmax(1);
  // A class of the shortlist that beats every cluster also beats their members.
  const Tensor rows = positions_of(best >= shortlist_size);
  if (rows.numel() == 0) return best;
  return best.index_copy(
      0, rows,
      _get_full_log_prob(input.index_select(0, rows), head_output.index_select(0, rows)).argmax(1));
}

void AdaptiveLogSoftmaxWithLossImpl::pretty_print(std::ostream& stream) const {
  stream << "torch::nn::AdaptiveLogSoftmaxWithLoss";
}

}  // namespace taper::nn
