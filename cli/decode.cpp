// Decodes JPEG and PNG files. Only this file includes stb_image.
#include "decode.h"

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_FAILURE_USERMSG
#include <stb_image.h>

#include <algorithm>
#include <memory>
#include <string_view>

#include "files.h"
#include "text.h"

namespace taper::cli {
namespace {

using namespace std::string_view_literals;

// A small file can claim any size, and each pixel takes 18 bytes while it is decoded.
constexpr int64_t kMostPixels = 100'000'000;
constexpr std::string_view kJpegStart = "\xff\xd8";
constexpr std::string_view kPngStart = "\x89PNG";
constexpr size_t kUpright = 1;

// Zero beyond the end, which ends every search below.
size_t read_integer(std::string_view bytes, size_t offset, size_t length, bool big_endian = true) {
  if (offset + length > bytes.size()) return 0;
  size_t value = 0;
  for (size_t i = 0; i < length; ++i) {
    value = value << 8 | static_cast<uint8_t>(bytes[offset + (big_endian ? i : length - 1 - i)]);
  }
  return value;
}

// The TIFF structure in a JPEG's Exif segment, or nothing.
std::string_view find_exif(std::string_view file) {
  constexpr std::string_view kExifStart = "Exif\0\0"sv;
  if (!file.starts_with(kJpegStart)) return {};
  // A segment is a marker, a length that counts its own two bytes, and its content.
  for (size_t at = 2; at + 4 <= file.size() && file[at] == '\xff';) {
    const size_t length = std::max<size_t>(read_integer(file, at + 2, 2), 2);
    const std::string_view content = file.substr(at + 4, length - 2);
    if (content.starts_with(kExifStart)) return content.substr(kExifStart.size());
    at += 2 + length;
  }
  return {};
}

size_t orientation_of(std::string_view file) {
  constexpr size_t kOrientationTag = 0x112;
  constexpr size_t kEntryBytes = 12;
  const std::string_view exif = find_exif(file);
  const auto read = [&](size_t offset, size_t length) {
    return read_integer(exif, offset, length, exif.starts_with("MM"));
  };
  const size_t directory = read(4, 4);
  for (size_t i = 0; i < read(directory, 2); ++i) {
    const size_t entry = directory + 2 + i * kEntryBytes;
    if (read(entry, 2) == kOrientationTag) return read(entry + 8, 2);
  }
  return kUpright;
}

// `picture` is [1, channels, height, width].
Tensor turn_upright(const Tensor& picture, size_t orientation) {
  switch (orientation) {
    case 2: return picture.flip({3});
    case 3: return picture.flip({2, 3});
    case 4: return picture.flip({2});
    case 5: return picture.transpose(2, 3);
    case 6: return picture.transpose(2, 3).flip({3});
    case 7: return picture.transpose(2, 3).flip({2, 3});
    case 8: return picture.transpose(2, 3).flip({2});
    default: return picture;
  }
}

// Gives [1, height, width, channels].
Tensor decode(const std::string& path, std::string_view file, int channels) {
  const auto* bytes = reinterpret_cast<const stbi_uc*>(file.data());
  const auto length = static_cast<int>(file.size());
  int width = 0;
  int height = 0;
  if (stbi_info_from_memory(bytes, length, &width, &height, nullptr) == 0) {
    fail("{}: the picture's header is damaged, or gives a size that is too large", path);
  }
  if (int64_t{width} * height > kMostPixels || std::max(width, height) > kLongestSide) {
    fail("{}: expected at most {} megapixels and {} on a side, got {}x{}; scale the picture down",
         path, kMostPixels / 1'000'000, kLongestSide, width, height);
  }
  int channels_in_file = 0;
  const std::unique_ptr<stbi_us, void (*)(void*)> samples(
      stbi_load_16_from_memory(bytes, length, &width, &height, &channels_in_file, channels),
      stbi_image_free);
  if (!samples) {
    const char* reason = stbi_failure_reason();
    fail("{}: cannot decode the picture: {}", path, reason != nullptr ? reason : "it is damaged");
  }
  Tensor picture = empty({1, height, width, channels}, kFloat);
  std::transform(samples.get(), samples.get() + picture.numel(), picture.data_ptr<float>(),
                 [](stbi_us sample) { return static_cast<float>(sample) / UINT16_MAX; });
  return picture;
}

}  // namespace

Tensor decode_picture(const std::string& path, int channels) {
  const std::string file = read_file(path);
  if (!file.starts_with(kJpegStart) && !file.starts_with(kPngStart)) {
    fail("{}: expected a JPEG or PNG picture, got another kind of file", path);
  }
  return turn_upright(decode(path, file, channels).permute({0, 3, 1, 2}), orientation_of(file));
}

}  // namespace taper::cli
