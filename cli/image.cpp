// Turns a picture file into a model's input: decode, resize, crop, normalize.
#include "image.h"

#include <algorithm>
#include <cmath>

#include "decode.h"
#include "taper/taper.h"
#include "text.h"

namespace taper::cli {
namespace {

// torchvision's ImageNet preset resizes to 256 and keeps 224.
constexpr double kDefaultCrop = 0.875;
constexpr int64_t kDefaultSide = 224;
constexpr int64_t kMostElongation = 8;

struct Extent {
  int64_t height = 0;
  int64_t width = 0;
  bool operator==(const Extent&) const = default;
};

Extent extent_of(const Tensor& picture) { return {picture.size(2), picture.size(3)}; }

Tensor resize(const Tensor& picture, Extent extent) {
  return _upsample_bilinear2d_aa(picture, {extent.height, extent.width}, false);
}

Tensor centre(const Tensor& picture, Extent kept) {
  const auto middle = [](const Tensor& whole, int64_t dim, int64_t length) {
    // An odd margin rounds to even, as in torchvision.
    return whole.narrow(dim, std::llrint(static_cast<double>(whole.size(dim) - length) / 2),
                        length);
  };
  return middle(middle(picture, 2, kept.height), 3, kept.width);
}

// Resizing a long thin strip whole would take gigabytes, nearly all for pixels that are cropped.
Tensor trim_strip(const Tensor& picture, Extent target) {
  const auto [height, width] = extent_of(picture);
  return centre(picture,
                {std::min(height, kMostElongation * (width * target.height / target.width + 1)),
                 std::min(width, kMostElongation * (height * target.width / target.height + 1))});
}

// The smallest extent with the proportions of `source` that covers `target`.
Extent cover(Extent source, Extent target) {
  return {std::max(target.height, source.height * target.width / source.width),
          std::max(target.width, source.width * target.height / source.height)};
}

Tensor fit(const Tensor& picture, Extent target, const ImageOptions& options) {
  if (extent_of(picture) == target && !options.crop) return picture;
  if (options.stretch) return resize(picture, target);
  const auto before_crop = [&](int64_t side) -> int64_t {
    return std::llround(static_cast<double>(side) / options.crop.value_or(kDefaultCrop));
  };
  const Tensor trimmed = trim_strip(picture, target);
  const Extent resized =
      cover(extent_of(trimmed), {before_crop(target.height), before_crop(target.width)});
  return centre(resize(trimmed, resized), target);
}

// The user's values, or else ImageNet's, shaped to broadcast over a picture.
Tensor per_channel(const char* flag, const std::vector<double>& given,
                   const std::vector<double>& imagenet, int64_t channels) {
  const std::vector<double>& values = given.empty() ? imagenet : given;
  const auto count = static_cast<int64_t>(values.size());
  if (count != 1 && count != channels) {
    fail("{}: expected one value, or one for each of the model's {} channels, got {}", flag,
         channels, count);
  }
  const Tensor result = empty({count, 1, 1}, kDouble);
  std::ranges::copy(values, result.data_ptr<double>());
  return result.to(kFloat);
}

Tensor normalize(const Tensor& picture, const ImageOptions& options) {
  const int64_t channels = picture.size(1);
  // For grey, the average of the three colours.
  const auto mean = channels == 1 ? std::vector{0.449} : std::vector{0.485, 0.456, 0.406};
  const auto deviation = channels == 1 ? std::vector{0.226} : std::vector{0.229, 0.224, 0.225};
  return (picture - per_channel("--mean", options.mean, mean, channels)) /
         per_channel("--std", options.deviation, deviation, channels);
}

// With no shape from the file, the input is taken to be an ImageNet classifier's.
std::vector<int64_t> picture_sizes(const ValueInfo& input) {
  if (!input.has_shape) return {1, 3, kDefaultSide, kDefaultSide};
  std::vector<int64_t> sizes = input.example_sizes;
  if (!sizes.empty() && input.sizes[0] == ValueInfo::kDynamic) sizes[0] = 1;
  return sizes;
}

}  // namespace

bool takes_picture(const ValueInfo& input) {
  if (!input.has_shape) return input.type == "Tensor" && !input.constant;
  const std::vector<int64_t> sizes = picture_sizes(input);
  const auto is_side = [](int64_t size) { return size > 0 && size <= kLongestSide; };
  return isFloatingType(input.dtype) && sizes.size() == 4 && sizes[0] == 1 &&
         (sizes[1] == 1 || sizes[1] == 3) && is_side(sizes[2]) && is_side(sizes[3]);
}

Tensor read_picture(const ImageOptions& options, const ValueInfo& input) {
  const std::vector<int64_t> sizes = picture_sizes(input);
  const Extent target = options.size.empty() ? Extent{sizes[2], sizes[3]}
                                             : Extent{options.size.front(), options.size.back()};
  const Tensor picture = decode_picture(options.path, static_cast<int>(sizes[1]));
  return normalize(fit(picture, target, options), options)
      .to(input.has_shape ? input.dtype : kFloat)
      .contiguous();
}

}  // namespace taper::cli
