// Matrix products.
#pragma once

#include "taper/tensor_base.h"

namespace taper {

template <class T>
class ProductMethods {
 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
