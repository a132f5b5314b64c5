// Initial values for parameters.
#include "taper/nn/init.h"

#include <cmath>

#include "core/check.h"
#include "taper/grad_mode.h"
#include "taper/ops/random.h"

namespace taper::nn::init {
namespace {

// The bound of the uniform distribution that has this standard deviation.
double bound_for(double deviation) { return std::sqrt(3.0) * deviation; }

double deviation_for(double gain, double fan) { return fan > 0 ? gain / std::sqrt(fan) : 0; }

double xavier_deviation(const Tensor& tensor, double gain) {
  const auto [fan_in, fan_out] = _calculate_fan_in_and_fan_out(tensor);
  return deviation_for(gain, double(fan_in + fan_out) / 2);
}

double kaiming_deviation(const Tensor& tensor, double slope, FanModeType mode,
                         NonlinearityType nonlinearity) {
  const auto [fan_in, fan_out] = _calculate_fan_in_and_fan_out(tensor);
  return deviation_for(calculate_gain(nonlinearity, slope),
                       double(std::holds_alternative<enumtype::kFanIn>(mode) ? fan_in : fan_out));
}

void check_matrix(const Tensor& tensor) {
  TAPER_CHECK(tensor.dim() == 2, "expected a matrix, got ", tensor);
}

// Gram-Schmidt in place, by halves, so that most of the work is in matrix products. It gives the Q
// whose R has a positive diagonal, as libtorch does, and needs no LAPACK.
void orthonormalize(const Tensor& rows) {
  if (rows.size(0) == 1) {
    rows.div_(rows.norm());
    return;
  }
  const std::vector<Tensor> halves = rows.chunk(2);
  orthonormalize(halves[0]);
  halves[1].sub_(halves[1].mm(halves[0].t()).mm(halves[0]));
  orthonormalize(halves[1]);
}

}  // namespace

double calculate_gain(NonlinearityType nonlinearity, double param) {
  if (std::holds_alternative<enumtype::kTanh>(nonlinearity)) return 5.0 / 3;
  if (std::holds_alternative<enumtype::kReLU>(nonlinearity)) return std::sqrt(2.0);
  if (std::holds_alternative<enumtype::kLeakyReLU>(nonlinearity))
    return std::sqrt(2 / (1 + param * param));
  return 1;
}

std::tuple<int64_t, int64_t> _calculate_fan_in_and_fan_out(const Tensor& tensor) {
  TAPER_CHECK(tensor.dim() >= 2, "expected a weight [outputs, inputs, ...], got ", tensor);
  int64_t window = 1;
  for (const int64_t size : tensor.sizes().slice(2)) window *= size;
  return {tensor.size(1) * window, tensor.size(0) * window};
}

Tensor constant_(Tensor tensor, Scalar value) {
  const NoGradGuard no_grad;
  return fill_(tensor, value);
}

Tensor zeros_(Tensor tensor) { return constant_(std::move(tensor), 0); }

Tensor ones_(Tensor tensor) { return constant_(std::move(tensor), 1); }

Tensor eye_(Tensor matrix) {
  check_matrix(matrix);
  const NoGradGuard no_grad;
  zero_(matrix).diagonal().fill_(1);
  return matrix;
}

Tensor dirac_(Tensor tensor) {
  TAPER_CHECK(tensor.dim() >= 3 && tensor.dim() <= 5,
              "expected a weight of 3, 4 or 5 dimensions, got ", tensor);
  const NoGradGuard no_grad;
  Tensor center = zero_(tensor);
  while (center.dim() > 2) center = center.select(-1, center.size(-1) / 2);
  eye_(center);
  return tensor;
}

Tensor uniform_(Tensor tensor, double low, double high) {
  const NoGradGuard no_grad;
  return taper::uniform_(tensor, low, high);
}

Tensor normal_(Tensor tensor, double mean, double deviation) {
  const NoGradGuard no_grad;
  return taper::normal_(tensor, mean, deviation);
}

Tensor xavier_uniform_(Tensor tensor, double gain) {
  const double bound = bound_for(xavier_deviation(tensor, gain));
  return init::uniform_(std::move(tensor), -bound, bound);
}

Tensor xavier_normal_(Tensor tensor, double gain) {
  const double deviation = xavier_deviation(tensor, gain);
  return init::normal_(std::move(tensor), 0, deviation);
}

Tensor kaiming_uniform_(Tensor tensor, double a, FanModeType mode, NonlinearityType nonlinearity) {
  const double bound = bound_for(kaiming_deviation(tensor, a, mode, nonlinearity));
  return init::uniform_(std::move(tensor), -bound, bound);
}

Tensor kaiming_normal_(Tensor tensor, double a, FanModeType mode, NonlinearityType nonlinearity) {
  const double deviation = kaiming_deviation(tensor, a, mode, nonlinearity);
  return init::normal_(std::move(tensor), 0, deviation);
}

Tensor orthogonal_(Tensor tensor, double gain) {
  TAPER_CHECK(tensor.dim() >= 2, "expected at least 2 dimensions, got ", tensor);
  if (tensor.numel() == 0) return tensor;
  const NoGradGuard no_grad;
  const Tensor drawn = randn({tensor.size(0), tensor.numel() / tensor.size(0)}).to(kDouble);
  const bool is_wide = drawn.size(0) < drawn.size(1);
  const Tensor basis = (is_wide ? drawn : drawn.t()).contiguous();
  orthonormalize(basis);
  return copy_(tensor, (is_wide ? basis : basis.t()).reshape(tensor.sizes()) * gain);
}

Tensor sparse_(Tensor tensor, double sparsity, double deviation) {
  check_matrix(tensor);
  TAPER_CHECK(sparsity >= 0 && sparsity <= 1, "expected a sparsity from 0 to 1, got ", sparsity);
  const NoGradGuard no_grad;
  const int64_t rows = tensor.size(0);
  const auto count = static_cast<int64_t>(std::ceil(sparsity * double(rows)));
  for (const Tensor& column : taper::normal_(tensor, 0, deviation).unbind(1))
    column.index_fill_(0, randperm(rows).narrow(0, 0, count).to(tensor.device()), 0);
  return tensor;
}

}  // namespace taper::nn::init
