// Connectionist temporal classification: the loss of a transcript whose timing is not known. A path
// goes through states, which are the transcript's labels with a blank before, between and after.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/check.h"
#include "ops/losses.h"
#include "ops/own_derivative.h"
#include "ops/row.h"
#include "ops/values.h"
#include "taper/ops/joins.h"
#include "taper/ops/literals.h"
#include "taper/ops/losses.h"
#include "taper/ops/padding.h"

namespace taper {
namespace {

constexpr double kImpossible = -HUGE_VAL;

// A length for each sequence of the batch.
struct Lengths {
  Lengths(IntArrayRef given, const Tensor& log_probs, int64_t limit)
      : each(tensor(given.vec(), log_probs.options().dtype(kLong))) {
    const auto fits = [&](int64_t length) { return length >= 0 && length <= limit; };
    TAPER_CHECK(std::ssize(given) == log_probs.size(1) && std::ranges::all_of(given, fits),
                "expected ", log_probs.size(1), " lengths from 0 to ", limit, ", got ", given);
    longest = std::ranges::max(given);
    total = std::accumulate(given.begin(), given.end(), int64_t{0});
  }

  Tensor each;
  int64_t longest = 0;
  int64_t total = 0;
};

// [batch, states]. The targets are a row for each sequence, or all in one vector.
Tensor labels_of_states(const Tensor& targets, const Lengths& lengths, int64_t blank) {
  const int64_t batch = lengths.each.size(0);
  TAPER_CHECK(targets.size(0) == (targets.dim() == 1 ? lengths.total : batch), "expected ", batch,
              " rows of targets, or ", lengths.total, " in a vector, got ", targets);
  const Tensor places = arange(lengths.longest, lengths.each.options());
  const Tensor is_padding = places >= lengths.each.unsqueeze(1);
  const Tensor starts = (lengths.each.cumsum(0) - lengths.each).unsqueeze(1);
  const Tensor rows = targets.dim() == 1
                          ? targets.take((starts + places).masked_fill(is_padding, 0))
                          : targets.narrow(1, 0, lengths.longest);
  Tensor labels = places.new_full({batch, 2 * lengths.longest + 1}, blank);
  labels.slice(1, 1, std::nullopt, 2).copy_(rows.to(kLong).masked_fill(is_padding, blank));
  return labels;
}

// Along the last dimension. Unlike logsumexp, and as in PyTorch, it gives NaN for +infinity.
Tensor add_probabilities(const Tensor& logarithms) {
  const Tensor peak = logarithms.amax(-1);
  const Tensor shift = peak.masked_fill(peak == kImpossible, 0);
  return (logarithms - shift.unsqueeze(-1)).exp().sum(-1).log() + shift;
}

// [batch, steps + 1, states]: the logarithm of the probability of all paths that are in a state
// after so many steps.
Tensor forward_probabilities(const Tensor& log_probs, const Tensor& labels) {
  const auto predecessors = [](const Tensor& states, double outside) {
    return constant_pad_nd(states, {2, 0}, outside).unfold(1, 3, 1);
  };
  // A path may stay, go on, or skip the blank between two different labels.
  const Tensor is_barred =
      (predecessors(labels, -1) == labels.unsqueeze(-1)) & (arange(3, labels.options()) == 0);
  const Tensor states = arange(labels.size(1), labels.options());
  std::vector<Tensor> history{
      log_probs.new_zeros(labels.sizes()).masked_fill(states > 0, kImpossible)};
  for (int64_t step = 0; step < log_probs.size(0); ++step) {
    const Tensor emitted = log_probs[step].gather(1, labels);
    if (step == 0) {
      history.push_back(emitted.masked_fill(states > 1, kImpossible));
      continue;
    }
    const Tensor ways =
        predecessors(history.back(), kImpossible).masked_fill(is_barred, kImpossible);
    history.push_back(add_probabilities(ways) + emitted);
  }
  return stack(history, 1);
}

Tensor negative_log_likelihood(const Tensor& history, const Tensor& steps, const Tensor& lengths) {
  const Tensor sequences = arange(history.size(0), steps.options());
  const auto ending_in = [&](const Tensor& state) {
    return index(history, {sequences, steps, state});
  };
  const Tensor in_blank = ending_in(lengths * 2);
  const Tensor either = add_probabilities(stack({in_blank, ending_in(lengths * 2 - 1)}, 1));
  return -where(lengths == 0, in_blank, either);
}

// PyTorch's gradient is that of the scores before a log_softmax, which passes it on unchanged.
struct Transcription {
  static constexpr PrimitiveTraits kTraits{.name = "ctc loss"};
  enum Input : uint8_t { kScores, kLabels, kSteps, kLengths, kHistory };
  bool zero_infinity;

  static Kept kept(Places /*wanted*/) { return {.inputs = Places::from(0)}; }

