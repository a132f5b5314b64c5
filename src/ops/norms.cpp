// Norms. Those over rows have a kernel. Those over channels end in a multiply and an add, which the
// planner folds into the convolution before them when the statistics are constant.
#include "taper/ops/norms.h"

#include <cmath>
#include <limits>

#include "backends/compute/encoders.h"
#include "backends/cpu/normalize.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "ops/expression.h"
#include "ops/geometry.h"
#include "ops/reductions.h"
#include "ops/row.h"

namespace taper {
namespace {

using Optional = const std::optional<Tensor>&;
// The result, the mean, and the reciprocal of the standard deviation.
using WithStatistics = std::tuple<Tensor, Tensor, Tensor>;

struct Moments {
  Tensor mean;
  Tensor variance;

  // As layer and group norm report it. PyTorch's running mean makes NaN of an infinity.
  Tensor reported_mean() const { return mean.nan_to_num(NAN, NAN, NAN); }

  Tensor inverse_deviation(double eps) const { return (variance + eps).rsqrt(); }
};

Moments moments_over(const Tensor& input, IntArrayRef dims) {
  const ReducedDims reduced(input, dims);
  const Tensor mean = reduced.mean(input);
  return {mean, reduced.mean_square(input, mean)};
}

Dims dims_from(int64_t first, const Tensor& tensor) {
  return IntArrayRef(all_dims(tensor)).slice(first);
}

Tensor widened(const Tensor& tensor) { return tensor.to(compute_type(tensor.scalar_type())); }

// A weight, bias or statistic, checked. It is undefined if it was not given.
Tensor parameter(Optional given, const char* name, const Tensor& input, IntArrayRef sizes) {
  if (!given || !given->defined()) return {};
  const ScalarType dtype = input.scalar_type();
  TAPER_CHECK(given->sizes() == sizes &&
                  (given->scalar_type() == dtype || given->scalar_type() == compute_type(dtype)),
              "expected a ", name, " of shape ", sizes, " and dtype ", dtype, ", got ", *given);
  return *given;
}

// The operands are those of cpu::norm_gradients.
struct NormGradients {
  static constexpr PrimitiveTraits kTraits{.name = "layer_norm gradients"};
  cpu::RowNorm norm;

  void run(Operands inputs, Operands outputs) const {
    cpu::norm_gradients(norm, inputs[0], inputs[1], inputs[2], outputs[0], outputs[1]);
  }

  void derive_into(Backward& pass, const Tensor& input, const Tensor& weight) const {
    constexpr int64_t kRowsOfPart = 64;
    Dims sizes = input.sizes().slice(input.dim() - norm.dims);
    const int64_t rows = input.numel() / element_count(sizes);
    sizes.insert_at(0, 2);
    sizes.insert_at(0, ceil_div(rows, kRowsOfPart));
    const Tensor sums = new_tensor(sizes, input.options().dtype(kFloat));
    Tensor result = new_tensor(input.sizes(), input.options());
    launch(*this, {input, weight, pass.gradient()}, {result, sums});
    if (pass.wants(0)) pass.give(0, std::move(result));
    for (const int64_t part : {0, 1}) {
      pass.give_if_wanted(1 + part, [&] { return sums.select(1, part).sum(0); });
    }
  }
};

// Takes an input, and an optional weight and bias.
struct NormalizeRows {
  static constexpr PrimitiveTraits kTraits{.name = "layer_norm"};
  int64_t dims;
  bool centered;
  double eps;

  void run(Operands inputs, Operands outputs) const {
    cpu::normalize_rows({dims, centered, float(eps)}, inputs[0], inputs[1], inputs[2], outputs[0]);
  }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    compute::normalize_rows(commands, {dims, centered, float(eps)}, inputs[0], inputs[1], inputs[2],
                            outputs[0]);
  }

  std::string label(Operands /*inputs*/) const { return centered ? "layer_norm" : "rms_norm"; }

  static Kept kept(Places /*wanted*/) { return {.inputs = {0, 1}}; }

