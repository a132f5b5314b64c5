// Elementwise functions of one tensor.
#pragma once

#include "taper/tensor_base.h"

namespace taper {

template <class T>
class UnaryMethods {
 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