  void derive(Backward& pass) const {
    TAPER_CHECK(!GradMode::is_enabled(), "taper has no second derivative for ctc_loss");
    const Tensor scores = pass.input(kScores).transpose(0, 1);
    const Tensor labels = pass.input(kLabels);
    const Tensor steps = pass.input(kSteps);
    const Tensor lengths = pass.input(kLengths);
    const Tensor history = pass.input(kHistory);
    // How many steps and states follow each one. Beyond a sequence's end that is negative.
    const Tensor later_steps =
        (steps.unsqueeze(1) - 1 - arange(scores.size(1), steps.options())).unsqueeze(2);
    const Tensor later_states = lengths.unsqueeze(1) * 2 - arange(labels.size(1), steps.options());
    const auto reversed = [](const Tensor& tensor, int64_t dim, const Tensor& later) {
      return tensor.gather(dim, later.clamp_min(0).expand_as(tensor));
    };
    // The paths from a state to the end are those that reach it when all runs backwards.
    const Tensor backwards = forward_probabilities(reversed(scores, 1, later_steps).transpose(0, 1),
                                                   reversed(labels, 1, later_states));
    const Tensor future =
        reversed(reversed(backwards.slice(1, 1), 1, later_steps), 2, later_states.unsqueeze(1));
    const Tensor shown = labels.unsqueeze(1).expand_as(future);
    const Tensor losses = negative_log_likelihood(history, steps, lengths).view({-1, 1, 1});
    const Tensor visits = (history.slice(1, 1) + losses + future - scores.gather(2, shown))
                              .exp()
                              .masked_fill(later_states.unsqueeze(1) < 0, 0);
    const Tensor slopes = scores.exp().scatter_add(2, shown, -visits);
    const Tensor is_unused = zero_infinity ? (later_steps < 0) | losses.isinf() : later_steps < 0;
    pass.give(
        kScores,
        (slopes * pass.gradient().reshape({-1, 1, 1})).masked_fill(is_unused, 0).transpose(0, 1));
  }
};

Tensor loss_of_each(const Tensor& log_probs, const Tensor& targets, IntArrayRef input_lengths,
                    IntArrayRef target_lengths, int64_t blank, bool zero_infinity) {
  TAPER_CHECK(log_probs.dim() == 3 && log_probs.numel() > 0 && log_probs.is_floating_point(),
              "expected floating-point scores [steps, batch, labels], got ", log_probs);
  TAPER_CHECK((targets.dim() == 1 || targets.dim() == 2) &&
                  (targets.dtype() == kLong || targets.dtype() == kInt),
              "expected targets as a vector or matrix of int64 or int32, got ", targets);
  TAPER_CHECK(blank >= 0 && blank < log_probs.size(2), "expected a blank among the ",
              log_probs.size(2), " labels, got ", blank);
  const Lengths inputs(input_lengths, log_probs, log_probs.size(0));
  const Lengths outputs(target_lengths, log_probs, targets.size(-1));
  const Tensor labels = labels_of_states(targets, outputs, blank);
  const Tensor history = forward_probabilities(as_constant(log_probs), labels);
  return as_one_step(
      Transcription{zero_infinity}, {log_probs, labels, inputs.each, outputs.each, history}, [&] {
        const Tensor losses = negative_log_likelihood(history, inputs.each, outputs.each);
        return zero_infinity ? losses.masked_fill(losses == HUGE_VAL, 0) : losses;
      });
}

std::vector<int64_t> read_lengths(const Tensor& lengths) {
  TAPER_CHECK(isIntegralType(lengths.dtype(), /*include_bool=*/false),
              "expected integers as lengths, got ", lengths);
  return read_integers(lengths);
}

Tensor ctc_loss_of_tensors(const Tensor& log_probs, const Tensor& targets,
                           const Tensor& input_lengths, const Tensor& target_lengths, int64_t blank,
                           int64_t reduction, bool zero_infinity) {
  return ctc_loss(log_probs, targets, read_lengths(input_lengths), read_lengths(target_lengths),
                  blank, reduction, zero_infinity);
}

#define CTC_NAMES \
  "log_probs, targets, input_lengths, target_lengths, blank=0, reduction=1, zero_infinity=False"

constexpr std::array kRows{
    op<Tensor(const Tensor&, const Tensor&, IntArrayRef, IntArrayRef, int64_t, int64_t, bool),
       ctc_loss>("aten::ctc_loss.IntList", CTC_NAMES),
    op<ctc_loss_of_tensors>("aten::ctc_loss.Tensor", CTC_NAMES),
};

}  // namespace

Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, IntArrayRef input_lengths,
                IntArrayRef target_lengths, int64_t blank, int64_t reduction, bool zero_infinity) {
  const bool is_batch = log_probs.dim() != 2;
  Tensor losses = loss_of_each(is_batch ? log_probs : log_probs.unsqueeze(1), targets,
                               input_lengths, target_lengths, blank, zero_infinity);
  if (reduction == Reduction::Mean) {
    losses = losses / tensor(target_lengths.vec(), losses.options()).clamp_min(1);
  }
  return reduce_losses(is_batch ? losses : losses.squeeze(0), reduction);
}

Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                const Tensor& target_lengths, int64_t blank, int64_t reduction,
                bool zero_infinity) {
  return ctc_loss_of_tensors(log_probs, targets, input_lengths, target_lengths, blank, reduction,
                             zero_infinity);
}

OpList ctc_ops() { return selected<kRows>(); }

}  // namespace taper
