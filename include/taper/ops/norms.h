// Layer, RMS, group, instance and batch norm.
#pragma once

#include <optional>
#include <tuple>

#include "taper/tensor.h"

namespace taper {

// With a 16-bit input, weights and statistics may be float32. `cudnn_enabled` has no effect.
TAPER_API Tensor layer_norm(const Tensor& input, IntArrayRef normalized_shape,
                            const std::optional<Tensor>& weight = {},
                            const std::optional<Tensor>& bias = {}, double eps = 1e-5,
                            bool cudnn_enabled = true);
TAPER_API Tensor rms_norm(const Tensor& input, IntArrayRef normalized_shape,
                          const std::optional<Tensor>& weight = {},
                          std::optional<double> eps = std::nullopt);
TAPER_API Tensor group_norm(const Tensor& input, int64_t num_groups,
                            const std::optional<Tensor>& weight = {},
                            const std::optional<Tensor>& bias = {}, double eps = 1e-5,
                            bool cudnn_enabled = true);

// When these two take their statistics from the input, they also update the running ones.
TAPER_API Tensor instance_norm(const Tensor& input, const std::optional<Tensor>& weight,
                               const std::optional<Tensor>& bias,
                               const std::optional<Tensor>& running_mean,
                               const std::optional<Tensor>& running_var, bool use_input_stats,
                               double momentum, double eps, bool cudnn_enabled);
TAPER_API Tensor batch_norm(const Tensor& input, const std::optional<Tensor>& weight,
                            const std::optional<Tensor>& bias,
                            const std::optional<Tensor>& running_mean,
                            const std::optional<Tensor>& running_var, bool training,
                            double momentum, double eps, bool cudnn_enabled);

// These also give the mean, and the reciprocal of the standard deviation.
TAPER_API std::tuple<Tensor, Tensor, Tensor> native_layer_norm(const Tensor& input,
                                                               IntArrayRef shape,
                                                               const std::optional<Tensor>& weight,
                                                               const std::optional<Tensor>& bias,
                                                               double eps);
TAPER_API std::tuple<Tensor, Tensor, Tensor> native_group_norm(
    const Tensor& input, const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
    int64_t batch, int64_t channels, int64_t positions, int64_t groups, double eps);
TAPER_API std::tuple<Tensor, Tensor, Tensor> native_batch_norm(
    const Tensor& input, const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
    const std::optional<Tensor>& running_mean, const std::optional<Tensor>& running_var,
    bool training, double momentum, double eps);

}  // namespace taper
