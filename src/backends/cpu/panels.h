// Weights in the form that the microkernel reads.
//
// A weight is [outputs, inputs] or [outputs, inputs, height, width]. Its outputs are cut into
// panels of a few vectors. A panel has one row for each (y, x, input), in that order, and each row
// is padded with zeros to whole vectors.
#pragma once

#include <cstdint>
#include <vector>

#include "core/memory.h"
#include "core/operand.h"

namespace taper::cpu {

struct WeightPanel {
  int64_t group = 0;
  int64_t first_column = 0;  // counted over all groups
  int64_t columns = 0;
  int64_t width = 0;  // `columns`, rounded up to whole vectors
};

class PanelLayout {
 public:
  PanelLayout(IntArrayRef weight_sizes, int64_t groups);

  int64_t count() const { return groups_ * panels_per_group_; }
  int64_t rows() const { return rows_; }
  int64_t widest() const { return widest_; }
  // The sum of the widths of the panels before this one, which may be `count()`.
  int64_t width_before(int64_t index) const;
  WeightPanel operator[](int64_t index) const;
  int64_t panel_of(int64_t column) const;

 private:
  int64_t groups_;
  int64_t rows_;
  int64_t group_columns_;
  int64_t group_width_;
  int64_t panels_per_group_;
  int64_t widest_;
};

// The weight has any strides and dtype.
void pack_panel(const Operand& weight, const WeightPanel& panel, float* to);

// All the panels of one weight, in float32 or a 16-bit float. Those are widened as they are used,
// which keeps a model at its size, and halves what a product with few rows waits for.
class PackedWeight {
 public:
  PackedWeight(IntArrayRef weight_sizes, int64_t groups, ScalarType dtype = kFloat)
      : layout_(weight_sizes, groups), dtype_(dtype) {}

  void pack(const Operand& weight);

  // Packs a dense weight of its dtype into its own memory, as far as its panels need no padding, so
  // that it is never resident twice. The first step allocates, and gives room for the second to
  // work in.
  Memory prepare_in_place(const Operand& weight);
  void pack_in_place(const Operand& weight, const Memory& room);
  void keep_alive(Memory weight_memory) { weight_memory_ = std::move(weight_memory); }

  // Writes the weight back in its own layout.
  void unpack(const Operand& weight) const;

  // Of an [outputs, inputs] weight: writes the inputs of one output.
  void unpack_output(int64_t output, const Operand& to) const;

  // The other has the same sizes, groups and dtype.
  bool has_same_values(const PackedWeight& other) const;

  ScalarType dtype() const { return dtype_; }
  const std::byte* panel(int64_t index) const { return panels_[index]; }

 private:
  // Of this many columns of panels.
  size_t bytes_of(int64_t width) const { return width * layout_.rows() * elementSize(dtype_); }
  // A panel of 16-bit floats is packed as float32 in `wide`, which has this size, and narrowed.
  size_t wide_panel_bytes() const { return dtype_ == kFloat ? 0 : 2 * bytes_of(layout_.widest()); }
  void fill_panel(const Operand& weight, const WeightPanel& panel, void* wide, void* to) const;

  PanelLayout layout_;
  ScalarType dtype_;
  std::vector<std::byte*> panels_;
  int64_t packing_tasks_ = 1;
  Memory memory_;
  Memory weight_memory_;
};

}  // namespace taper::cpu
