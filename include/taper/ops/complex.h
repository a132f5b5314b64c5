// Making complex tensors, and taking them apart.
#pragma once

#include "taper/tensor.h"

namespace taper {

// Views. The real form has a last dimension of size 2.
TAPER_API Tensor view_as_real(const Tensor& self);
TAPER_API Tensor view_as_complex(const Tensor& self);
TAPER_API Tensor real(const Tensor& self);
TAPER_API Tensor imag(const Tensor& self);

// Both tensors are float32, or both float64.
TAPER_API Tensor complex(const Tensor& real, const Tensor& imag);
TAPER_API Tensor polar(const Tensor& abs, const Tensor& angle);

TAPER_API Tensor angle(const Tensor& self);

// Unlike libtorch's, the conjugate of a complex tensor is a copy, so there is nothing to resolve.
TAPER_API Tensor conj(const Tensor& self);
TAPER_API Tensor conj_physical(const Tensor& self);
TAPER_API Tensor resolve_conj(const Tensor& self);
TAPER_API Tensor resolve_neg(const Tensor& self);

// What stands for a Python complex: a 0-d complex128 tensor that, like any number, does not widen
// the tensors that it meets.
TAPER_API Tensor complex_number(double real, double imaginary);

TAPER_API Tensor adjoint(const Tensor& self);
TAPER_API Tensor mH(const Tensor& self);
TAPER_API Tensor matrix_H(const Tensor& self);
TAPER_API Tensor sgn(const Tensor& self);

}  // namespace taper
