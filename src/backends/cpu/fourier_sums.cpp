#include "backends/cpu/fourier_sums.h"

#include <cmath>
#include <complex>

#include "backends/cpu/copy.h"
#include "backends/cpu/fourier_lines.h"

namespace taper::cpu {
namespace {

using Number = std::complex<double>;

// The product with a root of unity, of which a part that is 0 keeps NaN and infinity out.
Number rotated(Number value, Number root) {
  const auto times = [](double part, double weight) {
    return std::abs(weight) < 1e-9 ? 0 : part * weight;
  };
  return {times(value.real(), root.real()) - times(value.imag(), root.imag()),
          times(value.real(), root.imag()) + times(value.imag(), root.real())};
}

}  // namespace

void sum_transform(const FourierTables& tables, double scale, const Operand& input,
                   const Operand& output) {
  const Staged from(input, Staged::kRead, kDouble);
  const Staged to(output, Staged::kWrite, kDouble);
  const auto element = [&](int64_t index) {
    const double* parts = from->as<double>();
    if (tables.kind == FourierKind::kFromReal) return Number(parts[index]);
    if (index < input.size(0)) return Number(parts[2 * index], parts[2 * index + 1]);
    return Number(parts[2 * (tables.length - index)], -parts[2 * (tables.length - index) + 1]);
  };
  const int64_t sign = tables.is_inverse() ? -1 : 1;
  for (int64_t k = 0; k < output.size(0); ++k) {
    Number total;
    for (int64_t j = 0; j < tables.length; ++j) {
      total += rotated(element(j), turn<double>(sign * j * k, tables.length));
    }
    double* parts = to->as<double>() + k * output.size(1);
    parts[0] = total.real() * scale;
    if (output.size(1) == 2) parts[1] = total.imag() * scale;
  }
  to.commit();
}

}  // namespace taper::cpu