  void derive(Backward& pass) const {
    const Tensor input = pass.input(0);
    const Tensor weight = pass.input(1);
    if (suits_gradient_kernel(pass.gradient())) {
      return NormGradients{{dims, centered, float(eps)}}.derive_into(pass, input, weight);
    }
    const Tensor gradient = widened(pass.gradient());
    const ReducedDims rows(input, dims_from(input.dim() - dims, input));
    const Tensor mean = centered ? rows.mean(input) : Tensor();
    const Tensor scale = (rows.mean_square(input, mean) + eps).rsqrt();
    const auto standardize = [](Value s, Value x, Value m) { return (x - m) * s; };
    const Tensor normalized = centered ? fused(standardize, scale, input, mean) : input * scale;
    // The pass sums these over the rows.
    pass.give_if_wanted(1, [&] { return gradient * normalized; });
    if (pass.wants(2)) pass.give(2, gradient);
    pass.give_if_wanted(0, [&] {
      return unnormalized_gradient(weight.defined() ? gradient * weight : gradient, normalized,
                                   scale, rows, centered);
    });
  }

  // The same in plain ops, for what the kernel does not take.
  Tensor decomposed(const Tensor& input, const Tensor& weight, const Tensor& bias) const {
    const ReducedDims rows(input, dims_from(input.dim() - dims, input));
    Tensor result = centered ? input - rows.mean(input) : input;
    result = result * (rows.mean_square(result) + eps).rsqrt();
    if (weight.defined()) result = result * weight;
    return (bias.defined() ? result + bias : result).contiguous();
  }
};

Tensor normalize_rows(const Tensor& input, IntArrayRef shape, Optional given_weight,
                      Optional given_bias, bool centered, double eps) {
  expect_floating(input);
  const int64_t dims = std::ssize(shape);
  TAPER_CHECK(dims > 0 && dims <= input.dim() && input.sizes().slice(input.dim() - dims) == shape,
              "expected an input that ends in the normalized shape ", shape, ", got ", input);
  const Tensor weight = parameter(given_weight, "weight", input, shape);
  const Tensor bias = parameter(given_bias, "bias", input, shape);
  const NormalizeRows primitive{dims, centered, eps};
  if (input.scalar_type() == kDouble) return primitive.decomposed(input, weight, bias);
  Tensor output = new_tensor(input.sizes(), input.options());
  launch(primitive, {input, weight, bias}, output);
  return output;
}

// Batch norm with the statistics of its input. Its inputs are that, the weight and the bias, and
// its outputs the result, the mean and the inverse deviation. All broadcast against the input.
struct NormalizeBatch {
  static constexpr PrimitiveTraits kTraits{.name = "native_batch_norm"};
  Dims dims;
  double eps;

  static Kept kept(Places /*wanted*/) { return {.inputs = {0, 1}, .outputs = {1, 2}}; }

  void derive(Backward& pass) const {
    const Tensor gradient = widened(pass.gradient_or_zeros(0));
    const Tensor input = pass.input(0);
    const Tensor weight = pass.input(1);
    const ReducedDims reduced(input, dims);
    const auto count = double(reduced.count());
    const Tensor mean = pass.output(1);
    const Tensor scale = pass.output(2);
    const Tensor factor = weight.defined() ? scale * weight : scale;
    const Tensor total = gradient.sum(dims, /*keepdim=*/true);
    const auto moment = [](Value g, Value x, Value m) { return g * (x - m); };
    const Tensor along = fused(moment, gradient, input, mean).sum(dims, /*keepdim=*/true);
    pass.give_if_wanted(1, [&] { return along * scale; });
    if (pass.wants(2)) pass.give(2, total);
    if (!pass.wants(0)) return;
    // The statistics have gradients only on the way to a second derivative.
    const Tensor of_mean = pass.gradient_or_zeros(1) - total * factor;
    const Tensor of_scale = pass.gradient_or_zeros(2) + (weight.defined() ? along * weight : along);
    const auto slope = [](Value g, Value x, Value m, Value a, Value b, Value c) {
      return g * a + (x - m) * b + c;
    };
    pass.give(0, fused(slope, gradient, input, mean, factor, of_scale * scale.pow(3) / -count,
                       of_mean / count));
  }
};

// The parts that group, instance and batch norm share. Statistics have the input's rank, and
// broadcast against it.
class ChannelNorm {
 public:
  ChannelNorm(const Tensor& input, Optional weight, Optional bias) : input_(input) {
    expect_floating(input);
    TAPER_CHECK(input.dim() >= 2, "expected an input [batch, channels, ...], got ", input);
    weight_ = per_channel(weight, "weight");
    bias_ = per_channel(bias, "bias");
  }

