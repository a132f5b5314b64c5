// Activation functions.
#pragma once

#include "taper/tensor_base.h"

namespace taper {

template <class T>
class ActivationMethods {
 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
