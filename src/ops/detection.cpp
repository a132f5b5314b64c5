// torchvision's ops on boxes and regions.
#include "ops/detection.h"

#include "backends/cpu/boxes.h"
#include "backends/cpu/regions.h"
#include "core/check.h"
#include "core/primitive.h"
#include "ops/own_derivative.h"
#include "ops/reductions.h"
#include "ops/row.h"

namespace taper {
namespace {

// Far above any real model's, and few enough that a call ends.
constexpr int64_t kMostSamples = int64_t{1} << 16;

struct SuppressOverlaps {
  static constexpr PrimitiveTraits kTraits{.name = "nms"};
  double threshold;

  void run(Operands inputs, Operands outputs) const {
    cpu::suppress_overlaps(threshold, inputs[0], outputs[0]);
  }
};

struct RotatedOverlaps {
  static constexpr PrimitiveTraits kTraits{.name = "box_iou_rotated"};

  static void run(Operands inputs, Operands outputs) {
    cpu::rotated_overlaps(inputs[0], inputs[1], outputs[0]);
  }
};

struct AlignRegions {
  static constexpr PrimitiveTraits kTraits{.name = "roi_align",
                                           .layout = LayoutPreference::kChannelsLast};
  cpu::RegionAlignment alignment;
  // Only a derivative names this kernel, so a build that only infers drops it.
  decltype(&cpu::spread_regions) adjoint = nullptr;

  void run(Operands inputs, Operands outputs) const {
    (adjoint != nullptr ? adjoint : cpu::align_regions)(alignment, inputs[0], inputs[1],
                                                        outputs[0]);
  }

  static Kept kept(Places /*wanted*/) { return {.inputs = {1}}; }

  void derive(Backward& pass) const {
    const Tensor result = pass.gradient().new_empty(pass.input_shape(0).sizes);
    launch(AlignRegions{alignment, adjoint != nullptr ? nullptr : cpu::spread_regions},
           {pass.gradient(), pass.input(1)}, result);
    pass.give(0, result);
  }
};

struct PoolRegions {
  static constexpr PrimitiveTraits kTraits{.name = "roi_pool",
                                           .layout = LayoutPreference::kChannelsLast};
  double scale;

  void run(Operands inputs, Operands outputs) const {
    cpu::pool_regions(scale, inputs[0], inputs[1], outputs[0], outputs[1]);
  }

  static Kept kept(Places /*wanted*/) { return {.inputs = {1}, .outputs = {1}}; }

  static void derive(Backward& pass) {
    const Tensor pixels = pass.output(1);
    const Tensor images = pass.input(1).select(1, 0).to(kLong).view({pixels.size(0), 1, 1, 1});
    const Tensor channels = arange(pixels.size(1), images.options()).view({pixels.size(1), 1, 1});
    Tensor planes = pass.total(0).flatten(2);
    index_put_(planes, {images, channels, pixels.clamp_min(0)},
               pass.gradient().masked_fill(pixels < 0, 0), /*accumulate=*/true);
  }
};

void check_boxes(const Tensor& boxes, int64_t numbers, ScalarType dtype) {
  expect_floating(boxes);
  TAPER_CHECK(boxes.dim() == 2 && boxes.size(1) == numbers && boxes.dtype() == dtype,
              "expected boxes of ", dtype, " [count, ", numbers, "], got ", boxes);
}

Tensor new_bins(const Tensor& input, const Tensor& rois, int64_t height, int64_t width) {
  TAPER_CHECK(input.dim() == 4 && input.size(2) > 0 && input.size(3) > 0,
              "expected a batch of images that have pixels, got ", input);
  check_boxes(rois, 5, input.dtype());
  return input.new_empty({rois.size(0), input.size(1), height, width});
}

}  // namespace

Tensor vision::ops::nms(const Tensor& dets, const Tensor& scores, double iou_threshold) {
  check_boxes(dets, 4, scores.dtype());
  TAPER_CHECK(scores.dim() == 1 && scores.size(0) == dets.size(0),
              "expected one score for each of ", dets.size(0), " boxes, got ", scores);
  const Tensor order = argsort(scores, /*stable=*/true, 0, /*descending=*/true);
  const Tensor kept = order.new_empty(order.sizes(), kBool);
  launch(SuppressOverlaps{iou_threshold}, dets.index_select(0, order), kept);
  return order.masked_select(kept);
}

Tensor vision::ops::box_iou_rotated(const Tensor& boxes1, const Tensor& boxes2) {
  check_boxes(boxes1, 5, boxes1.dtype());
  check_boxes(boxes2, 5, boxes1.dtype());
  Tensor result = boxes1.new_empty({boxes1.size(0), boxes2.size(0)}, kFloat);
  launch(RotatedOverlaps{}, {boxes1, boxes2}, result);
  return result;
}

Tensor aligned_bins(const cpu::RegionAlignment& alignment, const Tensor& input, const Tensor& rois,
                    int64_t rows, int64_t columns) {
  TAPER_CHECK(alignment.samples <= kMostSamples, "expected a sampling ratio of at most ",
              kMostSamples, ", got ", alignment.samples);
  Tensor result = new_bins(input, rois, rows, columns);
  launch(AlignRegions{alignment}, {input, as_constant(rois)}, result);
  return result;
}

Tensor vision::ops::roi_align(const Tensor& input, const Tensor& rois, double spatial_scale,
                              int64_t pooled_height, int64_t pooled_width, int64_t sampling_ratio,
                              bool aligned) {
  return aligned_bins({spatial_scale, sampling_ratio, aligned, /*outside_reads_first_pixel=*/true},
                      input, rois, pooled_height, pooled_width);
}

std::tuple<Tensor, Tensor> vision::ops::roi_pool(const Tensor& input, const Tensor& rois,
                                                 double spatial_scale, int64_t pooled_height,
                                                 int64_t pooled_width) {
  const Tensor values = new_bins(input, rois, pooled_height, pooled_width);
  TAPER_CHECK(element_count(input.sizes().slice(2)) <= INT32_MAX,
              "expected images whose positions fit in int32, got ", input);
  const Tensor indices = empty_like(values, kInt);
  launch(PoolRegions{spatial_scale}, {input, as_constant(rois)}, {values, indices});
  return {values, indices};
}

namespace {

constexpr std::array kRows{
    op<vision::ops::nms>("torchvision::nms", "dets, scores, iou_threshold"),
    op<vision::ops::box_iou_rotated>("torchvision::box_iou_rotated", "boxes1, boxes2"),
    op<vision::ops::roi_align>(
        "torchvision::roi_align",
        "input, rois, spatial_scale, pooled_height, pooled_width, sampling_ratio, aligned"),
    op<vision::ops::roi_pool>("torchvision::roi_pool",
                              "input, rois, spatial_scale, pooled_height, pooled_width"),
};

}  // namespace

OpList detection_ops() { return selected<kRows>(); }

}  // namespace taper