  Moments running(Optional mean, Optional variance) const {
    const Moments moments{per_channel(mean, "running_mean"), per_channel(variance, "running_var")};
    TAPER_CHECK(moments.mean.defined() && moments.variance.defined(),
                "expected a running mean and variance, since no statistics come from the input");
    return {widened(moments.mean), widened(moments.variance)};
  }

  // Takes the moments over `dims`, and moves the running ones towards their mean over the batch.
  Moments measure(IntArrayRef dims, Optional mean, Optional variance, double momentum) const {
    const auto count = static_cast<double>(ReducedDims(input_, dims).count());
    Moments moments = moments_over(input_, dims);
    const auto update = [&](const Tensor& running, const Tensor& measured) {
      if (!running.defined() || input_.numel() == 0) return;
      // As in PyTorch, this write has no gradient, and troubles no backward pass that read the
      // values.
      const NoGradGuard no_grad;
      running.data().copy_(widened(running) * (1 - momentum) + measured.mean(0, true) * momentum);
    };
    update(per_channel(mean, "running_mean"), moments.mean);
    update(per_channel(variance, "running_var"), moments.variance * (count / (count - 1)));
    return moments;
  }

  Tensor apply(const Moments& moments, double eps) const {
    Tensor scale = moments.inverse_deviation(eps);
    if (weight_.defined()) scale = scale * weight_;
    const Tensor shift = bias_.defined() ? bias_ - moments.mean * scale : -(moments.mean * scale);
    // A plan wants the two steps apart, to fold them into a convolution.
    const auto affine = [](Value x, Value a, Value b) { return x * a + b; };
    return (is_recording() ? (widened(input_) * scale + shift).to(input_.scalar_type())
                           : fused(affine, input_, scale, shift))
        .contiguous(suggested_format(input_));
  }

  // Measures and applies. The statistics come back in the compute type.
  std::array<Tensor, 3> normalize_batch(IntArrayRef dims, Optional mean, Optional variance,
                                        double momentum, double eps) const {
    return as_one_step(NormalizeBatch{dims, eps}, {input_, weight_, bias_}, [&] {
      const Moments moments = measure(dims, mean, variance, momentum);
      return std::array{apply(moments, eps), moments.mean, moments.inverse_deviation(eps)};
    });
  }

  // PyTorch gives statistics the dtype of the parameters.
  ScalarType statistics_type() const {
    return (weight_.defined() ? weight_ : input_).scalar_type();
  }

 private:
  Tensor per_channel(Optional given, const char* name) const {
    const Tensor vector = parameter(given, name, input_, input_.size(1));
    Dims sizes(input_.dim(), 1);
    sizes[1] = input_.size(1);
    return vector.defined() ? vector.view(sizes) : vector;
  }

