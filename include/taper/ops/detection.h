// torchvision's ops for object detection. A box is its left, top, right and bottom edges.
#pragma once

#include <tuple>

#include "taper/tensor.h"

// Programs often have an `nms` of their own, which one beside Tensor would make ambiguous.
namespace taper::vision::ops {

// The indices of the boxes that no kept box with a higher score overlaps by more than the
// threshold, best first.
TAPER_API Tensor nms(const Tensor& dets, const Tensor& scores, double iou_threshold);

// The overlap of each pair. Here a box is its center's x and y, width, height and angle in degrees.
TAPER_API Tensor box_iou_rotated(const Tensor& boxes1, const Tensor& boxes2);

// Each row of `rois` is the index of an image and a box in it, which `spatial_scale` turns into
// pixels.
TAPER_API Tensor roi_align(const Tensor& input, const Tensor& rois, double spatial_scale,
                           int64_t pooled_height, int64_t pooled_width, int64_t sampling_ratio,
                           bool aligned);
// Gives the maxima, and their positions as int32.
TAPER_API std::tuple<Tensor, Tensor> roi_pool(const Tensor& input, const Tensor& rois,
                                              double spatial_scale, int64_t pooled_height,
                                              int64_t pooled_width);

}  // namespace taper::vision::ops
