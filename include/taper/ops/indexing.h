// Ops that read or write elements by index.
#pragma once

#include "taper/tensor_base.h"

namespace taper {

template <class T>
class IndexingMethods {
 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
