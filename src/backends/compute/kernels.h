// The compiled kernels. The build embeds each as an object of its own, so that the linker drops
// those that no op reaches. kernels/kernels.cmake says what each is made from.
#pragma once

#include <string_view>

namespace taper::compute {

// The code for a back end that is not built is empty.
struct Kernel {
  const char* name;
  std::string_view spirv;
  std::string_view cuda;
  std::string_view hip;
};

namespace kernels {

extern const Kernel kCopy, kPad, kIndex, kCheck;
extern const Kernel kChainVectors, kChainReals, kChainIntegers;
extern const Kernel kReduceReals, kReduceVectors, kReduceIntegers, kScanReals, kScanIntegers;
extern const Kernel kSoftmax, kSoftmaxVectors, kNorm, kNormVectors, kPool, kResample;
extern const Kernel kAttentionStrided, kAttention16, kAttention32, kAttention64;
extern const Kernel kDepthwise, kDepthwise3, kDepthwise5, kStrips3, kStrips3By2, kStrips5, kStrips7;
extern const Kernel kProductThin, kProductFinish;
extern const Kernel kPlain128x128x16, kPlain64x64x32, kPlain32x128x32, kPlain32x64x32,
    kPlain128x32x32, kPlain64x64x16, kPlain32x32x64, kPlain32x32x32, kPlain16x64x64;
extern const Kernel kWindow128x128x16, kWindow64x64x32, kWindow32x64x32, kWindow32x32x64;
extern const Kernel kStrided128x64x16, kStrided64x64x16, kStrided32x32x32;

}  // namespace kernels
}  // namespace taper::compute
