// The steps that stand for reading a view, and for writing to one.
#pragma once

#include "autograd/node.h"

namespace taper::autograd {

// The origin of a view. `whole` and `part` are as Tracker::track_view takes them.
Edge view_edge(const Tensor& parent, const Tensor& view, const Geometry& whole,
               const Geometry& part);

// The origin of `base` once its view holds the values from `written`.
Edge write_edge(const Tensor& base, const Tensor& view, Edge written);

}  // namespace taper::autograd
