// Convolution and transposed convolution.
#include "taper/nn/convolution.h"

#include "frontend/nn/layers.h"
#include "taper/nn/init.h"
#include "taper/ops/convolution.h"
#include "taper/ops/padding.h"

namespace taper::nn {
namespace {

template <size_t D>
using Sizes = ExpandingArray<D>;

template <size_t D>
const char* padding_name(const detail::conv_padding_t<D>& padding) {
  return std::holds_alternative<enumtype::kSame>(padding) ? "same" : "valid";
}

template <size_t D>
bool differs_from(const Sizes<D>& sizes, int64_t usual) {
  return *sizes != *Sizes<D>(usual);
}

// Pads for the modes other than zeros, which the convolution cannot do itself.
template <size_t D>
Tensor pad_edges(const Tensor& input, const ConvOptions<D>& options) {
  const auto* sizes = std::get_if<Sizes<D>>(&options.padding());
  const bool is_same = std::holds_alternative<enumtype::kSame>(options.padding());
  Dims amounts;
  for (size_t axis = D; axis-- > 0;) {
    int64_t total = sizes != nullptr ? 2 * (**sizes)[axis] : 0;
    if (is_same) total = (*options.dilation())[axis] * ((*options.kernel_size())[axis] - 1);
    amounts.push_back(total / 2);
    amounts.push_back(total - total / 2);
  }
  return pad(input, amounts, kPadModes[options.padding_mode().index()]);
}

template <size_t D>
ConvOptions<D> as_kept(const ConvTransposeOptions<D>& options) {
  return ConvOptions<D>(options.in_channels(), options.out_channels(), options.kernel_size())
      .stride(options.stride())
      .padding(options.padding())
      .dilation(options.dilation())
      .groups(options.groups())
      .bias(options.bias())
      .padding_mode(options.padding_mode())
      .output_padding(options.output_padding())
      .transposed(true);
}

template <size_t D>
Sizes<D> output_padding_for(const Tensor& input, IntArrayRef output_size,
                            const ConvOptions<D>& options, const Sizes<D>& padding) {
  const IntArrayRef wanted = trailing_axes(output_size, D);
  Sizes<D> extra = 0;
  for (size_t axis = 0; axis < D; ++axis) {
    const int64_t stride = (*options.stride())[axis];
    const int64_t least = (input.size(int64_t(axis) - int64_t(D)) - 1) * stride -
                          2 * (*padding)[axis] +
                          (*options.dilation())[axis] * ((*options.kernel_size())[axis] - 1) + 1;
    TAPER_CHECK(wanted[axis] >= least && wanted[axis] < least + stride,
                "expected an output size from ", least, " to ", least + stride - 1, " on axis ",
                axis, ", got ", wanted);
    (*extra)[axis] = wanted[axis] - least;
  }
  return extra;
}

}  // namespace

#define DEFINE_CONVOLUTIONS(D)                                                             \
  Tensor functional::conv##D##d(const Tensor& input, const Tensor& weight,                 \
                                const ConvFuncOptions<D>& options) {                       \
    const auto convolve = [&](auto padding) {                                              \
      return taper::conv##D##d(input, weight, options.bias(), options.stride(), padding,   \
                               options.dilation(), options.groups());                      \
    };                                                                                     \
    const auto* sizes = std::get_if<Sizes<(D)>>(&options.padding());                       \
    return sizes != nullptr ? convolve(IntArrayRef(**sizes))                               \
                            : convolve(std::string_view(padding_name(options.padding()))); \
  }                                                                                        \
  Tensor functional::conv_transpose##D##d(const Tensor& input, const Tensor& weight,       \
                                          const ConvTransposeFuncOptions<D>& options) {    \
    return taper::conv_transpose##D##d(input, weight, options.bias(), options.stride(),    \
                                       options.padding(), options.output_padding(),        \
                                       options.groups(), options.dilation());              \
  }
DEFINE_CONVOLUTIONS(1)
DEFINE_CONVOLUTIONS(2)
DEFINE_CONVOLUTIONS(3)

FOR_ANY_RANK ConvNdImpl<D, Derived>::ConvNdImpl(const ConvOptions<D>& given) : options(given) {
  ConvNdImpl::reset();
}

