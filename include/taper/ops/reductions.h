// Ops that reduce, scan or order along dimensions.
#pragma once

#include "taper/tensor_base.h"

namespace taper {

template <class T>
class ReductionMethods {
 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
