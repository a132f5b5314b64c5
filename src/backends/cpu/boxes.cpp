#include "backends/cpu/boxes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "backends/cpu/copy.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

constexpr int64_t kPairsPerThread = 16;
constexpr int64_t kRotatedNumbers = 5;

void suppress_after(const BoxEdges<float>& boxes, int64_t index, float limit, float* suppressed) {
  TAPER_SIMD(suppress_after)(boxes, index, limit, suppressed);
}

void suppress_after(const BoxEdges<double>& boxes, int64_t index, double limit,
                    double* suppressed) {
  for (int64_t i = index + 1; i < boxes.count; ++i) {
    const auto shared_length = [&](const double* starts, const double* ends) {
      return std::max(0.0, std::min(ends[index], ends[i]) - std::max(starts[index], starts[i]));
    };
    const double shared =
        shared_length(boxes.left, boxes.right) * shared_length(boxes.top, boxes.bottom);
    if (shared / (boxes.area[index] + boxes.area[i] - shared) > limit) suppressed[i] = 1;
  }
}

template <class T>
void suppress_as(double threshold, const Operand& boxes, const Operand& kept) {
  const int64_t count = boxes.size(0);
  const Staged columns(boxes, Staged::kRead, dtype_of<T>(), {1, count});
  const T* data = columns->as<T>();
  std::vector<T> areas(count);
  const BoxEdges<T> edges{count,       data, data + count, data + 2 * count, data + 3 * count,
                          areas.data()};
  for (int64_t i = 0; i < count; ++i) {
    areas[i] = (edges.right[i] - edges.left[i]) * (edges.bottom[i] - edges.top[i]);
  }
  // Rounding down keeps the outcome of every comparison.
  auto limit = static_cast<T>(threshold);
  if (limit > threshold) limit = std::nextafter(limit, -std::numeric_limits<T>::infinity());

  std::vector<T> suppressed(count);
  for (int64_t i = 0; i < count; ++i) {
    kept.as<bool>()[i * kept.stride(0)] = suppressed[i] == 0;
    if (suppressed[i] == 0) suppress_after(edges, i, limit, suppressed.data());
  }
}

using Point = std::array<double, 2>;
using Polygon = std::vector<Point>;

struct RotatedBox {
  explicit RotatedBox(const double* row)
      : center{row[0], row[1]},
        half{row[2] / 2, row[3] / 2},
        cosine(std::cos(row[4] * std::numbers::pi / 180)),
        sine(std::sin(row[4] * std::numbers::pi / 180)) {}

  double area() const { return 4 * half[0] * half[1]; }

  // Between the image, whose y points down, and the frame in which the box is upright and centered.
  Point to_image(Point point) const {
    return {center[0] + cosine * point[0] + sine * point[1],
            center[1] - sine * point[0] + cosine * point[1]};
  }
  Point from_image(Point point) const {
    const double x = point[0] - center[0];
    const double y = point[1] - center[1];
    return {cosine * x - sine * y, sine * x + cosine * y};
  }

  Point center;
  Point half;
  double cosine;
  double sine;
};

// The part of a convex polygon in which `sign` times the coordinate `axis` is at most `limit`.
Polygon clipped(const Polygon& polygon, size_t axis, double sign, double limit) {
  Polygon part;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Point& from = polygon[i];
    const Point& to = polygon[(i + 1) % polygon.size()];
    const double before = limit - sign * from[axis];
    const double after = limit - sign * to[axis];
    if (before >= 0) part.push_back(from);
    if ((before >= 0) == (after >= 0)) continue;
    const double share = before / (before - after);
    part.push_back({std::lerp(from[0], to[0], share), std::lerp(from[1], to[1], share)});
  }
  return part;
}

double overlap_of(const RotatedBox& a, const RotatedBox& b) {
  constexpr double kLeastArea = 1e-14;
  if (a.area() < kLeastArea || b.area() < kLeastArea) return 0;
  const auto [x, y] = b.half;
  Polygon polygon{{x, y}, {-x, y}, {-x, -y}, {x, -y}};
  for (Point& corner : polygon) corner = a.from_image(b.to_image(corner));
  for (size_t axis = 0; axis < 2; ++axis) {
    const double limit = std::abs(a.half[axis]);
    polygon = clipped(clipped(polygon, axis, 1, limit), axis, -1, limit);
  }
  double doubled = 0;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Point& next = polygon[(i + 1) % polygon.size()];
    doubled += polygon[i][0] * next[1] - polygon[i][1] * next[0];
  }
  const double shared = std::abs(doubled) / 2;
  return shared / (a.area() + b.area() - shared);
}

}  // namespace

void suppress_overlaps(double threshold, const Operand& boxes, const Operand& kept) {
  if (boxes.dtype == kDouble) return suppress_as<double>(threshold, boxes, kept);
  suppress_as<float>(threshold, boxes, kept);
}

void rotated_overlaps(const Operand& first, const Operand& second, const Operand& output) {
  const Staged rows(first, Staged::kRead, kDouble);
  const Staged columns(second, Staged::kRead, kDouble);
  const Staged to(output, Staged::kWrite, kDouble);
  const int64_t width = second.size(0);
  parallel_ranges(output.numel(), kPairsPerThread, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      to->as<double>()[i] =
          overlap_of(RotatedBox(rows->as<double>() + i / width * kRotatedNumbers),
                     RotatedBox(columns->as<double>() + i % width * kRotatedNumbers));
    }
  });
  to.commit();
}

}  // namespace taper::cpu
