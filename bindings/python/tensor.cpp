// taper.Tensor, with its dtypes and devices.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "bindings.h"
#include "taper/taper.h"
#include "values.h"

namespace taper::python {
namespace {

using namespace nb::literals;

nb::tuple tuple_of(IntArrayRef numbers) { return nb::tuple(nb::cast(numbers.vec())); }

Tensor tensor_from(nb::handle array) {
  const IValue value = from_python(array);
  if (!value.isTensor())
    throw nb::type_error(("expected an array, got " + value.tagKind()).c_str());
  return value.toTensor();
}

nb::object to_numpy(const Tensor& self, nb::handle dtype, nb::handle copy) {
  const bool widens = self.dtype() == kBFloat16;
  if (widens && copy.is(nb::bool_(false))) {
    throw nb::value_error("NumPy has no bfloat16, so it needs a copy as float32");
  }
  const nb::object asarray =
      nb::module_::import_("numpy").attr(copy.is_none() ? "asarray" : "array");
  const nb::object array = export_array(widens ? self.to(kFloat) : self);
  return copy.is_none() ? asarray(array, dtype) : asarray(array, dtype, "copy"_a = copy);
}

nb::object to_dlpack(const Tensor& self, const nb::kwargs& options) {
  const bool copies = options.attr("pop")("copy", false).is(nb::bool_(true));
  return export_array(copies ? self.clone() : self).attr("__dlpack__")(**options);
}

nb::object item(const Tensor& self) {
  if (!self.is_complex() || self.numel() != 1) return to_python(self.item());
  const Tensor wide = self.to(kComplexDouble);
  const auto* parts = static_cast<const double*>(wide.const_data_ptr());
  return nb::steal(PyComplex_FromDoubles(parts[0], parts[1]));
}

nb::object to_list(const Tensor& self) {
  if (self.dim() == 0) return item(self);
  nb::list rows;
  for (int64_t row = 0; row < self.size(0); ++row) rows.append(to_list(self.select(0, row)));
  return rows;
}

int64_t length(const Tensor& self) {
  if (self.dim() == 0) throw nb::type_error("a 0-d tensor has no length");
  return self.size(0);
}

nb::str represent(const Tensor& self) {
  return nb::str("<taper.Tensor {} {}>").format(dtype_name(self.dtype()), self.sizes().vec());
}

}  // namespace

void bind_tensor(nb::module_& module) {
  nb::enum_<ScalarType> dtypes(module, "DType", nb::is_arithmetic());
  for (const ScalarType type : kDtypes) dtypes.value(dtype_name(type), type);

  nb::class_<Device>(module, "Device")
      .def("__repr__", [](Device /*self*/) { return "cpu"; })
      .def("__hash__", [](Device self) { return static_cast<int>(self.type()); })
      .def("__eq__", [](Device self, Device other) { return self == other; }, nb::is_operator());
  module.attr("cpu") = Device(kCPU);

  nb::class_<Tensor>(module, "Tensor")
      .def_prop_ro("shape", [](const Tensor& self) { return tuple_of(self.sizes()); })
      .def_prop_ro("ndim", [](const Tensor& self) { return self.dim(); })
      .def_prop_ro("dtype", [](const Tensor& self) { return self.dtype(); })
      .def_prop_ro("device", [](const Tensor& self) { return self.device(); })
      .def("stride", [](const Tensor& self) { return tuple_of(self.strides()); })
      .def("storage_offset", [](const Tensor& self) { return self.storage_offset(); })
      .def("numpy", [](const Tensor& self) { return to_numpy(self, nb::none(), nb::none()); })
      .def("item", item)
      .def("tolist", to_list)
      .def("__array__", to_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", to_dlpack)
      .def("__dlpack_device__",
           [](const Tensor& /*self*/) { return nb::make_tuple(+nb::device::cpu::value, 0); })
      .def("__bool__", [](const Tensor& self) { return nb::bool_(item(self)); })
      .def("__int__", [](const Tensor& self) { return nb::int_(item(self)); })
      .def("__float__", [](const Tensor& self) { return nb::float_(item(self)); })
      .def("__len__", length)
      .def("__repr__", represent);
  module.def("from_dlpack", tensor_from);
}

}  // namespace taper::python
