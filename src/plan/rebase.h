// Follows a view when the elements under it move.
#pragma once

#include <optional>

#include "plan/graph.h"

namespace taper::plan {

// `from` fills a buffer, and `to` has the same sizes. For a view of that buffer, gives the view
// that finds in `to` the elements that correspond to its own, if strides can describe it.
//
// Changing a layout, dropping a copy and fusing across a reshape all come down to this.
std::optional<View> rebase(const View& view, const View& from, const View& to);

}  // namespace taper::plan
