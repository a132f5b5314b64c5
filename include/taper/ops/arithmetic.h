// Elementwise arithmetic on two or three operands.
#pragma once

#include "taper/tensor_base.h"

namespace taper {

template <class T>
class ArithmeticMethods {
 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
