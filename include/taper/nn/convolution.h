// Convolution and transposed convolution over one, two or three axes.
#pragma once

#include <optional>

#include "taper/nn/layer.h"

// In options: a padding that is numbers, kValid or kSame.
#define TAPER_NN_CONV_PADDING                               \
 public:                                                    \
  using padding_t = ::taper::nn::detail::conv_padding_t<D>; \
  auto& padding(std::initializer_list<int64_t> sizes) {     \
    return padding(ExpandingArray<D>(sizes));               \
  }                                                         \
  TORCH_ARG(padding_t, padding) = 0

namespace taper::nn {
namespace detail {

using conv_padding_mode_t =
    std::variant<enumtype::kZeros, enumtype::kReflect, enumtype::kReplicate, enumtype::kCircular>;
template <size_t D>
using conv_padding_t = std::variant<ExpandingArray<D>, enumtype::kValid, enumtype::kSame>;

}  // namespace detail

// A transposed module keeps its options in this form too, and sets the last two.
template <size_t D>
struct ConvOptions {
  using padding_mode_t = detail::conv_padding_mode_t;

  ConvOptions(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size)
      : in_channels_(in_channels), out_channels_(out_channels), kernel_size_(kernel_size) {}
  TORCH_ARG(int64_t, in_channels);
  TORCH_ARG(int64_t, out_channels);
  TORCH_ARG(ExpandingArray<D>, kernel_size);
  TORCH_ARG(ExpandingArray<D>, stride) = 1;
  TAPER_NN_CONV_PADDING;
  TORCH_ARG(ExpandingArray<D>, dilation) = 1;
  TORCH_ARG(int64_t, groups) = 1;
  TORCH_ARG(bool, bias) = true;
  TORCH_ARG(padding_mode_t, padding_mode);
  TORCH_ARG(bool, transposed) = false;
  TORCH_ARG(ExpandingArray<D>, output_padding) = 0;
};
TAPER_NN_OPTION_RANKS(Conv, Options, ConvOptions);

template <size_t D>
struct ConvTransposeOptions {
  using padding_mode_t = detail::conv_padding_mode_t;

  ConvTransposeOptions(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size)
      : in_channels_(in_channels), out_channels_(out_channels), kernel_size_(kernel_size) {}
  TORCH_ARG(int64_t, in_channels);
  TORCH_ARG(int64_t, out_channels);
  TORCH_ARG(ExpandingArray<D>, kernel_size);
  TORCH_ARG(ExpandingArray<D>, stride) = 1;
  TORCH_ARG(ExpandingArray<D>, padding) = 0;
  TORCH_ARG(ExpandingArray<D>, output_padding) = 0;
  TORCH_ARG(ExpandingArray<D>, dilation) = 1;
  TORCH_ARG(int64_t, groups) = 1;
  TORCH_ARG(bool, bias) = true;
  TORCH_ARG(padding_mode_t, padding_mode);
};
TAPER_NN_OPTION_RANKS(ConvTranspose, Options, ConvTransposeOptions);

namespace functional {

template <size_t D>
struct ConvFuncOptions {
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(ExpandingArray<D>, stride) = 1;
  TAPER_NN_CONV_PADDING;
  TORCH_ARG(ExpandingArray<D>, dilation) = 1;
  TORCH_ARG(int64_t, groups) = 1;
};
TAPER_NN_OPTION_RANKS(Conv, FuncOptions, ConvFuncOptions);

template <size_t D>
struct ConvTransposeFuncOptions {
  TORCH_ARG(Tensor, bias);
  TORCH_ARG(ExpandingArray<D>, stride) = 1;
  TORCH_ARG(ExpandingArray<D>, padding) = 0;
  TORCH_ARG(ExpandingArray<D>, output_padding) = 0;
  TORCH_ARG(ExpandingArray<D>, dilation) = 1;
  TORCH_ARG(int64_t, groups) = 1;
};
TAPER_NN_OPTION_RANKS(ConvTranspose, FuncOptions, ConvTransposeFuncOptions);

#define TAPER_NN_CONVOLUTIONS(D)                                                   \
  TAPER_API Tensor conv##D##d(const Tensor& input, const Tensor& weight,           \
                              const ConvFuncOptions<D>& options = {});             \
  TAPER_API Tensor conv_transpose##D##d(const Tensor& input, const Tensor& weight, \
                                        const ConvTransposeFuncOptions<D>& options = {});
TAPER_NN_CONVOLUTIONS(1)
TAPER_NN_CONVOLUTIONS(2)
TAPER_NN_CONVOLUTIONS(3)
#undef TAPER_NN_CONVOLUTIONS
#undef TAPER_NN_CONV_PADDING

}  // namespace functional

template <size_t D, class Derived>
class TAPER_API ConvNdImpl : public Cloneable<Derived> {
 public:
  explicit ConvNdImpl(const ConvOptions<D>& given);

  void reset() override;
  void reset_parameters();
  void pretty_print(std::ostream& stream) const override;

  ConvOptions<D> options;
  Tensor weight;
  Tensor bias;
};

template <size_t D, class Derived>
class TAPER_API ConvImpl : public ConvNdImpl<D, Derived> {
 public:
  ConvImpl(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size);
  explicit ConvImpl(ConvOptions<D> given);

  Tensor forward(const Tensor& input) { return _conv_forward(input, this->weight); }

 protected:
  Tensor _conv_forward(const Tensor& input, const Tensor& kernel);
};
TAPER_NN_RANKS(Conv);

template <size_t D, class Derived>
class TAPER_API ConvTransposeImpl : public ConvNdImpl<D, Derived> {
 public:
  ConvTransposeImpl(int64_t in_channels, int64_t out_channels, ExpandingArray<D> kernel_size);
  explicit ConvTransposeImpl(const ConvTransposeOptions<D>& given);

  // An output size, with or without the batch and channels, takes the place of `output_padding`.
  Tensor forward(const Tensor& input, const std::optional<IntArrayRef>& output_size = std::nullopt);

 protected:
  TAPER_FORWARD_DEFAULTS({1, AnyValue(std::optional<IntArrayRef>())})
};
TAPER_NN_RANKS(ConvTranspose);

}  // namespace taper::nn
