// Schedulers, which change an optimizer's learning rates. The optimizer must outlive them.
#pragma once

#include <vector>

#include "taper/optim/optimizer.h"

namespace taper::optim {

class TAPER_API LRScheduler {
 public:
  LRScheduler(Optimizer& optimizer) : optimizer_(optimizer) {}
  virtual ~LRScheduler() = default;

  // Gives each group its rate from `get_lrs`, and then counts the step.
  void step();

 protected:
  virtual std::vector<double> get_lrs() = 0;
  std::vector<double> get_current_lrs() const;

  unsigned step_count_ = 0;

 private:
  Optimizer& optimizer_;
};

// Multiplies the rates by `gamma` after every `step_size` steps.
class TAPER_API StepLR : public LRScheduler {
 public:
  StepLR(Optimizer& optimizer, unsigned step_size, double gamma = 0.1);

 private:
  std::vector<double> get_lrs() override;

  unsigned step_size_;
  double gamma_;
};

// Multiplies the rates by `factor` when more than `patience` steps have not improved a metric.
class TAPER_API ReduceLROnPlateauScheduler {
 public:
  enum SchedulerMode { min, max };
  enum ThresholdMode { rel, abs };

  // `min_lr` is empty, or has a floor for each group. A change of at most `eps` is not made.
  ReduceLROnPlateauScheduler(Optimizer& optimizer, SchedulerMode mode = min, float factor = 0.1F,
                             int patience = 10, double threshold = 1e-4,
                             ThresholdMode threshold_mode = rel, int cooldown = 0,
                             const std::vector<float>& min_lr = {}, double eps = 1e-8,
                             bool verbose = false);
  virtual ~ReduceLROnPlateauScheduler() = default;

  void step(float metric);

 private:
  bool improves(float metric) const;
  void reduce_rates();

  Optimizer& optimizer_;
  SchedulerMode mode_;
  float factor_;
  int patience_;
  double threshold_;
  ThresholdMode threshold_mode_;
  int cooldown_;
  std::vector<float> floors_;
  double eps_;
  bool verbose_;

  float best_;
  int steps_ = 0;
  int bad_steps_ = 0;
  int cooldown_left_ = 0;
};

}  // namespace taper::optim
