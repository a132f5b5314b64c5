// Sharing memory between tensors and other libraries' arrays, through DLPack.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <array>
#include <vector>

#include "taper/tensor.h"

namespace taper::python {

namespace nb = nanobind;

inline constexpr std::array kDtypes{kBool,  kByte,   kChar,         kShort,
                                    kInt,   kLong,   kHalf,         kBFloat16,
                                    kFloat, kDouble, kComplexFloat, kComplexDouble};

// Another library's array, whose memory lives as long as this does.
struct ForeignArray {
  explicit ForeignArray(nb::handle source);

  nb::ndarray<nb::ro> array;
  ScalarType dtype = kFloat;
  bool is_writable = false;
};

// A tensor for each array. Those that overlap become views of one storage, so that ops and plans
// see a write to one as a write to the others. An array that is read-only or has a negative stride
// is copied.
std::vector<Tensor> import_arrays(const std::vector<ForeignArray>& arrays);

// An object with DLPack and the buffer protocol, on the memory of a tensor on the CPU.
nb::object export_array(const Tensor& tensor);

}  // namespace taper::python
