// Nesting: how a model's flat inputs or results are grouped into tuples and lists.
#pragma once

#include <cstdint>
#include <vector>

#include "taper/ivalue.h"

namespace taper::program {

struct Nesting {
  enum class Kind : uint8_t { kLeaf, kTuple, kList };

  Kind kind = Kind::kLeaf;
  std::vector<Nesting> children;

  size_t leaf_count() const;

  // Appends the leaves of `value`. A tuple may stand for a list, and a list for a tuple.
  void flatten(const IValue& value, std::vector<IValue>& leaves) const;

  // Takes `leaf_count()` values.
  IValue unflatten(std::vector<IValue> leaves) const;
};

// Throws unless `sequence` is a tuple or a list.
ArrayRef<IValue> elements_of(const IValue& sequence);

}  // namespace taper::program
