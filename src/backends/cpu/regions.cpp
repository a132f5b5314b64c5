#include "backends/cpu/regions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "backends/cpu/copy.h"
#include "backends/cpu/taps.h"
#include "backends/cpu/winners.h"
#include "core/check.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

constexpr int64_t kRegionNumbers = 5;
// Beyond this, float32 no longer tells neighbouring pixels apart.
constexpr double kFarthest = 0x1p24;

template <class T>
struct Interval {
  T start = 0;
  T end = 0;
};

// In pixels.
template <class T>
struct Region {
  T* image = nullptr;
  Interval<T> vertical;
  Interval<T> horizontal;
};

// Both operands are of T, and the rows are dense.
template <class T>
Region<T> region_at(int64_t index, double scale, const Operand& images, const Operand& rows) {
  const T* row = rows.as<T>() + index * kRegionNumbers;
  TAPER_CHECK(row[0] >= 0 && double(row[0]) < double(images.size(0)), "expected region ", index,
              " to name one of ", images.size(0), " images, got ", double(row[0]));
  const auto edge = [&](int64_t column) {
    const T place = row[column] * T(scale);
    TAPER_CHECK(std::abs(place) <= kFarthest, "expected region ", index,
                " to lie within 2^24 pixels, got an edge at ", double(place));
    return place;
  };
  T* image = images.as<T>() + static_cast<int64_t>(row[0]) * images.stride(0);
  return {image, {edge(2), edge(4)}, {edge(1), edge(3)}};
}

// Calls `function(region, offset)` on all cores, with the offset of the region's output.
template <class T, class Function>
void for_each_region(double scale, const Operand& images, const Operand& regions,
                     const Operand& output, const Function& function) {
  const Staged pixels(images, Staged::kRead, dtype_of<T>(), channels_last_strides(images.sizes));
  const Staged rows(regions, Staged::kRead, dtype_of<T>());
  const int64_t per_region = element_count(output.sizes.slice(1));
  parallel_tasks(regions.size(0), [&](int64_t index) {
    function(region_at<T>(index, scale, *pixels, *rows), index * per_region);
  });
}

// Neighbouring samples share pixels, which are then read only once.
template <class T>
void add_tap(std::vector<Tap<T>>& taps, int64_t position, T weight) {
  const auto recent = taps.end() - std::min<int64_t>(std::ssize(taps), 2);
  // A weight of 0 stays apart, since it makes NaN of an infinity.
  const auto found = std::find_if(recent, taps.end(), [&](const Tap<T>& tap) {
    return tap.position == position && (tap.weight == 0) == (weight == 0);
  });
  if (found == taps.end()) {
    taps.push_back({position, weight});
  } else {
    found->weight += weight;
  }
}

// The samples of one bin along one axis. They form a lattice, so their mean is separable.
template <class T>
struct Samples {
  std::vector<Tap<T>> taps;
  bool any_outside = false;

  bool empty() const { return taps.empty() && !any_outside; }
};

template <class T>
std::vector<Samples<T>> bins_along(const RegionAlignment& alignment, Interval<T> interval,
                                   int64_t bin_count, int64_t size) {
  const T shift = alignment.aligned ? T(0.5) : 0;
  const T start = interval.start - shift;
  const T length = interval.end - shift - start;
  const T bin = (alignment.aligned ? length : std::max<T>(length, 1)) / T(bin_count);
  const int64_t samples =
      alignment.samples > 0 ? alignment.samples : static_cast<int64_t>(std::ceil(bin));
  std::vector<Samples<T>> bins(bin_count);
  for (int64_t i = 0; i < bin_count; ++i) {
    for (int64_t sample = 0; sample < samples; ++sample) {
      const T place = start + T(i) * bin + (T(sample) + T(0.5)) * bin / T(samples);
      if (place < -1 || place > T(size)) {
        bins[i].any_outside = true;
        continue;
      }
      const T inside = std::clamp<T>(place, 0, T(size - 1));
      const int64_t low = std::min(static_cast<int64_t>(inside), size - 1);
      const T fraction = inside - T(low);
      add_tap(bins[i].taps, low, (1 - fraction) / T(samples));
      add_tap(bins[i].taps, std::min(low + 1, size - 1), fraction / T(samples));
    }
  }
  return bins;
}

template <class T>
void cross(const Samples<T>& rows, const Samples<T>& columns, int64_t width,
           std::vector<Tap<T>>& taps) {
  taps.resize(rows.taps.size() * columns.taps.size());
  auto next = taps.begin();
  for (const Tap<T>& row : rows.taps) {
    for (const Tap<T>& column : columns.taps) {
      *next++ = {row.position * width + column.position, row.weight * column.weight};
    }
  }
}

template <class T>
bool leaves_image(const Samples<T>& rows, const Samples<T>& columns) {
  return (rows.any_outside && !columns.empty()) || (columns.any_outside && !rows.empty());
}

