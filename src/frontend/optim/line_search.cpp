#include "frontend/optim/line_search.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace taper::optim {
namespace {

constexpr double kLeastDecrease = 1e-4;  // of what the first slope promises
constexpr double kSteepestEnd = 0.9;     // of the first slope
constexpr double kLeastMove = 1e-9;
constexpr int kMostRetries = 25;

// Where the cubic through two trials is least, within limits.
double interpolate(const Trial& a, const Trial& b, double shortest, double longest) {
  const Trial& near = a.length <= b.length ? a : b;
  const Trial& far = a.length <= b.length ? b : a;
  const double bend = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.length - b.length);
  const double root = std::sqrt(bend * bend - a.slope * b.slope);
  if (std::isnan(root)) return (shortest + longest) / 2;
  const double share = (far.slope + root - bend) / (far.slope - near.slope + 2 * root);
  return std::min(std::max(far.length - (far.length - near.length) * share, shortest), longest);
}

class Search {
 public:
  Search(const std::function<Trial(double)>& attempt, const Trial& start)
      : attempt_(attempt), start_(start) {}

  // Lengthens the step until it is good, or a good one must lie behind it.
  void bracket(double length) {
    Trial previous = start_;
    Trial trial = attempt_(length);
    for (; retries_ < kMostRetries; ++retries_) {
      const bool rose = falls_too_little(trial) || (retries_ > 1 && trial.loss >= previous.loss);
      done_ = !rose && is_flat(trial);
      if (done_) return set_ends(trial, trial);
      if (rose || trial.slope >= 0) return set_ends(previous, trial);
      const double shortest = trial.length + 0.01 * (trial.length - previous.length);
      const double next = interpolate(previous, trial, shortest, trial.length * 10);
      previous = std::exchange(trial, attempt_(next));
    }
    set_ends(start_, trial);
  }

  // Narrows the bracket.
  Trial zoom(double reach) {
    for (; !done_ && retries_ < kMostRetries; ++retries_) {
      const Trial trial = attempt_(next_length());
      Trial& low = ends_[low_];
      Trial& high = ends_[1 - low_];
      if (falls_too_little(trial) || trial.loss >= low.loss) {
        high = trial;
        find_low_end();
      } else {
        done_ = is_flat(trial);
        if (!done_ && trial.slope * (high.length - low.length) >= 0) high = low;
        low = trial;
      }
      if (std::abs(high.length - low.length) * reach < kLeastMove) break;
    }
    return ends_[low_];
  }

 private:
  bool falls_too_little(const Trial& trial) const {
    return trial.loss > start_.loss + kLeastDecrease * trial.length * start_.slope;
  }

  bool is_flat(const Trial& trial) const {
    return std::abs(trial.slope) <= -kSteepestEnd * start_.slope;
  }

  void find_low_end() { low_ = ends_[0].loss <= ends_[1].loss ? 0 : 1; }

  void set_ends(const Trial& first, const Trial& second) {
    ends_ = {first, second};
    find_low_end();
  }

  // A length close to an end narrows little, so it is allowed once but not twice running.
  double next_length() {
    const auto [shortest, longest] = std::minmax(ends_[0].length, ends_[1].length);
    const double length = interpolate(ends_[0], ends_[1], shortest, longest);
    const double margin = 0.1 * (longest - shortest);
    const double gap = std::min(longest - length, length - shortest);
    const bool moves_in = gap < margin && (was_close_ || gap <= 0);
    was_close_ = gap < margin && !moves_in;
    if (!moves_in) return length;
    return longest - length < length - shortest ? longest - margin : shortest + margin;
  }

  const std::function<Trial(double)>& attempt_;
  const Trial& start_;
  std::array<Trial, 2> ends_;
  size_t low_ = 0;  // the end with the lower loss
  int retries_ = 0;
  bool done_ = false;
  bool was_close_ = false;
};

}  // namespace

Trial search_line(const std::function<Trial(double length)>& attempt, const Trial& start,
                  double first_length, double reach) {
  Search search(attempt, start);
  search.bracket(first_length);
  return search.zoom(reach);
}

}  // namespace taper::optim
