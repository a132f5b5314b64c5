// A view is known by its geometry alone, so one derivative serves every view op.
#include "autograd/views.h"

#include <algorithm>
#include <utility>

#include "ops/geometry.h"
#include "taper/ops/complex.h"

namespace taper::autograd {
namespace {

int64_t end_of(const Geometry& geometry) {
  return geometry.offset + extent(geometry.sizes, geometry.strides);
}

// Whether both have the same elements, each once.
bool are_equivalent(const Geometry& a, const Geometry& b) {
  return a.offset == b.offset && element_count(a.sizes) == element_count(b.sizes) &&
         is_dense(a.sizes, a.strides) && is_dense(b.sizes, b.strides);
}

// From the coordinates of one geometry to those of an equivalent one, if possible with no copy.
Tensor rearranged(const Tensor& values, const Geometry& from, const Geometry& to) {
  const bool is_ordered = is_contiguous(from.sizes, from.strides);
  const Tensor ordered =
      is_ordered ? values : values.permute(dimension_order(from.sizes, from.strides));
  if (is_contiguous(to.sizes, to.strides)) return ordered.reshape(to.sizes);
  const Dims order = dimension_order(to.sizes, to.strides);
  Dims sizes = order;
  Dims inverse = order;
  for (int64_t i = 0; i < std::ssize(order); ++i) {
    sizes[i] = to.sizes[order[i]];
    inverse[order[i]] = i;
  }
  return ordered.reshape(sizes).permute(inverse);
}

// `memory` is contiguous, and starts at the given offset of the geometry's storage.
Tensor seen_as(const Tensor& memory, int64_t start, const Geometry& geometry) {
  return memory.as_strided(geometry.sizes, geometry.strides,
                           memory.storage_offset() + geometry.offset - start);
}

// Of the two dimensions that first make elements meet, the shorter. The geometry overlaps itself.
int64_t overlapping_dim(const Geometry& geometry) {
  const auto& [sizes, strides, offset] = geometry;
  const Dims order = dimension_order(sizes, strides);
  int64_t reach = 0;
  int64_t inner = -1;
  for (size_t i = order.size();;) {
    const int64_t dim = order[--i];
    if (sizes[dim] == 1) continue;
    if (strides[dim] <= reach) return strides[dim] > 0 && sizes[inner] < sizes[dim] ? inner : dim;
    reach += (sizes[dim] - 1) * strides[dim];
    inner = dim;
  }
}

void add_at(const Tensor& memory, int64_t start, const Geometry& geometry, const Tensor& values) {
  if (!overlaps_itself(geometry.sizes, geometry.strides)) {
    seen_as(memory, start, geometry).add_(values);
    return;
  }
  const int64_t dim = overlapping_dim(geometry);
  Geometry slice = geometry;
  slice.sizes[dim] = 1;
  for (int64_t i = 0; i < geometry.sizes[dim]; ++i, slice.offset += slice.strides[dim]) {
    add_at(memory, start, slice, values.narrow(dim, i, 1));
  }
}

// Where a view lies in its parent. If only one is complex, that one counts as its parts.
struct Placement {
  Placement(const Tensor& parent, const Tensor& view, Geometry its_whole, Geometry its_part)
      : whole(std::move(its_whole)),
        part(std::move(its_part)),
        splits_whole(parent.is_complex() && !view.is_complex()),
        splits_part(view.is_complex() && !parent.is_complex()) {
    if (splits_whole) split_parts(whole);
    if (splits_part) split_parts(part);
  }

  static Tensor split(const Tensor& tensor, bool splits) {
    return splits ? view_as_real(tensor) : tensor;
  }
  static Tensor joined(const Tensor& tensor, bool splits) {
    return splits ? complex(tensor.select(-1, 0), tensor.select(-1, 1)) : tensor;
  }

  // Zeros for all of the storage that either reaches, from `start` on.
  int64_t start() const { return std::min(whole.offset, part.offset); }
  Tensor new_memory(const Tensor& like) const {
    return like.new_zeros(std::max(end_of(whole), end_of(part)) - start());
  }

  bool lies_in_contiguous_whole() const {
    return is_contiguous(whole.sizes, whole.strides) && part.offset >= whole.offset &&
           end_of(part) <= end_of(whole);
  }

  Geometry whole;
  Geometry part;
  bool splits_whole;
  bool splits_part;
};

class ViewStep final : public Step {
 public:
  ViewStep(const Tensor& parent, Placement placement)
      : Step(inputs_from(parent)), place_(std::move(placement)) {}

