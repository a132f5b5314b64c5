// taper.Tensor, with its dtypes.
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

Tensor converted(const Tensor& self, TensorOptions target) {
  return without_gil([&] { return self.to(target); });
}

std::string advice_to_move(const Tensor& self) {
  return "expected a tensor on the CPU, got one on " + self.device().str() +
         "; copy it with .cpu() first";
}

nb::object to_numpy(const Tensor& self, nb::handle dtype, nb::handle copy) {
  if (!self.is_cpu()) throw nb::type_error(advice_to_move(self).c_str());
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
  if (!self.is_cpu()) throw nb::buffer_error(advice_to_move(self).c_str());
  const bool copies = options.attr("pop")("copy", false).is(nb::bool_(true));
  return export_array(copies ? self.clone() : self).attr("__dlpack__")(**options);
}

nb::tuple dlpack_device(const Tensor& self) {
  if (!self.is_cpu()) throw nb::buffer_error(advice_to_move(self).c_str());
  return nb::make_tuple(+nb::device::cpu::value, 0);
}

nb::object item(const Tensor& self) {
  if (!self.is_complex() || self.numel() != 1) return to_python(self.item());
  const Tensor wide = self.to(kCPU, kComplexDouble);
  const auto* parts = static_cast<const double*>(wide.const_data_ptr());
  return nb::steal(PyComplex_FromDoubles(parts[0], parts[1]));
}

nb::object to_list(const Tensor& self) {
  if (!self.is_cpu()) return to_list(converted(self, kCPU));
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
  const std::string place = self.is_cpu() ? "" : " on " + self.device().str();
  return nb::str("<taper.Tensor {} {}{}>")
      .format(dtype_name(self.dtype()), self.sizes().vec(), place);
}

}  // namespace

void bind_tensor(nb::module_& module) {
  nb::enum_<ScalarType> dtypes(module, "DType", nb::is_arithmetic());
  for (const ScalarType type : kDtypes) dtypes.value(dtype_name(type), type);

  nb::class_<Tensor>(module, "Tensor")
      .def_prop_ro("shape", [](const Tensor& self) { return tuple_of(self.sizes()); })
      .def_prop_ro("ndim", [](const Tensor& self) { return self.dim(); })
      .def_prop_ro("dtype", [](const Tensor& self) { return self.dtype(); })
      .def_prop_ro("device", [](const Tensor& self) { return self.device(); })
      .def("stride", [](const Tensor& self) { return tuple_of(self.strides()); })
      .def("storage_offset", [](const Tensor& self) { return self.storage_offset(); })
      .def("is_alias_of",
           [](const Tensor& self, const Tensor& other) { return self.is_alias_of(other); })
      .def(
          "to",
          [](const Tensor& self, nb::handle device, nb::handle dtype) {
            return converted(self, target_of(device, dtype));
          },
          "device"_a = nb::none(), "dtype"_a = nb::none())
      .def("cpu", [](const Tensor& self) { return converted(self, kCPU); })
      .def("numpy", [](const Tensor& self) { return to_numpy(self, nb::none(), nb::none()); })
      .def("item", item)
      .def("tolist", to_list)
      .def("__array__", to_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", to_dlpack)
      .def("__dlpack_device__", dlpack_device)
      .def("__bool__", [](const Tensor& self) { return nb::bool_(item(self)); })
      .def("__int__", [](const Tensor& self) { return nb::int_(item(self)); })
      .def("__float__", [](const Tensor& self) { return nb::float_(item(self)); })
      .def("__len__", length)
      .def("__repr__", represent);
  module.def("from_dlpack", tensor_from);
}

}  // namespace taper::python
