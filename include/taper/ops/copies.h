// Ops that copy, convert, join and pad tensors.
#pragma once

#include "taper/tensor_base.h"

namespace taper {

template <class T>
class CopyMethods {
 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
