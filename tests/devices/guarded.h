// Guarded: a tensor laid out in a larger, poisoned storage on a device, to see what a kernel
// touches.
#pragma once

#include <string>
#include <vector>

#include "core/tensor_impl.h"

namespace taper::test {

// Where a tensor's elements go. A broadcast dimension stays one in every placement.
struct Placement {
  enum Innermost : uint8_t { kLast, kSecondLast, kSecond, kFirst };

  const char* name;
  Innermost innermost = kLast;
  int64_t offset = 0;  // from an aligned address
  int64_t step = 1;    // along the innermost dimension
  int64_t gap = 0;     // after each run along any dimension
};

inline constexpr Placement kDense{"dense"};
inline constexpr Placement kPadded{.name = "padded", .offset = 4, .gap = 4};
inline constexpr Placement kShifted{.name = "shifted", .offset = 1};
inline constexpr Placement kTransposed{"transposed", Placement::kSecondLast};
inline constexpr Placement kChannelsLast{"channels last", Placement::kSecond};
inline constexpr Placement kPaddedChannels{"padded channels", Placement::kSecond, 4, 1, 4};
inline constexpr Placement kScattered{"scattered", Placement::kFirst, 3, 2, 1};

struct Surroundings {
  Device device;
  std::byte poison;
  // With no guards, the storage comes straight from the driver, so that a sanitizer sees even a
  // read beyond it.
  bool has_guards = true;
};

class Guarded {
 public:
  // `source` is on the CPU. Without `takes_values`, the elements are poison too.
  Guarded(const Tensor& source, const Placement& placement, const Surroundings& surroundings,
          bool takes_values);

  const Tensor& tensor() const { return tensor_; }
  bool is_unchanged() const;
  // The elements, contiguous and on the CPU. Throws if any other byte has changed.
  Tensor result() const;

 private:
  std::vector<std::byte> download() const;

  Tensor tensor_;
  std::vector<std::byte> original_;
};

// These take contiguous tensors on the CPU.
bool have_same_bits(const Tensor& a, const Tensor& b);
// Empty if they match. If the float64 `slack` is defined, reals may differ by it, and by PyTorch's
// relative tolerance for their dtype. NaN matches only NaN.
std::string first_mismatch(const Tensor& actual, const Tensor& expected, const Tensor& slack);

}  // namespace taper::test
