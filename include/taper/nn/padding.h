// Padding. Amounts come in pairs, from the last axis back.
#pragma once

#include <vector>

#include "taper/nn/layer.h"

namespace taper::nn {

template <size_t D>
struct ZeroPadOptions {
  ZeroPadOptions(ExpandingArray<D * 2> padding) : padding_(padding) {}
  TORCH_ARG(ExpandingArray<D * 2>, padding);
};
template <size_t D>
using ReflectionPadOptions = ZeroPadOptions<D>;
template <size_t D>
using ReplicationPadOptions = ZeroPadOptions<D>;

template <size_t D>
struct ConstantPadOptions {
  ConstantPadOptions(ExpandingArray<D * 2> padding, double value)
      : padding_(padding), value_(value) {}
  TORCH_ARG(ExpandingArray<D * 2>, padding);
  TORCH_ARG(double, value);
};

TAPER_NN_OPTION_RANKS(ZeroPad, Options, ZeroPadOptions);
TAPER_NN_OPTION_RANKS(ReflectionPad, Options, ReflectionPadOptions);
TAPER_NN_OPTION_RANKS(ReplicationPad, Options, ReplicationPadOptions);
TAPER_NN_OPTION_RANKS(ConstantPad, Options, ConstantPadOptions);

namespace functional {

struct PadFuncOptions {
  using mode_t = std::variant<enumtype::kConstant, enumtype::kReflect, enumtype::kReplicate,
                              enumtype::kCircular>;

  PadFuncOptions(std::vector<int64_t> pad) : pad_(std::move(pad)) {}
  TORCH_ARG(std::vector<int64_t>, pad);
  TORCH_ARG(mode_t, mode);
  TORCH_ARG(double, value) = 0;
};

TAPER_API Tensor pad(const Tensor& input, const PadFuncOptions& options);

}  // namespace functional

TAPER_NN_FAMILY(ZeroPad, ZeroPadOptions<D>, );
TAPER_NN_FAMILY(ReflectionPad, ReflectionPadOptions<D>, );
TAPER_NN_FAMILY(ReplicationPad, ReplicationPadOptions<D>, );
TAPER_NN_FAMILY(ConstantPad, ConstantPadOptions<D>, );

}  // namespace taper::nn