  std::string name() const override { return "ViewBackward0"; }

  void derive(Backward& pass) override {
    Tensor gradient = Placement::split(pass.gradient(), place_.splits_part);
    if (gradient.numel() == 0) return pass.give_zeros(0);
    Geometry part = place_.part;
    Dims broadcast;
    for (int64_t dim = 0; dim < std::ssize(part.sizes); ++dim) {
      if (part.strides[dim] == 0 && std::exchange(part.sizes[dim], 1) > 1) broadcast.push_back(dim);
    }
    if (!broadcast.empty()) gradient = gradient.sum(broadcast, /*keepdim=*/true);

    const Geometry& whole = place_.whole;
    if (are_equivalent(part, whole)) return give(pass, rearranged(gradient, part, whole));
    // Adding in place makes a loop over slices cost no more than the slices do.
    if (place_.lies_in_contiguous_whole()) {
      const Tensor total = Placement::split(pass.total(0), place_.splits_whole);
      return add_at(total, whole.offset, part, gradient);
    }
    const int64_t start = place_.start();
    Tensor memory = place_.new_memory(gradient);
    add_at(memory, start, part, gradient);
    if (overlaps_itself(whole.sizes, whole.strides)) {
      // Elements that are one in memory get equal shares.
      const Tensor counts = place_.new_memory(gradient);
      add_at(counts, start, whole, gradient.new_ones(whole.sizes));
      memory = memory / where(counts == 0, 1, counts);
    }
    give(pass, seen_as(memory, start, whole));
  }

 private:
  void give(Backward& pass, const Tensor& gradient) const {
    pass.give(0, Placement::joined(gradient, place_.splits_whole));
  }

  Placement place_;
};

// Its inputs are what the base held before, and what was written.
class WriteStep final : public Step {
 public:
  WriteStep(Inputs before_and_written, Placement placement)
      : Step(std::move(before_and_written)), place_(std::move(placement)) {}

  std::string name() const override { return "CopySlices"; }

  void derive(Backward& pass) override {
    const auto& [whole, part, splits_whole, splits_part] = place_;
    Tensor gradient = Placement::split(std::exchange(pass.gradient(), {}), splits_whole);
    if (element_count(part.sizes) == 0 || are_equivalent(part, whole)) {
      const bool is_empty = element_count(part.sizes) == 0;
      if (pass.wants(0)) {
        is_empty ? pass.give(0, Placement::joined(gradient, splits_whole)) : pass.give_zeros(0);
      }
      if (!pass.wants(1)) return;
      if (is_empty) return pass.give_zeros(1);
      return pass.give(1, Placement::joined(rearranged(gradient, whole, part), splits_part));
    }
    // A loop that fills a tensor slice by slice hands one gradient down, and never copies it whole.
    const bool is_laid_out = place_.lies_in_contiguous_whole() && gradient.is_contiguous() &&
                             (!pass.wants(0) || is_sole_owner(gradient));
    const Tensor memory = is_laid_out ? std::move(gradient) : laid_out(gradient);
    const Tensor written = seen_as(memory, place_.start(), part);
    if (pass.wants(1)) {
      pass.give(1, Placement::joined(pass.wants(0) ? written.clone() : written, splits_part));
    }
    if (!pass.wants(0)) return;
    written.zero_();
    pass.give(0, Placement::joined(seen_as(memory, place_.start(), whole), splits_whole));
  }

 private:
  Tensor laid_out(const Tensor& gradient) const {
    Tensor memory = place_.new_memory(gradient);
    add_at(memory, place_.start(), place_.whole, gradient);
    return memory;
  }

  Placement place_;
};

}  // namespace

Edge view_edge(const Tensor& parent, const Tensor& view, const Geometry& whole,
               const Geometry& part) {
  auto step = make_small<ViewStep>(parent, Placement(parent, view, whole, part));
  step->outputs.emplace_back(view);
  return {std::move(step), 0};
}

Edge write_edge(const Tensor& base, const Tensor& view, Edge written) {
  Step::Inputs inputs = inputs_from(base);
  inputs.emplace_back(std::move(written), view);
  auto step = make_small<WriteStep>(
      std::move(inputs), Placement(base, view, base.impl().geometry, view.impl().geometry));
  step->outputs.emplace_back(base);
  return {std::move(step), 0};
}

}  // namespace taper::autograd
