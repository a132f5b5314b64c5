// Finds, for the microkernel, the input that each output pixel of a convolution reads.
#pragma once

#include <cstdint>

#include "backends/cpu/convolution.h"

namespace taper::cpu {

// Float32 channels-last input that needs no padding is read where it lies. Any other is copied, one
// band at a time and so within the cache, into that form with its padding. Pixels count over the
// whole batch. The call has four dimensions, and outlives this.
class Patches {
 public:
  explicit Patches(const ConvolutionCall& call);

  // A patch is `taps()` contiguous runs of `depth()` floats.
  int64_t taps() const { return static_cast<int64_t>(tap_offsets_.size()); }
  int64_t depth() const { return depth_; }
  const int64_t* tap_offsets() const { return tap_offsets_.data(); }

  bool needs_band() const { return needs_band_; }
  size_t band_bytes(int64_t first_pixel, int64_t pixels) const;

  // Gives the address that `offsets`, one for each pixel, count from.
  const float* locate(int64_t first_pixel, int64_t pixels, float* band, int64_t* offsets) const;

 private:
  // The row at which a pixel's patch starts, among the padded rows of all images.
  int64_t top_row(int64_t pixel) const;
  int64_t end_row(int64_t last_pixel) const;
  void fill_band(int64_t first_row, int64_t end, float* band) const;

  const ConvolutionCall& call_;
  int64_t padded_height_;
  int64_t padded_width_;
  bool needs_band_;
  // Of the band, or of the input if there is none.
  int64_t image_stride_;
  int64_t row_stride_;
  int64_t pixel_stride_;
  int64_t depth_;
  Dims tap_offsets_;
};

}  // namespace taper::cpu
