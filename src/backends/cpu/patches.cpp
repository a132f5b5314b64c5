#include "backends/cpu/patches.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/copy.h"

namespace taper::cpu {

Patches::Patches(const ConvolutionCall& call)
    : call_(call),
      padded_height_(call.vertical.reach(call.output.size(2), call.weight.size(2))),
      padded_width_(call.horizontal.reach(call.output.size(3), call.weight.size(3))),
      depth_(call.weight.size(1)) {
  const Operand& input = call.input;
  const bool is_padded = call.vertical.padding > 0 || call.horizontal.padding > 0 ||
                         padded_height_ > input.size(2) || padded_width_ > input.size(3);
  needs_band_ = is_padded || input.dtype != kFloat || (input.size(1) > 1 && input.stride(1) != 1);
  const Dims band_strides =
      channels_last_strides({input.size(0), input.size(1), padded_height_, padded_width_});
  const IntArrayRef strides = needs_band_ ? IntArrayRef(band_strides) : input.strides;
  image_stride_ = strides[0];
  row_stride_ = strides[2];
  pixel_stride_ = strides[3];

  // Neighbouring positions of the window that touch in memory make one longer run.
  int64_t across = call.weight.size(3);
  int64_t down = call.weight.size(2);
  const int64_t across_step = call.horizontal.dilation * pixel_stride_;
  const int64_t down_step = call.vertical.dilation * row_stride_;
  if (across_step == depth_) depth_ *= std::exchange(across, 1);
  if (across == 1 && down_step == depth_) depth_ *= std::exchange(down, 1);
  for (int64_t y = 0; y < down; ++y) {
    for (int64_t x = 0; x < across; ++x) tap_offsets_.push_back(y * down_step + x * across_step);
  }
}

int64_t Patches::top_row(int64_t pixel) const {
  const int64_t output_row = pixel / call_.output.size(3);
  const int64_t height = call_.output.size(2);
  return output_row / height * padded_height_ + output_row % height * call_.vertical.stride;
}

int64_t Patches::end_row(int64_t last_pixel) const {
  return top_row(last_pixel) + call_.vertical.reach(1, call_.weight.size(2));
}

size_t Patches::band_bytes(int64_t first_pixel, int64_t pixels) const {
  if (!needs_band_) return 0;
  return (end_row(first_pixel + pixels - 1) - top_row(first_pixel)) * row_stride_ * sizeof(float);
}

void Patches::fill_band(int64_t first_row, int64_t end, float* band) const {
  const Operand& input = call_.input;
  const int64_t channels = input.size(1);
  const int64_t before = std::min(call_.horizontal.padding, padded_width_);
  const int64_t inside = std::min(input.size(3), padded_width_ - before);
  for (int64_t row = first_row; row < end;) {
    float* to = band + (row - first_row) * row_stride_;
    const int64_t padded_y = row % padded_height_;
    const int64_t y = padded_y - call_.vertical.padding;
    if (y < 0 || y >= input.size(2) || inside == 0) {
      std::fill_n(to, row_stride_, 0.0F);
      ++row;
      continue;
    }
    const void* from = input.at(row / padded_height_ * input.stride(0) + y * input.stride(2));
    if (padded_width_ == 1) {
      // A matrix or a sequence: all its rows go in one block.
      const int64_t rows = std::min({end - row, input.size(2) - y, padded_height_ - padded_y});
      load_floats({from, input.dtype, rows, channels, input.stride(2), input.stride(1)}, to,
                  channels);
      row += rows;
      continue;
    }
    std::fill_n(to, before * channels, 0.0F);
    load_floats({from, input.dtype, inside, channels, input.stride(3), input.stride(1)},
                to + before * channels, channels);
    std::fill(to + (before + inside) * channels, to + row_stride_, 0.0F);
    ++row;
  }
}

const float* Patches::locate(int64_t first_pixel, int64_t pixels, float* band,
                             int64_t* offsets) const {
  const int64_t first_row = needs_band_ ? top_row(first_pixel) : 0;
  if (needs_band_) fill_band(first_row, end_row(first_pixel + pixels - 1), band);

  const int64_t height = call_.output.size(2);
  const int64_t width = call_.output.size(3);
  const int64_t down = call_.vertical.stride * row_stride_;
  const int64_t across = call_.horizontal.stride * pixel_stride_;
  int64_t x = first_pixel % width;
  int64_t y = first_pixel / width % height;
  int64_t image_offset = first_pixel / width / height * image_stride_ - first_row * row_stride_;
  for (int64_t i = 0; i < pixels; ++i) {
    offsets[i] = image_offset + y * down + x * across;
    if (++x < width) continue;
    x = 0;
    if (++y < height) continue;
    y = 0;
    image_offset += image_stride_;
  }
  return needs_band_ ? band : call_.input.as<float>();
}

}  // namespace taper::cpu
