#include "backends/cpu/panels.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/cpu/convert.h"
#include "backends/cpu/microkernel.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

constexpr int64_t kPackingGrain = 8192;  // elements

// Where the (y, x) positions of a weight's window lie.
struct Taps {
  explicit Taps(const Operand& weight)
      : sizes(weight.sizes.slice(2)), strides(weight.strides.slice(2)) {}

  int64_t count() const { return element_count(sizes); }
  int64_t offset(int64_t tap) const { return offset_at(sizes, strides, tap); }

  IntArrayRef sizes;
  IntArrayRef strides;
};

}  // namespace

PanelLayout::PanelLayout(IntArrayRef weight_sizes, int64_t groups)
    : groups_(groups),
      rows_(element_count(weight_sizes.slice(1))),
      group_columns_(weight_sizes[0] / groups) {
  const RegisterTile tile = TAPER_SIMD(kRegisterTile);
  const int64_t vectors = ceil_div(group_columns_, tile.lanes);
  group_width_ = vectors * tile.lanes;
  panels_per_group_ = ceil_div(vectors, tile.vectors);
  // Six vectors make two panels of three rather than four and two, which would be slower.
  widest_ = ceil_div(vectors, panels_per_group_) * tile.lanes;
}

int64_t PanelLayout::width_before(int64_t index) const {
  return index / panels_per_group_ * group_width_ + index % panels_per_group_ * widest_;
}

WeightPanel PanelLayout::operator[](int64_t index) const {
  const int64_t group = index / panels_per_group_;
  const int64_t start = index % panels_per_group_ * widest_;
  return {.group = group,
          .first_column = group * group_columns_ + start,
          .columns = std::min(widest_, group_columns_ - start),
          .width = std::min(widest_, group_width_ - start)};
}

int64_t PanelLayout::panel_of(int64_t column) const {
  return column / group_columns_ * panels_per_group_ + column % group_columns_ / widest_;
}

void pack_panel(const Operand& weight, const WeightPanel& panel, float* to) {
  const Taps taps(weight);
  const int64_t tap_count = taps.count();
  const int64_t inputs = weight.size(1);
  if (panel.columns < panel.width) std::fill_n(to, tap_count * inputs * panel.width, 0.0F);
  const auto pack_rows = [&](int64_t offset, int64_t rows, int64_t stride, float* first,
                             int64_t rows_apart) {
    load_floats({weight.at(panel.first_column * weight.stride(0) + offset), weight.dtype, rows,
                 panel.columns, stride, weight.stride(0)},
                first, rows_apart * panel.width);
  };
  // Walk along whichever of the window and the inputs is contiguous, to get a vector transpose.
  if (tap_count > 1 && is_contiguous(taps.sizes, taps.strides)) {
    for (int64_t input = 0; input < inputs; ++input) {
      pack_rows(input * weight.stride(1), tap_count, 1, to + input * panel.width, inputs);
    }
  } else {
    for (int64_t tap = 0; tap < tap_count; ++tap) {
      pack_rows(taps.offset(tap), inputs, weight.stride(1), to + tap * inputs * panel.width, 1);
    }
  }
}

void PackedWeight::fill_panel(const Operand& weight, const WeightPanel& panel, void* wide,
                              void* to) const {
  if (dtype_ == kFloat) return pack_panel(weight, panel, static_cast<float*>(to));
  pack_panel(weight, panel, static_cast<float*>(wide));
  store_block({wide, kFloat, 1, layout_.rows() * panel.width}, {to, dtype_});
}

void PackedWeight::pack(const Operand& weight) {
  memory_ = allocate(bytes_of(layout_.width_before(layout_.count())));
  panels_.resize(layout_.count());
  const int64_t grain = kPackingGrain / (layout_.rows() * layout_.widest());
  parallel_ranges(layout_.count(), grain, [&](int64_t begin, int64_t end) {
    const Scratch wide(wide_panel_bytes());
    for (int64_t index = begin; index < end; ++index) {
      panels_[index] = memory_.get() + bytes_of(layout_.width_before(index));
      fill_panel(weight, layout_[index], wide.as<void>(), panels_[index]);
    }
  });
}

