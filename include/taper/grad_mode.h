// Whether the thread's ops record what backward needs.
#pragma once

#include "taper/api.h"

namespace taper {

struct TAPER_API GradMode {
  static bool is_enabled();
  static void set_enabled(bool on);
};

class AutoGradMode {
 public:
  explicit AutoGradMode(bool on) { GradMode::set_enabled(on); }
  ~AutoGradMode() { GradMode::set_enabled(was_on_); }
  AutoGradMode(const AutoGradMode&) = delete;
  AutoGradMode& operator=(const AutoGradMode&) = delete;

 private:
  bool was_on_ = GradMode::is_enabled();
};

struct NoGradGuard : AutoGradMode {
  NoGradGuard() : AutoGradMode(false) {}
};

// It saves no more than NoGradGuard does, so its tensors are ordinary ones.
class TAPER_API InferenceMode {
 public:
  explicit InferenceMode(bool on = true);
  ~InferenceMode();

  static bool is_enabled();

 private:
  AutoGradMode grad_mode_;
  bool was_on_;
};

}  // namespace taper
