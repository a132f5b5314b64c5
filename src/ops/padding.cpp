// Borders around tensors, and the sliding windows of padded images.
#include "taper/ops/padding.h"

#include <algorithm>

#include "backends/compute/encoders.h"
#include "backends/cpu/assemble.h"
#include "core/check.h"
#include "core/primitive.h"
#include "ops/geometry.h"
#include "ops/row.h"
#include "ops/scalars.h"
#include "taper/ops/complex.h"

namespace taper {
namespace {

using Mode = cpu::Padding::Mode;

// A constant other than 0 is not linear, and so comes only with real tensors.
struct Pad {
  static constexpr PrimitiveTraits kTraits{
      .name = "pad", .layout = LayoutPreference::kLikeInput, .is_linear = true};
  cpu::Padding padding;

  void run(Operands inputs, Operands outputs) const { cpu::pad(padding, inputs[0], outputs[0]); }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    compute::pad(commands, padding, inputs[0], outputs[0]);
  }

  void derive(Backward& pass) const {
    Tensor gradient = pass.gradient();
    const Dims& sizes = pass.input_shape(0).sizes;
    for (int64_t dim = 0; dim < gradient.dim(); ++dim) {
      if (gradient.size(dim) != sizes[dim]) gradient = folded(gradient, dim, sizes[dim]);
    }
    pass.give(0, gradient);
  }

  // Adds both borders to the elements that they show.
  Tensor folded(const Tensor& padded, int64_t dim, int64_t size) const {
    const int64_t before = padding.before[dim];
    const int64_t after = padded.size(dim) - size - before;
    Tensor inner = padded.narrow(dim, before, size);
    if (padding.mode == Mode::kConstant) return inner;
    inner = inner.clone();
    const auto add_at = [&](int64_t start, const Tensor& border) {
      if (border.size(dim) > 0) inner.narrow(dim, start, border.size(dim)).add_(border);
    };
    const Tensor front = padded.narrow(dim, 0, before);
    const Tensor back = padded.narrow(dim, before + size, after);
    if (padding.mode == Mode::kReflect) {
      add_at(1, front.flip(dim));
      add_at(size - 1 - after, back.flip(dim));
    } else if (padding.mode == Mode::kReplicate) {
      add_at(0, front.sum(dim, /*keepdim=*/true));
      add_at(size - 1, back.sum(dim, /*keepdim=*/true));
    } else {
      add_at(size - before, front);
      add_at(0, back);
    }
    return inner;
  }
};

// More than any tensor holds, and little enough that sums of amounts and sizes cannot overflow.
constexpr int64_t kMostAmount = int64_t{1} << 60;

// The amounts at the two ends of each dimension.
struct Borders {
  Dims before;
  Dims after;
};

Borders borders_of(const Tensor& self, IntArrayRef pad) {
  TAPER_CHECK(pad.size() % 2 == 0 && std::ssize(pad) <= 2 * self.dim(),
              "expected pairs of amounts for at most all dimensions of ", self, ", got ", pad);
  Borders borders{Dims(self.dim()), Dims(self.dim())};
  for (size_t i = 0; i < pad.size(); ++i) {
    TAPER_CHECK(pad[i] > -kMostAmount && pad[i] < kMostAmount, "the padding ", pad,
                " is too large");
    (i % 2 == 0 ? borders.before : borders.after)[self.dim() - 1 - i / 2] = pad[i];
  }
  return borders;
}

bool has_negative(IntArrayRef pad) {
  return std::ranges::any_of(pad, [](int64_t amount) { return amount < 0; });
}

// Applies the negative amounts.
Tensor crop(Tensor tensor, const Borders& borders) {
  for (int64_t dim = 0; dim < tensor.dim(); ++dim) {
    const int64_t front = std::max<int64_t>(-borders.before[dim], 0);
    const int64_t cut = front + std::max<int64_t>(-borders.after[dim], 0);
    TAPER_CHECK(cut <= tensor.size(dim), "cannot crop ", cut, " elements from dimension ", dim,
                " of size ", tensor.size(dim));
    if (cut > 0) tensor = tensor.narrow(dim, front, tensor.size(dim) - cut);
  }
  return tensor;
}

int64_t widest_border(Mode mode, int64_t size) {
  if (mode == Mode::kConstant) return kMostAmount;
  if (mode == Mode::kReplicate) return size > 0 ? kMostAmount : 0;
  return mode == Mode::kReflect ? std::max<int64_t>(size - 1, 0) : size;
}

// Applies the positive amounts.
Tensor extend(const Tensor& self, const Borders& borders, cpu::Padding padding,
              MemoryFormat format) {
  Dims sizes = self.sizes();
  for (int64_t dim = 0; dim < self.dim(); ++dim) {
    const int64_t before = std::max<int64_t>(borders.before[dim], 0);
    const int64_t after = std::max<int64_t>(borders.after[dim], 0);
    const int64_t widest = widest_border(padding.mode, sizes[dim]);
    TAPER_CHECK(std::max(before, after) <= widest, "expected padding of at most ", widest,
                " for dimension ", dim, " of ", self, ", got ", std::max(before, after));
    padding.before.push_back(before);
    sizes[dim] += before + after;
  }
  Tensor result = empty(sizes, self.options(), format);
  launch(Pad{padding}, self, result);
  return result;
}

void check_window(std::string_view name, IntArrayRef values, int64_t least) {
  const auto in_range = [&](int64_t value) { return value >= least && value <= INT32_MAX; };
  TAPER_CHECK(values.size() == 2 && std::ranges::all_of(values, in_range), "expected a ", name,
              " of two numbers from ", least, " to ", INT32_MAX, ", got ", values);
}

void check_windows(IntArrayRef kernel_size, IntArrayRef dilation, IntArrayRef padding,
                   IntArrayRef stride) {
  check_window("kernel size", kernel_size, 1);
  check_window("dilation", dilation, 1);
  check_window("padding", padding, 0);
  check_window("stride", stride, 1);
}

Tensor pad_axes(const Tensor& self, IntArrayRef padding, std::string_view mode, int64_t axes) {
  TAPER_CHECK(std::ssize(padding) == 2 * axes, "expected ", 2 * axes, " amounts of padding, got ",
              padding);
  const int64_t channels = self.dim() - axes - 1;
  TAPER_CHECK((channels == 0 || channels == 1) && element_count(self.sizes().slice(channels)) > 0,
              "expected ", axes + 1, " or ", axes + 2,
              " dimensions, of which only the batch may be empty, got ", self);
  Tensor result = pad(self, padding, mode);
  TAPER_CHECK(element_count(result.sizes().slice(channels)) > 0, "the padding ", padding,
              " leaves nothing of ", self);
  return result;
}

// Joins `dim` and the next into one dimension of `size`, along which their indices count in
// `steps`. Elements that meet are added.
Tensor overlap_add(const Tensor& parts, int64_t dim, std::array<int64_t, 2> steps, int64_t size) {
  if (parts.size(dim) > parts.size(dim + 1)) {
    return overlap_add(parts.transpose(dim, dim + 1), dim, {steps[1], steps[0]}, size);
  }
  Dims sizes = parts.sizes();
  sizes.erase_at(dim);
  sizes[dim] = size;
  Tensor sum = parts.new_zeros(sizes);
  const int64_t span = (parts.size(dim + 1) - 1) * steps[1] + 1;
  for (int64_t i = 0; i < parts.size(dim); ++i) {
    sum.slice(dim, i * steps[0], i * steps[0] + span, steps[1]).add_(parts.select(dim, i));
  }
  return sum;
}

}  // namespace

