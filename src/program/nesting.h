// Nesting: how an exported model's flat inputs or results are grouped into tuples, lists and dicts.
#pragma once

#include <cstdint>
#include <vector>

#include "taper/ivalue.h"

namespace taper::program {

struct Nesting {
  enum class Kind : uint8_t { kLeaf, kTuple, kList, kDict };

  Kind kind = Kind::kLeaf;
  std::vector<Nesting> children;
  std::vector<IValue> keys;  // of a dict, one for each child

  size_t leaf_count() const;

  // Appends the leaves of `value`. A tuple may stand for a list, and a list for a tuple.
  void flatten(const IValue& value, std::vector<IValue>& leaves) const;

  // Takes `leaf_count()` values.
  IValue unflatten(std::vector<IValue> leaves) const;
};

}  // namespace taper::program
