// The constants that options take, such as kReLU and kMean. Each has a type of its own, so a
// variant of those types accepts only the constants that make sense.
#pragma once

#include <string>
#include <variant>

// clang-format off
#define TAPER_NN_ENUMS(X)                                                                          \
  X(kLinear) X(kConv1D) X(kConv2D) X(kConv3D) X(kConvTranspose1D) X(kConvTranspose2D)              \
  X(kConvTranspose3D) X(kSigmoid) X(kTanh) X(kReLU) X(kGELU) X(kSiLU) X(kMish) X(kLeakyReLU)       \
  X(kFanIn) X(kFanOut) X(kConstant) X(kReflect) X(kReplicate) X(kCircular) X(kZeros) X(kBorder)    \
  X(kReflection) X(kValid) X(kSame) X(kNearest) X(kNearestExact) X(kBilinear) X(kBicubic)          \
  X(kTrilinear) X(kArea) X(kNone) X(kSum) X(kMean) X(kBatchMean) X(kMax) X(kRNN_TANH) X(kRNN_RELU) \
  X(kLSTM) X(kGRU)
// clang-format on

namespace taper {

#define TAPER_NN_ENUM(constant)                     \
  namespace enumtype {                              \
  struct constant {                                 \
    static constexpr const char* kName = #constant; \
  };                                                \
  }                                                 \
  inline constexpr enumtype::constant constant{};
TAPER_NN_ENUMS(TAPER_NN_ENUM)
#undef TAPER_NN_ENUM
#undef TAPER_NN_ENUMS

namespace enumtype {

template <class... Constants>
std::string get_enum_name(const std::variant<Constants...>& choice) {
  constexpr const char* kNames[] = {Constants::kName...};
  return kNames[choice.index()];
}

}  // namespace enumtype
}  // namespace taper
