// Borders around tensors.
#include "taper/ops/padding.h"

#include <algorithm>

#include "backends/cpu/assemble.h"
#include "core/check.h"
#include "core/primitive.h"
#include "ops/geometry.h"
#include "ops/row.h"
#include "ops/scalars.h"

namespace taper {
namespace {

using Mode = cpu::Padding::Mode;

struct Pad {
  static constexpr PrimitiveTraits kTraits{.name = "pad", .layout = LayoutPreference::kLikeInput};
  cpu::Padding padding;

  void run(Operands inputs, Operands outputs) const { cpu::pad(padding, inputs[0], outputs[0]); }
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

}  // namespace

Tensor constant_pad_nd(const Tensor& self, IntArrayRef pad, const Scalar& value) {
  const Borders borders = borders_of(self, pad);
  const Tensor kept = crop(self, borders);
  if (std::ranges::all_of(pad, [](int64_t amount) { return amount <= 0; })) return kept.clone();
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

Tensor im2col(const Tensor& self, IntArrayRef kernel_size, IntArrayRef dilation,
              IntArrayRef padding, IntArrayRef stride) {
  TAPER_CHECK(self.dim() == 3 || self.dim() == 4, "expected an image or a batch of them, got ",
              self);
  check_window("kernel size", kernel_size, 1);
  check_window("dilation", dilation, 1);
  check_window("padding", padding, 0);
  check_window("stride", stride, 1);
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

namespace {

constexpr std::array kRows{
    op<pad>("aten::pad", "self, pad, mode='constant', value=None"),
    op<constant_pad_nd>("aten::constant_pad_nd", "self, pad, value=0"),
    op<im2col>("aten::im2col", "self, kernel_size, dilation, padding, stride"),
};

}  // namespace

OpList padding_ops() { return kRows; }

}  // namespace taper
