// taper.Tensor, with its dtypes and its gradients.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "bindings.h"
#include "taper/autograd.h"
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

// None stands for an undefined tensor.
Tensor tensor_or_none(nb::handle array) { return array.is_none() ? Tensor() : tensor_from(array); }

// From None, one array, or a list or a tuple of them.
std::vector<Tensor> tensors_from(nb::handle arrays) {
  if (arrays.is_none()) return {};
  if (!PyList_Check(arrays.ptr()) && !PyTuple_Check(arrays.ptr())) return {tensor_from(arrays)};
  std::vector<Tensor> tensors;
  tensors.reserve(nb::len(arrays));
  for (const nb::handle array : arrays) tensors.push_back(tensor_or_none(array));
  return tensors;
}

void run_backward(nb::handle tensors, nb::handle gradients, std::optional<bool> retain_graph,
                  bool create_graph, nb::handle inputs) {
  const std::array lists{tensors_from(tensors), tensors_from(gradients), tensors_from(inputs)};
  without_gil(
      [&] { autograd::backward(lists[0], lists[1], retain_graph, create_graph, lists[2]); });
}

nb::tuple gradients_of(nb::handle outputs, nb::handle inputs, nb::handle gradients,
                       std::optional<bool> retain_graph, bool create_graph, bool allow_unused) {
  const std::array lists{tensors_from(outputs), tensors_from(inputs), tensors_from(gradients)};
  const std::vector<Tensor> results = without_gil([&] {
    return autograd::grad(lists[0], lists[1], lists[2], retain_graph, create_graph, allow_unused);
  });
  nb::list converted_results;
  for (const Tensor& result : results) converted_results.append(to_python(result));
  return nb::tuple(converted_results);
}

void set_grad(const Tensor& self, nb::handle array) {
  const Tensor gradient = tensor_or_none(array);
  if (gradient.defined() && (gradient.sizes() != self.sizes() || gradient.dtype() != self.dtype() ||
                             gradient.device() != self.device())) {
    throw nb::value_error("expected a gradient with the tensor's shape, dtype and device, or None");
  }
  self.mutable_grad() = gradient;
}

void bind_autograd(nb::module_& module, nb::class_<Tensor>& tensors) {
  tensors
      .def_prop_rw(
          "requires_grad", [](const Tensor& self) { return self.requires_grad(); },
          [](const Tensor& self, bool on) { self.set_requires_grad(on); })
      .def(
          "requires_grad_",
          [](nb::handle_t<Tensor> self, bool on) {
            nb::cast<const Tensor&>(self).set_requires_grad(on);
            return nb::borrow(self);
          },
          "requires_grad"_a = true)
      .def_prop_rw(
          "grad", [](const Tensor& self) { return to_python(self.grad()); }, set_grad,
          nb::for_setter("value"_a.none()))
      .def_prop_ro("is_leaf", [](const Tensor& self) { return self.is_leaf(); })
      .def("retain_grad", [](const Tensor& self) { self.retain_grad(); })
      .def("detach", [](const Tensor& self) { return self.detach(); })
      .def("backward", run_backward, "gradient"_a = nb::none(), "retain_graph"_a = nb::none(),
           "create_graph"_a = false, "inputs"_a = nb::none());
  module.def("backward", run_backward, "tensors"_a, "grad_tensors"_a = nb::none(),
             "retain_graph"_a = nb::none(), "create_graph"_a = false, "inputs"_a = nb::none());
  module.def("grad", gradients_of, "outputs"_a, "inputs"_a, "grad_outputs"_a = nb::none(),
             "retain_graph"_a = nb::none(), "create_graph"_a = false, "allow_unused"_a = false);
  module.def("is_grad_enabled", GradMode::is_enabled);
  module.def("set_grad_enabled", GradMode::set_enabled, "mode"_a);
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

  nb::class_<Tensor> tensors(module, "Tensor");
  bind_autograd(module, tensors);
  tensors.def_prop_ro("shape", [](const Tensor& self) { return tuple_of(self.sizes()); })
      .def_prop_ro("ndim", [](const Tensor& self) { return self.dim(); })
      .def_prop_ro("dtype", [](const Tensor& self) { return self.scalar_type(); })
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
