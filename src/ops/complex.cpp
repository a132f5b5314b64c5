// Making complex tensors, and taking them apart.
#include "taper/ops/complex.h"

#include <numbers>

#include "core/check.h"
#include "core/shape.h"
#include "core/tensor_impl.h"
#include "ops/geometry.h"
#include "ops/promotion.h"
#include "ops/row.h"

namespace taper {
namespace {

void expect_complex(const Tensor& self) {
  TAPER_CHECK(self.is_complex(), "expected a complex tensor, got ", self);
}

void expect_parts(const Tensor& first, const Tensor& second) {
  TAPER_CHECK(
      first.dtype() == second.dtype() && (first.dtype() == kFloat || first.dtype() == kDouble),
      "expected two tensors of float32, or two of float64, got ", first, " and ", second);
}

}  // namespace

Tensor view_as_real(const Tensor& self) {
  expect_complex(self);
  return view_of(self, toRealValueType(self.dtype()), split_parts);
}

Tensor view_as_complex(const Tensor& self) {
  TAPER_CHECK(
      (self.dtype() == kFloat || self.dtype() == kDouble) && self.dim() > 0 && self.size(-1) == 2,
      "expected float32 or float64 with a last dimension of size 2, got ", self);
  return view_of(self, toComplexType(self.dtype()), [&](Geometry& geometry) {
    bool is_paired = geometry.strides.back() == 1 && geometry.offset % 2 == 0;
    geometry.sizes.pop_back();
    geometry.strides.pop_back();
    geometry.offset /= 2;
    for (size_t dim = 0; dim < geometry.sizes.size(); ++dim) {
      is_paired = is_paired && (geometry.strides[dim] % 2 == 0 || geometry.sizes[dim] == 1);
      geometry.strides[dim] /= 2;
    }
    TAPER_CHECK(is_paired, "expected a last stride of 1, and other strides and an offset that are ",
                "even, got the strides ", self.strides(),
                "; clone the tensor in contiguous format");
  });
}

Tensor real(const Tensor& self) { return self.is_complex() ? complex_part(self, 0) : self; }

Tensor imag(const Tensor& self) {
  expect_complex(self);
  return complex_part(self, 1);
}

Tensor complex_number(double real, double imaginary) {
  Tensor number = new_tensor({}, TensorOptions(kComplexDouble).device(kCPU));
  complex_part(number, 0).fill_(real);
  complex_part(number, 1).fill_(imaginary);
  number.impl().is_number = true;
  return number;
}

Tensor complex(const Tensor& real, const Tensor& imag) {
  expect_parts(real, imag);
  const Dims sizes = broadcast_sizes(real.sizes(), imag.sizes());
  Tensor result = new_tensor(
      sizes, result_strides(sizes, {real, imag}),
      TensorOptions(toComplexType(real.dtype())).device(elementwise_device({real, imag})));
  complex_part(result, 0).copy_(real);
  complex_part(result, 1).copy_(imag);
  return result;
}

Tensor polar(const Tensor& abs, const Tensor& angle) {
  expect_parts(abs, angle);
  return complex(abs * cos(angle), abs * sin(angle));
}

Tensor angle(const Tensor& self) {
  if (self.is_complex()) return atan2(imag(self), real(self));
  const Tensor number = self.is_floating_point() ? self : self.to(kFloat);
  return where(isnan(number), number, lt(number, 0).to(number.dtype()) * std::numbers::pi);
}

Tensor conj(const Tensor& self) {
  return self.is_complex() ? complex(real(self), -imag(self)) : self;
}

Tensor conj_physical(const Tensor& self) { return conj(self); }
Tensor resolve_conj(const Tensor& self) { return self; }
Tensor resolve_neg(const Tensor& self) { return self; }

namespace {

constexpr std::array kRows{
    op<view_as_real>("aten::view_as_real", "self"),
    op<view_as_complex>("aten::view_as_complex", "self"),
    op<real>("aten::real", "self"),
    op<imag>("aten::imag", "self"),
    op<complex>("aten::complex", "real, imag"),
    op<polar>("aten::polar", "abs, angle"),
    op<angle>("aten::angle", "self"),
    op<conj>("aten::conj", "self"),
    op<conj>("aten::_conj", "self"),
    op<conj>("aten::conj_physical", "self"),
    op<conj>("aten::_conj_physical", "self"),
    op("aten::_neg_view", "self", [](const Tensor& self) { return -self; }),
    op<resolve_conj>("aten::resolve_conj", "self"),
    op<resolve_neg>("aten::resolve_neg", "self"),
    op<adjoint>("aten::adjoint", "self"),
    op<adjoint>("aten::mH", "self"),
    op<matrix_H>("aten::matrix_H", "self"),
    op<sgn>("aten::sgn", "self"),
    op("aten::sgn_", "self!", [](const Tensor& self) { return self.copy_(sgn(self)); }),
};

}  // namespace

Tensor adjoint(const Tensor& self) { return conj(self.mT()); }

Tensor mH(const Tensor& self) { return adjoint(self); }

Tensor matrix_H(const Tensor& self) { return conj(self.t()); }

Tensor sgn(const Tensor& self) {
  return self.is_complex() ? where(self == 0, self, self / self.abs()) : self.sign();
}

OpList complex_ops() { return selected<kRows>(); }

}  // namespace taper
