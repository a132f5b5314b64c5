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
extern const Kernel kReduceReals, kReduceIntegers, kScanReals, kScanIntegers;
extern const Kernel kSoftmax, kNorm, kNormVectors, kPool, kResample;
extern const Kernel kAttentionStrided, kAttention16, kAttention32, kAttention64;
extern const Kernel kDepthwise, kDepthwise3, kDepthwise5, kStrips3, kStrips3By2, kStrips5, kStrips7;
extern const Kernel kProductThin, kProductFinish;
extern const Kernel kProduct128x128, kProduct128x64, kProduct64x64, kProduct32x128, kProduct64x64Shallow, kProduct32x64, kProduct32x32, kProduct32x32Shallow, kProduct16x64;
extern const Kernel kProduct128x32, kProductStrided128x64, kProductStrided64x64, kProductStrided32x32;

}  // namespace kernels
}  // namespace taper::compute
