// Elementwise comparisons, logic and selection.
#pragma once

#include "taper/tensor_base.h"

namespace taper {

template <class T>
class ComparisonMethods {
 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
