// One-sided Jacobi: rotate pairs of rows until all are orthogonal. Their lengths are then the
// values.
#include "backends/cpu/singular_values.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "backends/cpu/copy.h"
#include "core/check.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

using Row = std::span<double>;

// Convergence is quadratic, and ten sweeps are usual.
constexpr int kMostSweeps = 60;

double product(Row a, Row b) { return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0); }

// Gives whether the rows had to change.
bool make_orthogonal(Row a, Row b) {
  const double first = product(a, a);
  const double second = product(b, b);
  const double shared = product(a, b);
  const double noise = std::numeric_limits<double>::epsilon() * std::sqrt(double(a.size()));
  if (std::abs(shared) <= noise * std::sqrt(first * second)) return false;
  const double ratio = (second - first) / (2 * shared);
  const double tangent = std::copysign(1.0, ratio) / (std::abs(ratio) + std::hypot(1.0, ratio));
  const double cosine = 1 / std::hypot(1.0, tangent);
  for (size_t i = 0; i < a.size(); ++i) {
    const double rotated = cosine * (a[i] - tangent * b[i]);
    b[i] = cosine * (b[i] + tangent * a[i]);
    a[i] = rotated;
  }
  return true;
}

// Brings the largest element near 1, so that squares stay in range. Gives the power of 2 taken out.
int normalize(std::span<double> matrix) {
  double largest = 0;
  for (const double element : matrix) largest = std::max(largest, std::abs(element));
  const int exponent = largest == 0 ? 0 : std::ilogb(largest);
  for (double& element : matrix) element = std::ldexp(element, -exponent);
  return exponent;
}

void decompose(std::span<double> matrix, std::span<double> values) {
  // As in PyTorch, NaN is refused, and an infinity gives NaN.
  TAPER_CHECK(std::ranges::none_of(matrix, [](double element) { return std::isnan(element); }),
              "expected a matrix of numbers, got one with NaN");
  if (std::ranges::any_of(matrix, [](double element) { return std::isinf(element); })) {
    std::ranges::fill(values, std::numeric_limits<double>::quiet_NaN());
    return;
  }
  const int exponent = normalize(matrix);
  const size_t columns = matrix.size() / values.size();
  const auto row = [&](size_t index) { return matrix.subspan(index * columns, columns); };
  bool changed = true;
  for (int sweep = 0; changed && sweep < kMostSweeps; ++sweep) {
    changed = false;
    for (size_t i = 0; i < values.size(); ++i) {
      for (size_t j = 0; j < i; ++j) changed |= make_orthogonal(row(i), row(j));
    }
  }
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = std::ldexp(std::sqrt(product(row(i), row(i))), exponent);
  std::ranges::sort(values, std::greater());
}

}  // namespace

void singular_values(const Operand& input, const Operand& output) {
  const Staged from(input, Staged::kRead, kDouble);
  const Staged to(output, Staged::kWrite, kDouble);
  const int64_t rows = input.size(1);
  const int64_t elements = rows * input.size(2);
  parallel_tasks(input.size(0), [&](int64_t index) {
    std::vector matrix(from->as<double>() + index * elements,
                       from->as<double>() + (index + 1) * elements);
    decompose(matrix, std::span(to->as<double>() + index * rows, rows));
  });
  to.commit();
}

}  // namespace taper::cpu