Tensor constant_pad_nd(const Tensor& self, IntArrayRef pad, const Scalar& value) {
  const Borders borders = borders_of(self, pad);
  const Tensor kept = crop(self, borders);
  if (std::ranges::all_of(pad, [](int64_t amount) { return amount <= 0; })) return kept.clone();
  if (self.is_complex() && value.toBool()) {
    return complex(constant_pad_nd(real(self), pad, value), constant_pad_nd(imag(self), pad, 0));
  }
  check_storable(value, self.dtype());
  return extend(kept, borders, {.value = value}, suggested_format(self));
}

Tensor pad(const Tensor& self, IntArrayRef pad, std::string_view mode,
           std::optional<double> value) {
  if (mode == "constant") return constant_pad_nd(self, pad, value.value_or(0));
  TAPER_CHECK(mode == "reflect" || mode == "replicate" || mode == "circular",
              R"(expected the mode "constant", "reflect", "replicate" or "circular", got ")", mode,
              "\"");
  TAPER_CHECK(value.value_or(0) == 0, "the mode \"", mode, "\" takes no value, got ",
              value.value_or(0));
  const Borders borders = borders_of(self, pad);
  if (mode == "circular") {
    return extend(crop(self, borders), borders, {Mode::kCircular}, MemoryFormat::Contiguous);
  }
  // Channels-last is kept only where the padding is that of a batch of images or volumes.
  const bool is_batch = std::ssize(pad) == 2 * (self.dim() - 2);
  const MemoryFormat format = is_batch ? suggested_format(self) : MemoryFormat::Contiguous;
  // These borders may show elements that the other end crops, so cropping comes last.
  const Tensor extended =
      extend(self, borders, {mode == "reflect" ? Mode::kReflect : Mode::kReplicate}, format);
  return has_negative(pad) ? crop(extended, borders).clone(format) : extended;
}

Tensor reflection_pad1d(const Tensor& self, IntArrayRef padding) {
  return pad_axes(self, padding, "reflect", 1);
}

