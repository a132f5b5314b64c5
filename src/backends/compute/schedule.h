// The ways to run a product or a convolution, and the choice among them.
#pragma once

#include <vector>

#include "backends/compute/driver.h"

namespace taper::compute {

struct ProductShape {
  int64_t products, rows, columns, depth;
  bool has_window;
  // Both operands are float32 in aligned runs of four along the depth.
  bool has_vectors;
};

// A variant of kernels/product.comp.
struct Tiling {
  // Vectors with no window, vectors with one, or anything.
  enum Operands : uint8_t { kPlain, kWindow, kStrided };

  // In microseconds: of each step along the depth, and of the rest of a group. A group that has its
  // processor to itself adds the second of each.
  struct Costs {
    double step, lone_step, group, lone_group;
  };

  // Of one stage.
  size_t shared_bytes() const { return (rows + columns + 1) * depth * sizeof(float); }

  const Kernel* kernel;
  Operands operands;
  int rows, columns, depth;
  Costs costs;
};

struct Schedule {
  enum Way : uint8_t { kTiles, kThin, kLibrary };

  Way way = kTiles;
  const Tiling* tiling = nullptr;
  int splits = 1;  // of the depth, among groups

  friend bool operator==(const Schedule&, const Schedule&) = default;
};

// All that taper's own kernels offer for this shape.
std::vector<Schedule> own_schedules(const ProductShape& shape);

// These follow from the shape alone and time nothing, so that results never vary from run to run.
Schedule best_own_schedule(ProductShape shape, const Limits& limits);
bool library_is_faster(const ProductShape& shape, bool allows_tf32);

}  // namespace taper::compute