// Calls `function(taps)` for each of a region's bins, row by row.
template <class T, class Function>
void for_each_bin(const RegionAlignment& alignment, const Region<T>& region, const Operand& images,
                  const Operand& bins, const Function& function) {
  const auto down = bins_along(alignment, region.vertical, bins.size(2), images.size(2));
  const auto across = bins_along(alignment, region.horizontal, bins.size(3), images.size(3));
  std::vector<Tap<T>> taps;
  for (const auto& rows : down) {
    for (const auto& columns : across) {
      cross(rows, columns, images.size(3), taps);
      if (alignment.outside_reads_first_pixel && leaves_image(rows, columns))
        taps.push_back({0, 0});
      function(taps);
    }
  }
}

template <class T>
void align_as(const RegionAlignment& alignment, const Operand& images, const Operand& regions,
              const Operand& output) {
  const Staged to(output, Staged::kWrite, dtype_of<T>(), channels_last_strides(output.sizes));
  const int64_t channels = images.size(1);
  const auto align = [&](const Region<T>& region, int64_t offset) {
    for_each_bin(alignment, region, images, output, [&](std::span<const Tap<T>> taps) {
      blend_rows<T>(taps, region.image, channels, to->as<T>() + offset);
      offset += channels;
    });
  };
  for_each_region<T>(alignment.scale, images, regions, output, align);
  to.commit();
}

// Regions overlap, so they take turns.
template <class T>
void spread_as(const RegionAlignment& alignment, const Operand& bins, const Operand& regions,
               const Operand& images) {
  const Staged from(bins, Staged::kRead, dtype_of<T>(), channels_last_strides(bins.sizes));
  const Staged rows(regions, Staged::kRead, dtype_of<T>());
  const Staged to(images, Staged::kWrite, dtype_of<T>(), channels_last_strides(images.sizes));
  std::fill_n(to->as<T>(), images.numel(), 0);
  const int64_t channels = images.size(1);
  const T* bin = from->as<T>();
  for (int64_t index = 0; index < regions.size(0); ++index) {
    const Region<T> region = region_at<T>(index, alignment.scale, *to, *rows);
    for_each_bin(alignment, region, images, bins, [&](std::span<const Tap<T>> taps) {
      for (const Tap<T>& tap : taps) {
        T* pixel = region.image + tap.position * channels;
        for (int64_t i = 0; i < channels; ++i) pixel[i] += tap.weight * bin[i];
      }
      bin += channels;
    });
  }
  to.commit();
}

// The whole pixels that one bin touches along an axis. The region includes its last pixel.
template <class T>
Interval<int64_t> pixels_of_bin(Interval<T> interval, int64_t index, int64_t bin_count,
                                int64_t size) {
  const int64_t start = std::lround(interval.start);
  const T bin = T(std::max<int64_t>(std::lround(interval.end) - start + 1, 1)) / T(bin_count);
  const auto inside = [&](T distance) {
    return std::clamp<int64_t>(start + static_cast<int64_t>(distance), 0, size);
  };
  return {inside(std::floor(T(index) * bin)), inside(std::ceil(T(index + 1) * bin))};
}

template <class T>
void pool_as(double scale, const Operand& images, const Operand& regions, const Operand& output,
             const Operand& indices) {
  const Dims strides = channels_last_strides(output.sizes);
  const Staged to(output, Staged::kWrite, dtype_of<T>(), strides);
  const Staged positions(indices, Staged::kWrite, kInt, strides);
  const int64_t channels = images.size(1);
  const int64_t width = images.size(3);
  const int64_t across = output.size(3);
  for_each_region<T>(scale, images, regions, output, [&](const Region<T>& region, int64_t offset) {
    std::vector<int32_t> pixels;
    for (int64_t bin = 0; bin < output.size(2) * across; ++bin) {
      const auto rows =
          pixels_of_bin(region.vertical, bin / across, output.size(2), images.size(2));
      const auto columns = pixels_of_bin(region.horizontal, bin % across, across, width);
      pixels.clear();
      for (int64_t y = rows.start; y < rows.end; ++y) {
        for (int64_t x = columns.start; x < columns.end; ++x) {
          pixels.push_back(static_cast<int32_t>(y * width + x));
        }
      }
      const T floor = pixels.empty() ? 0 : std::numeric_limits<float>::lowest();
      const int64_t first = offset + bin * channels;
      pick_winners<T>({pixels, region.image, channels, floor, -1}, to->as<T>() + first,
                      positions->as<int32_t>() + first);
    }
  });
  to.commit();
  positions.commit();
}

}  // namespace

void align_regions(const RegionAlignment& alignment, const Operand& images, const Operand& regions,
                   const Operand& output) {
  if (images.dtype == kDouble) return align_as<double>(alignment, images, regions, output);
  align_as<float>(alignment, images, regions, output);
}

void spread_regions(const RegionAlignment& alignment, const Operand& bins, const Operand& regions,
                    const Operand& images) {
  if (images.dtype == kDouble) return spread_as<double>(alignment, bins, regions, images);
  spread_as<float>(alignment, bins, regions, images);
}

void pool_regions(double scale, const Operand& images, const Operand& regions,
                  const Operand& output, const Operand& indices) {
  if (images.dtype == kDouble) return pool_as<double>(scale, images, regions, output, indices);
  pool_as<float>(scale, images, regions, output, indices);
}

}  // namespace taper::cpu
