// Ranks a classifier's scores.
#include "classes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "files.h"
#include "text.h"

namespace taper::cli {
namespace {

// Wide enough for a softmax that was rounded to bfloat16.
constexpr double kSumTolerance = 5e-3;

std::vector<std::string> read_labels(const std::string& path, size_t classes) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const std::string content = read_file(path);
  std::string_view rest = content;
  if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());

  std::vector<std::string> labels;
  size_t lines = 0;
  for (; rest.find_first_not_of(" \t\r\n") != std::string_view::npos; ++lines) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
    if (lines < classes) labels.push_back(printable(line));
  }
  if (lines != classes) {
    fail("{}: expected {} labels, one for each class, got {}", path, classes, lines);
  }
  return labels;
}

// A softmax, unless the model already ends in one. A single score is a logit.
std::vector<double> probabilities(std::vector<double> scores) {
  if (scores.size() == 1 && std::isfinite(scores[0])) return {1 / (1 + std::exp(-scores[0]))};
  const auto sum = [&] { return std::accumulate(scores.begin(), scores.end(), 0.0); };
  const auto [lowest, highest] = std::ranges::minmax(scores);
  if (lowest >= 0 && std::abs(sum() - 1) <= kSumTolerance) return scores;
  for (double& score : scores) score = std::exp(score - highest);
  const double total = sum();
  if (std::isnan(total)) fail("--top: expected finite scores, got NaN or infinity");
  for (double& score : scores) score /= total;
  return scores;
}

void print_row(const std::vector<double>& scores, size_t count,
               const std::vector<std::string>& labels) {
  const std::vector<double> chances = probabilities(scores);
  std::vector<size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t index) { return std::pair(-scores[index], index); });
  order.resize(std::min(count, order.size()));
  const size_t digits = std::to_string(scores.size() - 1).size();
  for (const size_t index : order) {
    fmt::print("{:>{}}  {:6.2f}%{}\n", index, digits, 100 * chances[index],
               labels.empty() ? "" : "  " + labels[index]);
  }
}

}  // namespace

void print_best_classes(const IValue& scores, int64_t count, const std::string& labels_path) {
  if (!scores.isTensor() || !scores.toTensor().is_floating_point() ||
      scores.toTensor().dim() == 0 || scores.toTensor().numel() == 0) {
    fail("--top: expected the first result to be floating-point scores [..., classes], got {}",
         describe(scores));
  }
  const Tensor values = scores.toTensor().to(kDouble).contiguous();
  const int64_t classes = values.size(-1);
  const int64_t rows = values.numel() / classes;
  std::vector<std::string> labels;
  if (!labels_path.empty()) labels = read_labels(labels_path, static_cast<size_t>(classes));
  for (int64_t row = 0; row < rows; ++row) {
    if (rows > 1) fmt::print("row {}:\n", row);
    const double* first = values.const_data_ptr<double>() + row * classes;
    print_row({first, first + classes}, static_cast<size_t>(count), labels);
  }
}

}  // namespace taper::cli
