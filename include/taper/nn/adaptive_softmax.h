// A softmax over many classes, which spends less on the rare ones.
#pragma once

#include <vector>

#include "taper/nn/containers.h"
#include "taper/nn/linear.h"

namespace taper::nn {

// Classes are sorted from common to rare. Each cutoff starts a cluster, whose hidden size is that
// of the one before over `div_value`.
struct AdaptiveLogSoftmaxWithLossOptions {
  AdaptiveLogSoftmaxWithLossOptions(int64_t in_features, int64_t n_classes,
                                    std::vector<int64_t> cutoffs)
      : in_features_(in_features), n_classes_(n_classes), cutoffs_(std::move(cutoffs)) {}
  TORCH_ARG(int64_t, in_features);
  TORCH_ARG(int64_t, n_classes);
  TORCH_ARG(std::vector<int64_t>, cutoffs);
  TORCH_ARG(double, div_value) = 4;
  TORCH_ARG(bool, head_bias) = false;
};

// The log-probability of each target, and the negative of their mean.
struct ASMoutput {
  ASMoutput(Tensor log_probs, double mean_loss) : output(std::move(log_probs)), loss(mean_loss) {}

  Tensor output;
  double loss;
};

class TAPER_API AdaptiveLogSoftmaxWithLossImpl : public Cloneable<AdaptiveLogSoftmaxWithLossImpl> {
 public:
  AdaptiveLogSoftmaxWithLossImpl(int64_t in_features, int64_t n_classes,
                                 std::vector<int64_t> cluster_starts);
  explicit AdaptiveLogSoftmaxWithLossImpl(AdaptiveLogSoftmaxWithLossOptions given);

  ASMoutput forward(const Tensor& input, const Tensor& target);
  // For all classes.
  Tensor log_prob(const Tensor& input);
  Tensor _get_full_log_prob(const Tensor& input, const Tensor& head_output);
  Tensor predict(const Tensor& input);

  void reset() override;
  void reset_parameters();
  void pretty_print(std::ostream& stream) const override;

  AdaptiveLogSoftmaxWithLossOptions options;
  // Those of the options, and then the number of classes.
  std::vector<int64_t> cutoffs;
  int64_t shortlist_size = 0;
  int64_t n_clusters = 0;
  int64_t head_size = 0;
  Linear head = nullptr;
  ModuleList tail = nullptr;

 private:
  Tensor cluster_log_prob(int64_t cluster, const Tensor& input);
};
TORCH_MODULE(AdaptiveLogSoftmaxWithLoss);

}  // namespace taper::nn