Memory PackedWeight::prepare_in_place(const Operand& weight) {
  const int64_t rows = layout_.rows();
  const int64_t count = layout_.count();
  const int64_t lanes = TAPER_SIMD(kRegisterTile).lanes;
  const auto fits_in_place = [&](const WeightPanel& panel) {
    return panel.columns == panel.width && panel.first_column % lanes == 0;
  };
  int64_t spilled_width = 0;
  for (int64_t index = 0; index < count; ++index) {
    if (!fits_in_place(layout_[index])) spilled_width += layout_[index].width;
  }
  memory_ = allocate(bytes_of(spilled_width));
  std::byte* spill = memory_.get();
  for (int64_t index = 0; index < count; ++index) {
    const WeightPanel panel = layout_[index];
    panels_.push_back(fits_in_place(panel) ? weight.as<std::byte>() + bytes_of(panel.first_column)
                                           : std::exchange(spill, spill + bytes_of(panel.width)));
  }

  // With the outputs outermost, a panel takes the place of its own outputs, and only those need to
  // be set aside first. Otherwise the whole weight does.
  packing_tasks_ = std::clamp<int64_t>(weight.numel() / kPackingGrain, 1,
                                       std::min<int64_t>(count, get_num_threads()));
  const int64_t aside =
      weight.stride(0) == rows ? packing_tasks_ * layout_.widest() : weight.size(0);
  // Nothing may fail once packing has begun, so the room for widening comes from here too.
  return allocate(packing_tasks_ * wide_panel_bytes() + bytes_of(aside));
}

void PackedWeight::pack_in_place(const Operand& weight, const Memory& room) {
  const int64_t rows = layout_.rows();
  const int64_t count = layout_.count();
  const int64_t tasks = packing_tasks_;
  const bool outputs_outermost = weight.stride(0) == rows;
  std::byte* const aside = room.get() + tasks * wide_panel_bytes();
  if (!outputs_outermost) std::memcpy(aside, weight.data, bytes_of(weight.size(0)));
  parallel_tasks(tasks, [&](int64_t task) {
    Operand source = weight;
    source.data = outputs_outermost ? aside + bytes_of(task * layout_.widest()) : aside;
    for (int64_t index = count * task / tasks; index < count * (task + 1) / tasks; ++index) {
      WeightPanel panel = layout_[index];
      if (outputs_outermost) {
        std::memcpy(source.data, weight.at(panel.first_column * rows), bytes_of(panel.columns));
        panel.first_column = 0;
      }
      fill_panel(source, panel, room.get() + task * wide_panel_bytes(), panels_[index]);
    }
  });
}

bool PackedWeight::has_same_values(const PackedWeight& other) const {
  for (int64_t index = 0; index < layout_.count(); ++index) {
    const size_t bytes = bytes_of(layout_[index].width);
    if (std::memcmp(panels_[index], other.panels_[index], bytes) != 0) return false;
  }
  return true;
}

void PackedWeight::unpack(const Operand& weight) const {
  Dims sizes = weight.sizes;
  Dims strides(sizes.size(), 1);
  for (int64_t index = 0; index < layout_.count(); ++index) {
    const WeightPanel panel = layout_[index];
    sizes[0] = panel.columns;
    strides[1] = panel.width;
    for (int64_t dim = weight.dim(), step = panel.width * sizes[1]; dim-- > 2; step *= sizes[dim]) {
      strides[dim] = step;
    }
    copy({panels_[index], dtype_, sizes, strides},
         {weight.at(panel.first_column * weight.stride(0)), weight.dtype, sizes, weight.strides});
  }
}

void PackedWeight::unpack_output(int64_t output, const Operand& to) const {
  const int64_t index = layout_.panel_of(output);
  const WeightPanel panel = layout_[index];
  std::byte* first = panels_[index] + (output - panel.first_column) * elementSize(dtype_);
  copy({first, dtype_, to.sizes, panel.width}, to);
}

}  // namespace taper::cpu