  const Tensor& input_;
  Tensor weight_;
  Tensor bias_;
};

// Reducing over positions first and over a group's channels second suits every layout.
WithStatistics normalize_groups(const Tensor& input, int64_t groups, Optional weight, Optional bias,
                                double eps) {
  const ChannelNorm norm(input, weight, bias);
  TAPER_CHECK(groups > 0 && input.size(1) % groups == 0,
              "expected a number of groups that divides the channels of ", input, ", got ", groups);
  const Tensor positions = input.dim() == 2 ? input.unsqueeze(2) : input;
  const ReducedDims reduced(positions, dims_from(2, positions));
  const Dims grouped{input.size(0), groups, input.size(1) / groups};
  const auto group_means = [&](const Tensor& each) { return each.reshape(grouped).mean(2, true); };
  const auto spread = [&](const Tensor& of_groups, int64_t rank) {
    Dims sizes{input.size(0), input.size(1)};
    sizes.resize(rank, 1);
    return of_groups.expand(grouped).reshape(sizes);
  };
  const Tensor mean = group_means(reduced.mean(positions));
  const Moments moments{mean,
                        group_means(reduced.mean_square(positions, spread(mean, positions.dim())))};
  const ScalarType dtype = norm.statistics_type();
  return {norm.apply({spread(mean, input.dim()), spread(moments.variance, input.dim())}, eps),
          moments.reported_mean().squeeze(2).to(dtype),
          moments.inverse_deviation(eps).squeeze(2).to(dtype)};
}

constexpr std::array kRows{
    op<layer_norm>("aten::layer_norm",
                   "input, normalized_shape, weight=None, bias=None, eps=1e-05, cudnn_enable=True"),
    op<native_layer_norm>("aten::native_layer_norm", "input, normalized_shape, weight, bias, eps"),
    op<rms_norm>("aten::rms_norm", "input, normalized_shape, weight=None, eps=None"),
    op<group_norm>("aten::group_norm",
                   "input, num_groups, weight=None, bias=None, eps=1e-05, cudnn_enabled=True"),
    op<native_group_norm>("aten::native_group_norm", "input, weight, bias, N, C, HxW, group, eps"),
    op<instance_norm>("aten::instance_norm",
                      "input, weight, bias, running_mean, running_var, use_input_stats, momentum, "
                      "eps, cudnn_enabled"),
    op<batch_norm>(
        "aten::batch_norm",
        "input, weight, bias, running_mean, running_var, training, momentum, eps, cudnn_enabled"),
    op<native_batch_norm>(
        "aten::native_batch_norm",
        "input, weight, bias, running_mean, running_var, training, momentum, eps"),
    op("aten::_native_batch_norm_legit_no_training",
       "input, weight, bias, running_mean, running_var, momentum, eps",
       [](const Tensor& input, Optional weight, Optional bias, const Tensor& mean,
          const Tensor& variance, double momentum, double eps) {
         return native_batch_norm(input, weight, bias, mean, variance, false, momentum, eps);
       }),
    op("aten::_batch_norm_no_update",
       "input, weight, bias, running_mean, running_var, momentum, eps",
       [](const Tensor& input, Optional weight, Optional bias, Optional mean, Optional variance,
          double momentum, double eps) {
         // The last result is cuDNN's workspace.
         return std::tuple_cat(
             native_batch_norm(input, weight, bias, mean, variance, false, momentum, eps),
             std::tuple(input.new_empty({0}, kByte)));
       }),
    op("aten::_native_batch_norm_legit",
       "input, weight, bias, running_mean!, running_var!, training, momentum, eps",
       [](const Tensor& input, Optional weight, Optional bias, const Tensor& mean,
          const Tensor& variance, bool training, double momentum, double eps) {
         return native_batch_norm(input, weight, bias, mean, variance, training, momentum, eps);
       }),
    op("aten::_native_batch_norm_legit_functional",
       "input, weight, bias, running_mean, running_var, training, momentum, eps",
       [](const Tensor& input, Optional weight, Optional bias, const Tensor& old_mean,
          const Tensor& old_variance, bool training, double momentum, double eps) {
         const Tensor mean = old_mean.clone();
         const Tensor variance = old_variance.clone();
         return std::tuple_cat(
             native_batch_norm(input, weight, bias, mean, variance, training, momentum, eps),
             std::tuple(mean, variance));
       }),
    op("aten::_native_batch_norm_legit.no_stats", "input, weight, bias, training, momentum, eps",
       [](const Tensor& input, Optional weight, Optional bias, bool training, double momentum,
          double eps) {
         return native_batch_norm(input, weight, bias, {}, {}, training, momentum, eps);
       }),
};

}  // namespace

