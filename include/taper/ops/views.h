// Ops that give another view of the same elements.
#pragma once

#include "taper/tensor_base.h"

namespace taper {

template <class T>
class ViewMethods {
 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
