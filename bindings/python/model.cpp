// taper.Module and its methods, and the descriptions of both.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <ranges>
#include <sstream>

#include "bindings.h"
#include "taper/module.h"
#include "values.h"

namespace taper::python {
namespace {

using namespace nb::literals;
using jit::Method;
using jit::Module;

bool requires_grad(const IValue& value) {
  if (value.isTensor()) return value.toTensor().requires_grad();
  if (value.isGenericDict()) {
    for (const auto& entry : value.toGenericDict()) {
      if (requires_grad(entry.value())) return true;
    }
  }
  if (value.isTuple()) return std::ranges::any_of(value.toTupleRef().elements(), requires_grad);
  return value.isList() && std::ranges::any_of(value.toListRef(), requires_grad);
}

// The weights of most files require gradients, and most callers want none. So only an input asks.
template <class Work>
nb::object run(const Arguments& arguments, Work work) {
  const AutoGradMode mode(
      GradMode::is_enabled() &&
      (std::ranges::any_of(arguments.positional, requires_grad) ||
       std::ranges::any_of(arguments.keywords | std::views::values, requires_grad)));
  return to_python(without_gil(work));
}

nb::object call(const Method& method, const nb::args& positional, const nb::kwargs& keywords) {
  const Arguments arguments = from_python(positional, keywords);
  return run(arguments, [&] { return method(arguments.positional, arguments.keywords); });
}

// Unlike the method of that name, this runs the module's hooks.
nb::object forward(const Module& self, const nb::args& positional, const nb::kwargs& keywords) {
  const Arguments arguments = from_python(positional, keywords);
  return run(arguments, [&] { return self.forward(arguments.positional, arguments.keywords); });
}

template <bool Planned>
nb::object call_flat(const Method& method, const nb::args& leaves) {
  const Arguments arguments{from_python(leaves).toTupleRef().elements()};
  const std::vector<IValue>& inputs = arguments.positional;
  return run(arguments,
             [&] { return Planned ? method.call_flat(inputs) : method.interpret(inputs); });
}

[[noreturn]] void no_attribute(const std::string& name) {
  throw nb::attribute_error(("the model has no attribute \"" + name + "\"").c_str());
}

nb::object get_attribute(const Module& self, const std::string& name) {
  // A pickled class's own special methods, such as __getstate__, are not this object's.
  if (name.starts_with("__") && name.ends_with("__")) no_attribute(name);
  if (const std::optional<Method> method = self.find_method(name)) return nb::cast(*method);
  if (!self.hasattr(name)) no_attribute(name);
  return to_python(without_gil([&] { return self.attr(name); }));
}

void set_attribute(const Module& self, const std::string& name, nb::handle value) {
  if (!self.hasattr(name)) no_attribute(name);
  const IValue converted = from_python(value);
  without_gil([&] { self.setattr(name, converted); });
}

nb::object train(nb::pointer_and_handle<Module> self, bool on) {
  without_gil([&] { self.p->train(on); });
  return nb::borrow(self.h);
}

nb::object convert(nb::pointer_and_handle<Module> self, nb::handle device, nb::handle dtype) {
  const TensorOptions target = target_of(device, dtype);
  without_gil([&] {
    if (target.dtype_opt()) self.p->to(target.dtype());
    if (target.device_opt()) self.p->to(target.device());
  });
  return nb::borrow(self.h);
}

template <class T>
nb::list pairs_of(const std::vector<jit::Named<T>>& items) {
  nb::list pairs;
  for (const auto& [name, value] : items) pairs.append(nb::make_tuple(name, value));
  return pairs;
}

std::istringstream rest_of(nb::handle file) {
  const nb::bytes bytes(file.attr("read")());
  return std::istringstream(std::string(bytes.c_str(), bytes.size()));
}

std::string path_of(nb::handle path) {
  const nb::bytes bytes(nb::module_::import_("os").attr("fsencode")(path));
  std::string text(bytes.c_str(), bytes.size());
  if (text.find('\0') != std::string::npos) {
    throw nb::value_error("expected a path, got a null byte; give a file's content as io.BytesIO");
  }
  return text;
}

// Fills in the values of `extra_files`, as torch.jit.load does.
Module load_model(nb::handle source, nb::handle device, nb::handle extra_files) {
  const Device target = device.is_none() ? kCPU : device_of(device);
  jit::ExtraFilesMap files;
  if (!extra_files.is_none()) {
    for (const nb::handle name : extra_files) files[nb::str(name).c_str()];
  }
  const auto read = [&](auto&& from) {
    return without_gil([&] { return load(from, target, files); });
  };
  Module model = nb::hasattr(source, "read") ? read(rest_of(source)) : read(path_of(source));
  for (const auto& [name, content] : files) {
    extra_files[name.c_str()] = nb::bytes(content.data(), content.size());
  }
  return model;
}

void save_model(const Module& self, nb::handle target, nb::handle extra_files) {
  jit::ExtraFilesMap files;
  if (!extra_files.is_none()) {
    for (const nb::handle name : extra_files) {
      const nb::object given = extra_files[name];
      const nb::bytes content(nb::isinstance<nb::str>(given) ? given.attr("encode")() : given);
      files[nb::str(name).c_str()] = std::string(content.c_str(), content.size());
    }
  }
  if (!nb::hasattr(target, "write")) {
    const std::string path = path_of(target);
    return without_gil([&] { self.save(path, files); });
  }
  std::ostringstream out;
  without_gil([&] { self.save(out, files); });
  target.attr("write")(nb::bytes(out.view().data(), out.view().size()));
}

nb::object shape_of(const ValueInfo& value) {
  if (!value.has_shape) return nb::none();
  nb::list sizes;
  for (const int64_t size : value.sizes) {
    sizes.append(size == ValueInfo::kDynamic ? nb::none() : nb::cast(size));
  }
  return nb::tuple(sizes);
}

void bind_descriptions(nb::module_& module) {
  nb::class_<ValueInfo>(module, "ValueInfo")
      .def_ro("name", &ValueInfo::name)
      .def_ro("type", &ValueInfo::type)
      .def_prop_ro(
          "dtype",
          [](const ValueInfo& self) { return self.has_shape ? nb::cast(self.dtype) : nb::none(); })
      .def_prop_ro("shape", shape_of);
  nb::class_<MethodInfo>(module, "MethodInfo")
      .def_ro("inputs", &MethodInfo::inputs)
      .def_ro("results", &MethodInfo::results);
  nb::class_<ModelInfo, MethodInfo>(module, "ModelInfo")
      .def_ro("format", &ModelInfo::format)
      .def_ro("producer", &ModelInfo::producer)
      .def_ro("methods", &ModelInfo::methods)
      .def_ro("op_counts", &ModelInfo::op_counts)
      .def_ro("unsupported_ops", &ModelInfo::unsupported_ops)
      .def_ro("weight_bytes", &ModelInfo::weight_bytes);
  module.def(
      "inspect",
      [](const std::filesystem::path& path) {
        return without_gil([&] { return inspect(path.string()); });
      },
      "path"_a);
}

}  // namespace

void bind_model(nb::module_& module) {
  bind_descriptions(module);
  const nb::class_<ScriptObject> script_object(module, "ScriptObject");

  nb::class_<Method>(module, "Method")
      .def("__call__", call)
      .def("call_flat", call_flat<true>)
      .def("interpret", call_flat<false>)
      .def_prop_ro("name", &Method::name)
      .def_prop_ro("info", &Method::info);

  nb::class_<Module>(module, "Module")
      .def("__call__", forward)
      .def("__getattr__", get_attribute)
      .def("__setattr__", set_attribute, "name"_a, "value"_a.none())
      .def("__deepcopy__",
           [](const Module& self, nb::handle /*memo*/) {
             return without_gil([&] { return self.clone(); });
           })
      .def("save", save_model, "path"_a, nb::kw_only(), "extra_files"_a = nb::none())
      .def("get_method", &Module::get_method, "name"_a)
      .def("train", train, "mode"_a = true)
      .def("eval", [](nb::pointer_and_handle<Module> self) { return train(self, false); })
      .def("to", convert, "device"_a = nb::none(), "dtype"_a = nb::none())
      .def_prop_ro("device", &Module::device)
      .def_prop_ro("training", &Module::is_training)
      .def(
          "named_parameters",
          [](const Module& self, bool recurse) { return pairs_of(self.named_parameters(recurse)); },
          "recurse"_a = true)
      .def(
          "named_buffers",
          [](const Module& self, bool recurse) { return pairs_of(self.named_buffers(recurse)); },
          "recurse"_a = true)
      .def("named_children", [](const Module& self) { return pairs_of(self.named_children()); });
  module.def("load", load_model, "path"_a, "device"_a = nb::none(), nb::kw_only(),
             "extra_files"_a = nb::none());
}

}  // namespace taper::python