Tensor layer_norm(const Tensor& input, IntArrayRef normalized_shape, Optional weight, Optional bias,
                  double eps, bool /*cudnn_enabled*/) {
  return normalize_rows(input, normalized_shape, weight, bias, true, eps);
}

Tensor rms_norm(const Tensor& input, IntArrayRef normalized_shape, Optional weight,
                std::optional<double> eps) {
  const double smallest = input.scalar_type() == kDouble ? std::numeric_limits<double>::epsilon()
                                                         : std::numeric_limits<float>::epsilon();
  return normalize_rows(input, normalized_shape, weight, {}, false, eps.value_or(smallest))
      .contiguous(suggested_format(input));
}

Tensor group_norm(const Tensor& input, int64_t num_groups, Optional weight, Optional bias,
                  double eps, bool /*cudnn_enabled*/) {
  return std::get<0>(normalize_groups(input, num_groups, weight, bias, eps));
}

Tensor instance_norm(const Tensor& input, Optional weight, Optional bias, Optional running_mean,
                     Optional running_var, bool use_input_stats, double momentum, double eps,
                     bool /*cudnn_enabled*/) {
  TAPER_CHECK(input.dim() >= 3, "expected an input [batch, channels, positions...], got ", input);
  const ChannelNorm norm(input, weight, bias);
  const Moments moments =
      use_input_stats ? norm.measure(dims_from(2, input), running_mean, running_var, momentum)
                      : norm.running(running_mean, running_var);
  return norm.apply(moments, eps).contiguous();
}

Tensor batch_norm(const Tensor& input, Optional weight, Optional bias, Optional running_mean,
                  Optional running_var, bool training, double momentum, double eps,
                  bool /*cudnn_enabled*/) {
  if (input.numel() == 0) return input.clone();
  return std::get<0>(
      native_batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps));
}

WithStatistics native_layer_norm(const Tensor& input, IntArrayRef shape, Optional weight,
                                 Optional bias, double eps) {
  const Tensor result = layer_norm(input, shape, weight, bias, eps);
  const Moments moments = moments_over(input, dims_from(input.dim() - std::ssize(shape), input));
  const ScalarType dtype = (weight && weight->defined() ? *weight : input).scalar_type();
  return {result, moments.reported_mean().detach().to(dtype),
          moments.inverse_deviation(eps).detach().to(dtype)};
}

WithStatistics native_group_norm(const Tensor& input, Optional weight, Optional bias, int64_t batch,
                                 int64_t channels, int64_t positions, int64_t groups, double eps) {
  TAPER_CHECK(input.numel() == element_count({batch, channels, positions}), "expected a batch of ",
              batch, " with ", channels, " channels and ", positions, " positions, got ", input);
  TAPER_CHECK(input.is_contiguous(suggested_format(input)),
              "expected a contiguous or channels-last input, got ", input, " with the strides ",
              input.strides(), "; group_norm takes any");
  return normalize_groups(input, groups, weight, bias, eps);
}

WithStatistics native_batch_norm(const Tensor& input, Optional weight, Optional bias,
                                 Optional running_mean, Optional running_var, bool training,
                                 double momentum, double eps) {
  const ChannelNorm norm(input, weight, bias);
  const ScalarType dtype = norm.statistics_type();
  if (!training) {
    return {norm.apply(norm.running(running_mean, running_var), eps), input.new_empty({0}, dtype),
            input.new_empty({0}, dtype)};
  }
  TAPER_CHECK(input.numel() > 0, "expected elements to take statistics of, got ", input);
  Dims dims = all_dims(input);
  dims.erase_at(1);
  const auto [result, mean, scale] =
      norm.normalize_batch(dims, running_mean, running_var, momentum, eps);
  return {result, mean.detach().flatten().to(dtype), scale.detach().flatten().to(dtype)};
}

OpList norms_ops() { return selected<kRows>(); }

}  // namespace taper
