// Module and AnyModule, and the errors of the templates around them.
#include "taper/nn/module.h"

#include <cxxabi.h>

#include <cstdlib>
#include <ostream>

#include "core/check.h"
#include "taper/grad_mode.h"
#include "taper/nn/any_module.h"
#include "taper/nn/expanding_array.h"

namespace taper {

void detail::check_axis_count(size_t expected, size_t count) {
  TAPER_CHECK(count == expected, "expected ", expected, " values, got ", count);
}

void detail::check_position(size_t index, size_t size) {
  TAPER_CHECK(index < size, "index ", index, " is out of range for ", size, " elements");
}

void detail::fail_key(const std::string& description, const std::string& key, bool is_defined) {
  fail(description, " '", key, is_defined ? "' already defined" : "' is not defined");
}

namespace nn {
namespace {

using Tensors = OrderedDict<std::string, Tensor>;

// As the user spells it, with `torch` for taper's namespace.
std::string class_name(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  std::string name = demangled ? demangled.get() : type.name();
  constexpr std::string_view kOwn = "taper::";
  for (size_t at = 0; (at = name.find(kOwn, at)) != std::string::npos; ++at) {
    if (at == 0 || name[at - 1] == '<' || name[at - 1] == ' ')
      name.replace(at, kOwn.size(), "torch::");
  }
  return name;
}

void check_name(const char* kind, const std::string& name) {
  TAPER_CHECK(!name.empty() && name.find('.') == std::string::npos, "expected a ", kind,
              "'s name that is not empty and has no dot, got '", name, "'");
}

void check_child(const std::string& name, const std::shared_ptr<Module>& module) {
  TAPER_CHECK(module != nullptr, "expected a module for '", name, "', got null");
}

std::string path_of(const std::string& prefix, const std::string& name) {
  return prefix.empty() ? name : prefix + '.' + name;
}

// `arguments` are those of a tensor's `to`, and of a module's.
template <class... Arguments>
void convert(const Module& module, Arguments... arguments) {
  for (const auto& child : module.children()) child->to(arguments...);
  const NoGradGuard no_grad;
  for (const auto& tensors : {module.parameters(false), module.buffers(false)}) {
    for (const Tensor& tensor : tensors) tensor.set_data(tensor.to(arguments...));
  }
}

void print_tree(std::ostream& out, const Module& module, const std::string& indentation) {
  module.pretty_print(out);
  const auto children = module.named_children();
  if (children.is_empty()) return;
  out << "(\n";
  for (const auto& child : children) {
    out << indentation << "  (" << child.key() << "): ";
    print_tree(out, **child, indentation + "  ");
    out << '\n';
  }
  out << indentation << ')';
}

void check_registered_again(const Module& module, const char* kind, size_t expected, size_t count) {
  TAPER_CHECK(count == expected, "cannot clone ", module.name(), ": expected reset() to register ",
              expected, " ", kind, ", got ", count,
              "; register them in reset(), and call that from the constructor");
}

void copy_values(const Tensors& originals, Tensors& copies, const std::optional<Device>& device) {
  for (const auto& original : originals) {
    if (!original->defined()) continue;
    copies[original.key()].set_data(original->to(device.value_or(original->device()),
                                                 original->scalar_type(), /*non_blocking=*/false,
                                                 /*copy=*/true));
  }
}

}  // namespace

void detail::fail_empty_holder() {
  fail("expected a module, got an empty holder; assign a module to it before you use it");
}

void detail::fail_type(const char* what, const std::type_info& expected,
                       const std::type_info& actual) {
  fail("expected ", what, " of type ", class_name(expected), ", got ", class_name(actual));
}

Module::Module() : parameters_("Parameter"), buffers_("Buffer"), children_("Submodule") {}
Module::Module(std::string name) : Module() { name_ = std::move(name); }
Module::Module(const Module&) = default;
Module::Module(Module&&) noexcept = default;
Module& Module::operator=(const Module&) = default;
Module& Module::operator=(Module&&) noexcept = default;
Module::~Module() = default;

const std::string& Module::name() const noexcept {
  // In the constructor, the class was not yet the derived one.
  if (!name_) name_ = class_name(typeid(*this));
  return *name_;
}

Tensor& Module::register_parameter(std::string name, Tensor tensor, bool requires_grad) {
  check_name("parameter", name);
  if (tensor.defined()) tensor.set_requires_grad(requires_grad);
  return parameters_.insert(std::move(name), std::move(tensor));
}

Tensor& Module::register_buffer(std::string name, Tensor tensor) {
  check_name("buffer", name);
  return buffers_.insert(std::move(name), std::move(tensor));
}

void Module::add_child(std::string name, std::shared_ptr<Module> module) {
  check_name("submodule", name);
  check_child(name, module);
  children_.insert(std::move(name), std::move(module));
}

void Module::replace_child(const std::string& name, std::shared_ptr<Module> module) {
  check_child(name, module);
  children_[name] = std::move(module);
}

void Module::unregister_module(const std::string& name) { children_.erase(name); }

Tensors Module::registered_by_name(Tensors Module::* kind, bool recurse) const {
  Tensors tensors;
  const auto add = [&](const std::string& prefix, const Module& module) {
    for (const auto& item : module.*kind) {
      if (item->defined()) tensors.insert(path_of(prefix, item.key()), Tensor(*item));
    }
  };
  recurse ? apply(add) : add({}, *this);
  return tensors;
}

std::vector<Tensor> Module::registered_tensors(Tensors Module::* kind, bool recurse) const {
  std::vector<Tensor> tensors;
  const auto add = [&](const Module& module) {
    for (const auto& item : module.*kind) {
      if (item->defined()) tensors.push_back(*item);
    }
  };
  recurse ? apply(add) : add(*this);
  return tensors;
}

std::vector<Tensor> Module::parameters(bool recurse) const {
  return registered_tensors(&Module::parameters_, recurse);
}

Tensors Module::named_parameters(bool recurse) const {
  return registered_by_name(&Module::parameters_, recurse);
}

std::vector<Tensor> Module::buffers(bool recurse) const {
  return registered_tensors(&Module::buffers_, recurse);
}

Tensors Module::named_buffers(bool recurse) const {
  return registered_by_name(&Module::buffers_, recurse);
}

std::vector<std::shared_ptr<Module>> Module::modules(bool include_self) const {
  return named_modules({}, include_self).values();
}

OrderedDict<std::string, std::shared_ptr<Module>> Module::named_modules(
    const std::string& name_prefix, bool include_self) const {
  OrderedDict<std::string, std::shared_ptr<Module>> modules;
  const NamedModulePointerApplyFunction add = [&](std::string name,
                                                  std::shared_ptr<Module> module) {
    modules.insert(std::move(name), std::move(module));
  };
  include_self ? apply(add, name_prefix) : visit_descendants(add, name_prefix);
  return modules;
}

std::vector<std::shared_ptr<Module>> Module::children() const { return children_.values(); }

OrderedDict<std::string, std::shared_ptr<Module>> Module::named_children() const {
  return children_;
}

void Module::visit_descendants(const NamedModulePointerApplyFunction& function,
                               const std::string& name_prefix) const {
  // NOLINTNEXTLINE(modernize-loop-convert): the function may register more children.
  for (size_t index = 0; index < children_.size(); ++index) {
    const std::string path = path_of(name_prefix, children_[index].key());
    function(path, std::shared_ptr(*children_[index]));
    children_[index].value()->visit_descendants(function, path);
  }
}

void Module::apply(const NamedModulePointerApplyFunction& function,
                   const std::string& name_prefix) const {
  const std::shared_ptr<Module> self = std::const_pointer_cast<Module>(weak_from_this().lock());
  TAPER_CHECK(self != nullptr, "expected a shared_ptr to own this ", name(),
              "; make it with std::make_shared, or pass include_self = false to modules()");
  function(name_prefix, self);
  visit_descendants(function, name_prefix);
}

void Module::apply(const NamedModuleApplyFunction& function, const std::string& name_prefix) {
  function(name_prefix, *this);
  visit_descendants([&](const std::string& name, const auto& module) { function(name, *module); },
                    name_prefix);
}

void Module::apply(const ConstNamedModuleApplyFunction& function,
                   const std::string& name_prefix) const {
  const_cast<Module*>(this)->apply(NamedModuleApplyFunction(std::cref(function)), name_prefix);
}

void Module::apply(const ModulePointerApplyFunction& function) const {
  apply([&](const std::string&, const std::shared_ptr<Module>& module) { function(module); });
}

void Module::apply(const ModuleApplyFunction& function) {
  apply([&](const std::string&, Module& module) { function(module); });
}

void Module::apply(const ConstModuleApplyFunction& function) const {
  apply([&](const std::string&, const Module& module) { function(module); });
}

void Module::train(bool on) {
  for (const auto& child : children_) child.value()->train(on);
  is_training_ = on;
}

bool Module::is_training() const noexcept { return is_training_; }

void Module::to(Device device, ScalarType dtype, bool non_blocking) {
  convert(*this, device, dtype, non_blocking);
}

void Module::to(ScalarType dtype, bool non_blocking) { convert(*this, dtype, non_blocking); }

void Module::to(Device device, bool non_blocking) { convert(*this, device, non_blocking); }

void Module::zero_grad(bool set_to_none) {
  for (const auto& child : children_) child.value()->zero_grad(set_to_none);
  for (const auto& parameter : parameters_) {
    if (!parameter->defined() || !parameter->grad().defined()) continue;
    Tensor& gradient = parameter->mutable_grad();
    gradient = set_to_none ? Tensor() : gradient.detach().zero_();
  }
}

std::shared_ptr<Module> Module::clone(const std::optional<Device>& /*device*/) const {
  fail("cannot clone ", name(), "; derive it from torch::nn::Cloneable<", name(), ">");
}

// It draws random numbers as libtorch's does: `reset` makes children, and each is cloned again.
std::shared_ptr<Module> Module::deepen(Module* shallow, const std::optional<Device>& device) const {
  std::shared_ptr<Module> copy(shallow);
  const NoGradGuard no_grad;
  copy->parameters_.clear();
  copy->buffers_.clear();
  copy->children_.clear();
  copy->register_again();
  check_registered_again(*this, "parameters", parameters_.size(), copy->parameters_.size());
  check_registered_again(*this, "buffers", buffers_.size(), copy->buffers_.size());
  check_registered_again(*this, "submodules", children_.size(), copy->children_.size());
  copy_values(parameters_, copy->parameters_, device);
  copy_values(buffers_, copy->buffers_, device);
  // The copy's members hold its children, so these are assigned to and not replaced.
  for (const auto& child : children_)
    copy->children_[child.key()]->assign_clone(*child.value()->clone(device));
  return copy;
}

void Module::register_again() {}

void Module::assign_clone(const Module& clone) {
  fail("cannot clone ", clone.name(), " as a submodule; derive it from torch::nn::Cloneable");
}

bool Module::is_serializable() const { return true; }

void Module::pretty_print(std::ostream& stream) const { stream << name(); }

Module::ForwardDefaults Module::forward_defaults() const { return {}; }

std::ostream& operator<<(std::ostream& stream, const Module& module) {
  print_tree(stream, module, "");
  return stream;
}

void AnyModule::check_not_empty() const {
  TAPER_CHECK(!is_empty(), "expected a module, got an empty AnyModule");
}

const std::type_info& AnyModule::type_info() const {
  check_not_empty();
  return *type_;
}

std::shared_ptr<Module> AnyModule::ptr() const {
  check_not_empty();
  return module_;
}

AnyModule AnyModule::clone(std::optional<Device> device) const {
  AnyModule copy = *this;
  if (!is_empty()) copy.module_ = module_->clone(device);
  return copy;
}

AnyValue AnyModule::call(std::vector<AnyValue>& arguments) const {
  check_not_empty();
  const size_t given = arguments.size();
  if (given < arity_) {
    for (auto& [position, value] : module_->forward_defaults()) {
      if (position == arguments.size()) arguments.push_back(std::move(value));
    }
  }
  TAPER_CHECK(arguments.size() == arity_, "expected ", arity_, " arguments for the forward() of ",
              module_->name(), ", got ", given,
              given < arity_ ? "; declare default arguments with FORWARD_HAS_DEFAULT_ARGS" : "");
  return call_(*module_, arguments.data());
}

}  // namespace nn
}  // namespace taper
