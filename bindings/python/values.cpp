// Converting between Python's values and IValue.
#include "values.h"

#include <nanobind/stl/string.h>

#include <unordered_map>

#include "arrays.h"
#include "taper/ops/complex.h"
#include "taper/taper.h"

namespace taper::python {
namespace {

// Turns a container that holds itself into a RecursionError.
class Nesting {
 public:
  Nesting() {
    if (Py_EnterRecursiveCall(" while converting a value") != 0) throw nb::python_error();
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { Py_LeaveRecursiveCall(); }
};

IValue integer_of(nb::handle value) {
  const int64_t integer = PyLong_AsLongLong(value.ptr());
  if (integer == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return integer;
}

IValue string_of(nb::handle value) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return std::string(text, size);
}

IValue complex_of(nb::handle value) {
  return complex_number(PyComplex_RealAsDouble(value.ptr()), PyComplex_ImagAsDouble(value.ptr()));
}

std::optional<IValue> native_leaf(nb::handle value) {
  PyObject* object = value.ptr();
  if (value.is_none()) return IValue();
  if (PyBool_Check(object)) return IValue(object == Py_True);
  if (PyLong_Check(object)) return integer_of(value);
  if (PyFloat_Check(object)) return IValue(PyFloat_AsDouble(object));
  if (PyComplex_Check(object)) return complex_of(value);
  if (PyUnicode_Check(object)) return string_of(value);
  if (nb::isinstance<Tensor>(value)) return IValue(nb::cast<Tensor>(value));
  if (nb::isinstance<Device>(value)) return IValue(nb::cast<Device>(value));
  if (nb::isinstance<ScriptObject>(value)) return nb::cast<ScriptObject>(value).value;
  return std::nullopt;
}

// Converts in two passes, since the arrays of one call must be imported together.
class Converter {
 public:
  IValue operator()(nb::handle value) {
    IValue first = convert(value);
    if (arrays_.empty()) return first;
    tensors_ = import_arrays(arrays_);
    return convert(value);
  }

 private:
  struct Foreign {
    nb::object original;  // keeps its address from being used again
    std::optional<IValue> leaf;
    size_t array = 0;
  };

  IValue convert(nb::handle value) {
    if (std::optional<IValue> leaf = native_leaf(value)) return *std::move(leaf);
    const Nesting nesting;
    if (PyTuple_Check(value.ptr())) return ivalue::Tuple::create(elements(value));
    if (PyList_Check(value.ptr())) return elements(value);
    if (!PyDict_Check(value.ptr())) return foreign(value);
    const Dict<IValue, IValue> dict;
    for (const nb::handle item : nb::list(value.attr("items")())) {
      std::vector<IValue> pair = elements(item);
      dict.insert_or_assign(pair.at(0), pair.at(1));
    }
    return dict;
  }

  std::vector<IValue> elements(nb::handle sequence) {
    std::vector<IValue> values;
    values.reserve(nb::len(sequence));
    for (const nb::handle element : sequence) values.push_back(convert(element));
    return values;
  }

  IValue foreign(nb::handle value) {
    const auto [at, is_new] = foreign_.try_emplace(value.ptr());
    Foreign& known = at->second;
    if (is_new) {
      if (!tensors_.empty()) throw nb::value_error("an argument changed while it was being read");
      const nb::object plain = nb::module_::import_("taper._foreign").attr("translate")(value);
      known = {nb::borrow(value), native_leaf(plain), arrays_.size()};
      if (!known.leaf) arrays_.emplace_back(plain);
    }
    if (known.leaf) return *known.leaf;
    return tensors_.empty() ? IValue() : tensors_[known.array];
  }

  std::unordered_map<PyObject*, Foreign> foreign_;
  std::vector<ForeignArray> arrays_;
  std::vector<Tensor> tensors_;
};

// TorchScript's strings are bytes. As in PyTorch, any but UTF-8 raise UnicodeDecodeError.
nb::object text_of(const std::string& bytes) {
  PyObject* text = PyUnicode_FromStringAndSize(bytes.data(), std::ssize(bytes));
  if (text == nullptr) throw nb::python_error();
  return nb::steal(text);
}

nb::list list_of(ArrayRef<IValue> values) {
  nb::list list;
  for (const IValue& value : values) list.append(to_python(value));
  return list;
}

}  // namespace

IValue from_python(nb::handle value) { return Converter()(value); }

Arguments from_python(const nb::args& positional, const nb::kwargs& keywords) {
  const IValue both = from_python(nb::make_tuple(positional, keywords));
  const std::vector<IValue>& parts = both.toTupleRef().elements();
  Arguments arguments{parts[0].toTupleRef().elements()};
  for (const auto& entry : parts[1].toGenericDict()) {
    arguments.keywords.emplace(entry.key().toStringRef(), entry.value());
  }
  return arguments;
}

Device device_of(nb::handle value) {
  const IValue device = from_python(value);
  if (device.isString()) return device.toStringRef();
  if (!device.isDevice())
    throw nb::type_error(("expected a device, got " + device.tagKind()).c_str());
  return device.toDevice();
}

TensorOptions target_of(nb::handle device, nb::handle dtype) {
  if (dtype.is_none() && from_python(device).isInt()) std::swap(device, dtype);
  TensorOptions target;
  if (!device.is_none()) target = device_of(device);
  // PyTorch reads a plain integer as the index of a GPU, so it must not pass for a dtype.
  if (PyLong_CheckExact(dtype.ptr())) throw nb::type_error("expected a device or a dtype, got Int");
  return dtype.is_none() ? target : target.dtype(from_python(dtype).toScalarType());
}

nb::object to_python(const IValue& value) {
  if (value.isNone()) return nb::none();
  if (value.isTensor()) return value.toTensor().defined() ? nb::cast(value.toTensor()) : nb::none();
  if (value.isBool()) return nb::bool_(value.toBool());
  if (value.isInt()) return nb::int_(value.toInt());
  if (value.isDouble()) return nb::float_(value.toDouble());
  if (value.isString()) return text_of(value.toStringRef());
  if (value.isDevice()) return nb::cast(value.toDevice());
  if (value.isModule()) return nb::cast(value.toModule());
  if (value.isObject()) return nb::cast(ScriptObject{value});
  const Nesting nesting;
  if (value.isList()) return list_of(value.toListRef());
  if (value.isTuple()) return nb::tuple(list_of(value.toTupleRef().elements()));
  nb::dict dict;
  for (const auto& entry : value.toGenericDict()) {
    dict[to_python(entry.key())] = to_python(entry.value());
  }
  return dict;
}

}  // namespace taper::python
