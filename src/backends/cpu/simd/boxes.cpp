// Non-maximum suppression, vectorized across the boxes that one box may suppress.
#include "backends/cpu/boxes.h"

#include "backends/cpu/simd/strips.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {
namespace {

// How far two intervals overlap, or 0.
HWY_INLINE Vector shared_length(float start, float end, Vector starts, Vector ends) {
  return max_or_second(min_or_second(splat(end), ends) - max_or_second(splat(start), starts),
                       splat(0));
}

}  // namespace

void suppress_after(const BoxEdges<float>& boxes, int64_t index, float limit, float* suppressed) {
  const Vector area = splat(boxes.area[index]);
  const auto suppress = [&](auto strip) HWY_ATTR {
    const Vector shared = shared_length(boxes.left[index], boxes.right[index],
                                        strip.read(boxes.left), strip.read(boxes.right)) *
                          shared_length(boxes.top[index], boxes.bottom[index],
                                        strip.read(boxes.top), strip.read(boxes.bottom));
    const Vector overlap = shared / (area + strip.read(boxes.area) - shared);
    strip.write(hn::IfThenElse(overlap > splat(limit), splat(1), strip.read(suppressed)),
                suppressed);
  };
  for_each_strip(boxes.count, suppress, index + 1);
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