FOR_ANY_RANK void ConvNdImpl<D, Derived>::reset() {
  const int64_t inputs = options.in_channels();
  const int64_t outputs = options.out_channels();
  const int64_t groups = options.groups();
  TAPER_CHECK(
      groups > 0 && inputs > 0 && outputs > 0 && inputs % groups == 0 && outputs % groups == 0,
      "expected positive numbers of channels that ", groups, " groups divide, got ", inputs,
      " and ", outputs);
  TAPER_CHECK(!std::holds_alternative<enumtype::kSame>(options.padding()) ||
                  !differs_from(options.stride(), 1),
              "expected a stride of 1 with the padding kSame, got ",
              IntArrayRef(*options.stride()));
  Dims sizes =
      options.transposed() ? Dims{inputs, outputs / groups} : Dims{outputs, inputs / groups};
  for (const int64_t size : *options.kernel_size()) sizes.push_back(size);
  weight = add_parameter(*this, "weight", sizes);
  bias = add_parameter(*this, "bias", outputs, options.bias());
  reset_parameters();
}

FOR_ANY_RANK void ConvNdImpl<D, Derived>::reset_parameters() {
  fill_uniform({weight, bias}, std::get<0>(init::_calculate_fan_in_and_fan_out(weight)));
}

FOR_ANY_RANK void ConvNdImpl<D, Derived>::pretty_print(std::ostream& stream) const {
  const auto* sizes = std::get_if<Sizes<D>>(&options.padding());
  const Sizes<D> padding = sizes != nullptr ? *sizes : 0;
  describe(stream, options.transposed() ? "ConvTranspose" : "Conv", D,
           {{nullptr, options.in_channels()},
            {nullptr, options.out_channels()},
            OPTION(kernel_size),
            OPTION(stride),
            {"padding", padding, differs_from(padding, 0)},
            {"padding", str("'", padding_name(options.padding()), "'"), sizes == nullptr},
            {"dilation", options.dilation(), differs_from(options.dilation(), 1)},
            {"output_padding", options.output_padding(), differs_from(options.output_padding(), 0)},
            {"groups", options.groups(), options.groups() != 1},
            {"bias", options.bias(), !options.bias()},
            {"padding_mode", options.padding_mode(), options.padding_mode().index() != 0}});
}

FOR_ANY_RANK ConvImpl<D, Derived>::ConvImpl(int64_t in_channels, int64_t out_channels,
                                            ExpandingArray<D> kernel_size)
    : ConvImpl(ConvOptions<D>(in_channels, out_channels, kernel_size)) {}

FOR_ANY_RANK ConvImpl<D, Derived>::ConvImpl(ConvOptions<D> given)
    : ConvNdImpl<D, Derived>(given.transposed(false).output_padding(0)) {}

FOR_ANY_RANK Tensor ConvImpl<D, Derived>::_conv_forward(const Tensor& input, const Tensor& kernel) {
  const ConvOptions<D>& options = this->options;
  const bool pads_zeros = std::holds_alternative<enumtype::kZeros>(options.padding_mode());
  return OF_RANK(functional::conv)(pads_zeros ? input : pad_edges(input, options), kernel,
                                   functional::ConvFuncOptions<D>()
                                       .bias(this->bias)
                                       .stride(options.stride())
                                       .padding(pads_zeros ? options.padding() : Sizes<D>(0))
                                       .dilation(options.dilation())
                                       .groups(options.groups()));
}

FOR_ANY_RANK ConvTransposeImpl<D, Derived>::ConvTransposeImpl(int64_t in_channels,
                                                              int64_t out_channels,
                                                              ExpandingArray<D> kernel_size)
    : ConvTransposeImpl(ConvTransposeOptions<D>(in_channels, out_channels, kernel_size)) {}

FOR_ANY_RANK ConvTransposeImpl<D, Derived>::ConvTransposeImpl(const ConvTransposeOptions<D>& given)
    : ConvNdImpl<D, Derived>(as_kept(given)) {}

FOR_ANY_RANK Tensor ConvTransposeImpl<D, Derived>::forward(
    const Tensor& input, const std::optional<IntArrayRef>& output_size) {
  const ConvOptions<D>& options = this->options;
  const auto* padding = std::get_if<Sizes<D>>(&options.padding());
  TAPER_CHECK(
      padding != nullptr && std::holds_alternative<enumtype::kZeros>(options.padding_mode()),
      "expected a transposed convolution to pad by numbers, in the mode kZeros");
  const Sizes<D> extra = output_size ? output_padding_for(input, *output_size, options, *padding)
                                     : options.output_padding();
  return OF_RANK(taper::conv_transpose)(input, this->weight, this->bias, options.stride(), *padding,
                                        extra, options.groups(), options.dilation());
}

INSTANTIATE_RANKS(ConvNdImpl, Conv);
INSTANTIATE_RANKS(ConvImpl, Conv);
INSTANTIATE_RANKS(ConvNdImpl, ConvTranspose);
INSTANTIATE_RANKS(ConvTransposeImpl, ConvTranspose);

}  // namespace taper::nn
