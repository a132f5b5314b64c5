// The list of fields that each built-in optimizer's options and states give.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "taper/optim/record.h"

namespace taper::optim::detail {

// What the tensors in a field must look like to be loaded.
enum class Extent : uint8_t {
  kParameter,  // the shape of the parameter
  kGroup,      // one vector, as long as all the parameters of the group
  kNumber,
};

// For an entry of libtorch's checkpoints that taper neither reads nor writes.
using Unused = std::monostate*;

struct Field {
  const char* name;
  std::variant<bool*, int64_t*, double*, std::tuple<double, double>*, std::optional<int64_t>*,
               std::optional<std::string>*, Tensor*, std::deque<Tensor>*, Unused>
      value;
  Extent extent = Extent::kParameter;
  // Whether a checkpoint may lack it, as it lacks an undefined tensor.
  bool is_optional = false;
};

struct Fields : std::vector<Field> {
  using vector::vector;
};

}  // namespace taper::optim::detail