Tensor reflection_pad2d(const Tensor& self, IntArrayRef padding) {
  return pad_axes(self, padding, "reflect", 2);
}

Tensor reflection_pad3d(const Tensor& self, IntArrayRef padding) {
  return pad_axes(self, padding, "reflect", 3);
}

Tensor replication_pad1d(const Tensor& self, IntArrayRef padding) {
  return pad_axes(self, padding, "replicate", 1);
}

Tensor replication_pad2d(const Tensor& self, IntArrayRef padding) {
  return pad_axes(self, padding, "replicate", 2);
}

Tensor replication_pad3d(const Tensor& self, IntArrayRef padding) {
  return pad_axes(self, padding, "replicate", 3);
}

Tensor _pad_circular(const Tensor& self, IntArrayRef pad) {
  const int64_t others = self.dim() - std::ssize(pad) / 2;
  TAPER_CHECK(others == 1 || others == 2,
              "expected padding for all but the first one or two dimensions of ", self, ", got ",
              pad);
  return taper::pad(self, pad, "circular");
}

Tensor im2col(const Tensor& self, IntArrayRef kernel_size, IntArrayRef dilation,
              IntArrayRef padding, IntArrayRef stride) {
  TAPER_CHECK(self.dim() == 3 || self.dim() == 4, "expected an image or a batch of them, got ",
              self);
  check_windows(kernel_size, dilation, padding, stride);
  Tensor windows = self;
  if (padding[0] > 0 || padding[1] > 0) {
    windows = constant_pad_nd(self, {padding[1], padding[1], padding[0], padding[0]});
  }
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t span = dilation[axis] * (kernel_size[axis] - 1) + 1;
    windows = windows.unfold(self.dim() - 2 + static_cast<int64_t>(axis), span, stride[axis])
                  .slice(-1, 0, span, dilation[axis]);
  }
  const Tensor columns = windows.movedim({-2, -1}, {-4, -3}).clone(MemoryFormat::Contiguous);
  return columns.flatten(-2).flatten(-4, -2);
}

Tensor col2im(const Tensor& self, IntArrayRef output_size, IntArrayRef kernel_size,
              IntArrayRef dilation, IntArrayRef padding, IntArrayRef stride) {
  check_window("size", output_size, 0);
  check_windows(kernel_size, dilation, padding, stride);
  const int64_t taps = kernel_size[0] * kernel_size[1];
  TAPER_CHECK(
      (self.dim() == 2 || self.dim() == 3) && self.size(-2) > 0 && self.size(-2) % taps == 0,
      "expected a matrix or a batch of them, with ", taps, " rows for each channel, got ", self);
  Dims places;
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t room =
        output_size[axis] + 2 * padding[axis] - dilation[axis] * (kernel_size[axis] - 1) - 1;
    TAPER_CHECK(room >= 0, "expected an output size that holds a window of ", kernel_size,
                " with dilation ", dilation, ", got ", output_size);
    places.push_back(room / stride[axis] + 1);
  }
  TAPER_CHECK(self.size(-1) == element_count(places), "expected one column for each of ", places,
              " windows, got ", self);
  Tensor image = self.unflatten(-1, places)
                     .unflatten(-3, {self.size(-2) / taps, kernel_size[0], kernel_size[1]})
                     .transpose(-3, -2);
  for (int64_t axis = 0; axis < 2; ++axis) {
    const int64_t dim = self.dim() - 1 + axis;
    image = overlap_add(image, dim, {dilation[axis], stride[axis]},
                        output_size[axis] + 2 * padding[axis])
                .narrow(dim, padding[axis], output_size[axis]);
  }
  return image.clone(MemoryFormat::Contiguous);
}

namespace {

constexpr std::array kRows{
    op<pad>("aten::pad", "self, pad, mode='constant', value=None"),
    op<constant_pad_nd>("aten::constant_pad_nd", "self, pad, value=0"),
    op<reflection_pad1d>("aten::reflection_pad1d", "self, padding"),
    op<reflection_pad2d>("aten::reflection_pad2d", "self, padding"),
    op<reflection_pad3d>("aten::reflection_pad3d", "self, padding"),
    op<replication_pad1d>("aten::replication_pad1d", "self, padding"),
    op<replication_pad2d>("aten::replication_pad2d", "self, padding"),
    op<replication_pad3d>("aten::replication_pad3d", "self, padding"),
    op<_pad_circular>("aten::_pad_circular", "self, pad"),
    op<col2im>("aten::col2im", "self, output_size, kernel_size, dilation, padding, stride"),
    op<im2col>("aten::im2col", "self, kernel_size, dilation, padding, stride"),
};

}  // namespace

OpList padding_ops() { return selected<kRows>(); }

}  // namespace taper
