// Pooling rectangular regions of images into a fixed number of bins each.
//
// The images are [batch, channels, height, width], the regions [count, 5] (an image's index, left,
// top, right, bottom), and the output [count, channels, rows, columns]. Any strides and
// floating-point dtype will do, but only channels-last operands are not copied. A region that names
// no image, or lies absurdly far away, throws.
#pragma once

#include <cstdint>

#include "core/operand.h"

namespace taper::cpu {

struct RegionAlignment {
  double scale = 1;  // from the regions' coordinates to pixels
  // Along each side of a bin. If it is not positive, there is about one sample for each pixel.
  int64_t samples = 0;
  // Pixels have their centers at halves, and a region may be smaller than a pixel.
  bool aligned = false;
  // A sample outside the image is 0 times the first pixel, which may be NaN, and not plain 0.
  bool outside_reads_first_pixel = false;
};

// Each bin is the mean of bilinear samples.
void align_regions(const RegionAlignment& alignment, const Operand& images, const Operand& regions,
                   const Operand& output);

// The adjoint of that: each bin is shared out among the pixels that it read.
void spread_regions(const RegionAlignment& alignment, const Operand& bins, const Operand& regions,
                    const Operand& images);

// Each bin is the maximum of whole pixels, whose position goes to `indices`; or 0 and -1 if empty.
void pool_regions(double scale, const Operand& images, const Operand& regions,
                  const Operand& output, const Operand& indices);

}  // namespace taper::cpu
