// jit::Module: the attributes, submodules and methods of a loaded model.
#include "taper/module.h"

#include <algorithm>
#include <cstdio>
#include <set>

#include "core/listing.h"
#include "core/python_text.h"
#include "frontend/loaded_model.h"
#include "taper/messages.h"

namespace taper {
namespace jit {
namespace {

// A user may read a tensor at any time, so no plan may pack it in place.
void hand_out(const IValue& value, LoadedModel& model, int depth = 0) {
  if (value.isTensor() && value.toTensor().defined()) {
    const auto lock = model.executor->workspace().hold_weights();
    value.toTensor().impl().storage->keep_original();
  }
  if (depth == ivalue::kMostNesting) return;
  for (const IValue& part : ivalue::parts_of(value).value_or(ArrayRef<IValue>()))
    hand_out(part, model, depth + 1);
}

// All that a model holds is on its device.
IValue placed_on(Device device, const IValue& value) {
  const auto replace = [&](const IValue& leaf) -> ivalue::Replacement {
    if (leaf.isDevice() && leaf.toDevice() != device) return device;
    if (!is_elsewhere(leaf, device)) return {};
    return leaf.toTensor().to(device);
  };
  return ivalue::with_leaves_replaced(value, replace).value_or(value);
}

std::string joined(const std::string& path, const std::string& name) {
  return path.empty() ? name : str(path, ".", name);
}

template <class T>
std::vector<T> values_of(const std::vector<Named<T>>& named) {
  std::vector<T> values(named.size());
  std::ranges::transform(named, values.begin(), &Named<T>::value);
  return values;
}

using NameList = std::vector<std::string> ivalue::ObjectType::*;

// The attributes that each module's type has in that list.
std::vector<Named<IValue>> listed_attributes(const Module& root, NameList list, bool recurse) {
  std::vector<Named<IValue>> attributes;
  for (const auto& [path, module] : root.named_modules()) {
    for (const std::string& name : *module._ivalue().toObject()->type.*list)
      attributes.push_back({joined(path, name), module.attr(name)});
    if (!recurse) break;
  }
  return attributes;
}

bool is_parameter_or_buffer(const ivalue::ObjectType& type, const std::string& name) {
  return std::ranges::count(type.parameters, name) + std::ranges::count(type.buffers, name) > 0;
}

// An absent bias is None.
std::vector<Named<Tensor>> tensors_among(const std::vector<Named<IValue>>& attributes) {
  std::vector<Named<Tensor>> tensors;
  for (const auto& [name, value] : attributes) {
    if (value.isTensor()) tensors.push_back({name, value.toTensor()});
  }
  return tensors;
}

[[noreturn]] void fail_no_method(const Module& module, const std::string& name) {
  std::vector<std::string> names;
  for (const Method& method : module.get_methods()) names.push_back(method.name());
  fail("expected one of the methods ", printable(python_text(names, true)), ", got ",
       formats::quoted(name));
}

void check_is_scripted(const LoadedModel& model, const char* change) {
  TAPER_CHECK(!model.exported, "an exported model cannot ", change,
              "; do that before exporting it");
}

// Whether it came from no file. Such a module needs nothing of a model, and its type names none.
bool is_handmade(const ivalue::ObjectType& type) {
  return !std::weak_ptr<void>().owner_before(type.model);
}

Module with_empty_model(const IValue& object) { return {share({.root = object}, kCPU), object}; }

// The one object's type, to change.
ivalue::ObjectType& own_type(ivalue::Object& object) {
  if (object.type.use_count() > 1) object.type = std::make_shared<ivalue::ObjectType>(*object.type);
  return const_cast<ivalue::ObjectType&>(*object.type);
}

std::string signature_of(const Method& method) {
  const MethodInfo info = method.info();
  std::string inputs;
  std::string results;
  for (const ValueInfo& input : info.inputs)
    append_listed(inputs, str(input.name, ": ", input.type));
  for (const ValueInfo& result : info.results) append_listed(results, result.type);
  return str("(", inputs, ") -> ", results);
}

// Lines that read "TITLE {", the indented body, and "}".
std::string braced(const std::string& title, std::string_view body) {
  std::string text = title + " {\n";
  while (!body.empty()) {
    const std::string_view line = body.substr(0, body.find('\n') + 1);
    text += str("  ", line);
    body.remove_prefix(line.size());
  }
  return text + "}\n";
}

}  // namespace

Module::Module(const QualifiedName& class_name)
    : Module(with_empty_model(std::make_shared<ivalue::Object>(std::make_shared<ivalue::ObjectType>(
          ivalue::ObjectType{class_name.qualifiedName(), ivalue::ObjectType::kModule})))) {}

LoadedModel& Module::model() const {
  TAPER_CHECK(model_ != nullptr, "this Module is empty; assign it the result of jit::load");
  return *model_;
}

const ModelInfo& Module::info() const { return model().info; }

IValue Module::forward(const std::vector<IValue>& inputs, const Kwargs& keywords) const {
  const program::Program& program = model().program;
  const ivalue::ObjectType& type = *object_.toObject()->type;
  const program::Function* function = program.find_method(type, "forward");
  if (function == nullptr) fail_no_method(*this, "forward");
  const Method::Impl method{model_, object_, "forward", *function};
  if (type.forward_pre_hooks.empty() && type.forward_hooks.empty())
    return method.call(inputs, keywords);

  // A hook that gives None changes nothing.
  IValue arguments = ivalue::Tuple::create(inputs);
  for (const std::string& hook : type.forward_pre_hooks) {
    const IValue changed = run_method(hook, arguments);
    if (!changed.isNone())
      arguments = changed.isTuple() ? changed : ivalue::Tuple::create(std::vector{changed});
  }
  IValue result = method.call(arguments.toTupleRef().elements(), keywords);
  for (const std::string& hook : type.forward_hooks) {
    const IValue changed = run_method(hook, arguments, result);
    if (!changed.isNone()) result = changed;
  }
  return result;
}

std::optional<Method> Module::find_method(const std::string& name) const {
  const program::Program& program = model().program;
  const program::Function* function = program.find_method(*object_.toObject()->type, name);
  if (function == nullptr) return std::nullopt;
  return Method(std::make_shared<Method::Impl>(Method::Impl{model_, object_, name, *function}));
}

Method Module::get_method(const std::string& name) const {
  if (std::optional<Method> method = find_method(name)) return std::move(*method);
  fail_no_method(*this, name);
}

std::vector<Method> Module::get_methods() const {
  std::vector<Method> methods;
  for (const auto& [name, functions] : model().program.methods) {
    if (std::optional<Method> method = find_method(name)) methods.push_back(std::move(*method));
  }
  return methods;
}

bool Module::hasattr(const std::string& name) const {
  model();
  return object_.toObject()->type->find(name).has_value();
}

IValue Module::attr(const std::string& name) const {
  LoadedModel& owner = model();
  const ivalue::Object& object = *object_.toObject();
  const IValue& value = object.elements[object.type->index_of(name)];
  hand_out(value, owner);
  return value;
}

IValue Module::attr(const std::string& name, IValue if_absent) const {
  return hasattr(name) ? attr(name) : std::move(if_absent);
}

void Module::setattr(const std::string& name, IValue value) const {
  check_is_scripted(model(), "have an attribute replaced");
  ivalue::Object& object = *object_.toObject();
  const size_t index = object.type->index_of(name);
  const auto declared = model().attribute_types.find(object.type->name);
  if (declared != model().attribute_types.end())
    value = declared->second.at(index).require(value, "attribute", name);
  if (kHasAccelerators) value = placed_on(device(), value);
  hand_out(value, model());
  object.elements[index] = std::move(value);
  ++object.changes[index].count;
  model().calls.forget_effects();
}

void Module::register_attribute(const std::string& name, const ElementType& /*type*/, IValue value,
                                bool is_parameter, bool is_buffer) const {
  TAPER_CHECK(!value.isTensor() || value.toTensor().defined(), formats::quoted(name),
              ": expected a tensor, got an undefined one");
  const bool is_new = !hasattr(name);
  ivalue::Object& object = *object_.toObject();
  if (!is_handmade(*object.type)) {
    TAPER_CHECK(!is_new, "a loaded model cannot gain the attribute ", formats::quoted(name),
                "; add it before saving the model, or save it as an extra file");
    return setattr(name, std::move(value));
  }
  TAPER_CHECK(!value.isModule() || is_handmade(*value.toObject()->type), formats::quoted(name),
              ": a loaded model cannot become part of another module; save it on its own");
  if (!is_new) {
    object.elements[object.type->index_of(name)] = std::move(value);
    return;
  }
  ivalue::ObjectType& type = own_type(object);
  type.attributes.push_back(name);
  if (is_parameter) type.parameters.push_back(name);
  if (is_buffer) type.buffers.push_back(name);
  object.elements.push_back(std::move(value));
  object.changes.emplace_back();
}

void Module::register_parameter(const std::string& name, Tensor tensor, bool is_buffer) const {
  register_attribute(name, {}, std::move(tensor), !is_buffer, is_buffer);
}

void Module::register_buffer(const std::string& name, Tensor tensor) const {
  register_parameter(name, std::move(tensor), /*is_buffer=*/true);
}

void Module::register_module(const std::string& name, const Module& module) const {
  TAPER_CHECK(std::ranges::count(module.modules(), *this) == 0, formats::quoted(name),
              ": a module cannot hold itself");
  register_attribute(name, {}, module.object_);
}

void Module::train(bool on) const {
  if (on) check_is_scripted(model(), "be put in training mode");
  for (const auto& [name, module] : named_modules()) {
    if (module.hasattr("training") && module.is_training() != on) module.setattr("training", on);
  }
}

bool Module::is_training() const { return attr("training", false).toBool(); }

void Module::to(Device device, bool /*non_blocking*/) const {
  if (resolve(device) == model().device) return;
  TAPER_CHECK(object_.toObject() == model().root.toObject(),
              "a submodule cannot move to another device alone; move the whole model");
  model().move_to(resolve(device));
}

void Module::to(Device device, ScalarType dtype, bool /*non_blocking*/) const {
  to(dtype);
  to(device);
}

Device Module::device() const { return model().device; }

// As in Python, it leaves integers alone, and tensors that are neither parameters nor buffers.
void Module::to(ScalarType dtype, bool /*non_blocking*/) const {
  TAPER_CHECK(isFloatingType(dtype), "expected a floating-point dtype, got ", dtype);
  for (const auto& [path, module] : named_modules()) {
    const ivalue::Object& object = *module.object_.toObject();
    for (size_t i = 0; i < object.elements.size(); ++i) {
      const IValue& value = object.elements[i];
      if (!value.isTensor() || !value.toTensor().is_floating_point() ||
          value.toTensor().dtype() == dtype)
        continue;
      check_is_scripted(model(), "change its dtype");
      if (!is_parameter_or_buffer(*object.type, object.type->attributes[i])) continue;
      const Tensor& weight = value.toTensor();
      const StoragePtr old = weight.impl().storage;
      weight.set_data(weight.detach().to(dtype));
      weight.impl().storage->inherit_from(*old);
      weight.impl().storage->give_to_model();
      if (weight.grad().defined()) weight.mutable_grad() = weight.grad().to(dtype);
    }
  }
}

std::vector<Named<Module>> Module::named_children() const {
  model();
  const ivalue::Object& object = *object_.toObject();
  std::vector<Named<Module>> children;
  for (size_t i = 0; i < object.elements.size(); ++i) {
    if (object.elements[i].isModule())
      children.push_back({object.type->attributes[i], {model_, object.elements[i]}});
  }
  return children;
}

std::vector<Named<Module>> Module::named_modules() const {
  std::vector<Named<Module>> modules;
  std::set<const void*> seen;
  for (std::vector<Named<Module>> pending{{"", *this}}; !pending.empty();) {
    const Named<Module> next = std::move(pending.back());
    pending.pop_back();
    if (!seen.insert(ivalue::identity_of(next.value.object_)).second) continue;
    const std::vector<Named<Module>> children = next.value.named_children();
    for (size_t i = children.size(); i-- > 0;) {
      pending.push_back({joined(next.name, children[i].name), children[i].value});
    }
    modules.push_back(next);
  }
  return modules;
}

std::vector<Named<Tensor>> Module::named_parameters(bool recurse) const {
  return tensors_among(listed_attributes(*this, &ivalue::ObjectType::parameters, recurse));
}
std::vector<Named<Tensor>> Module::named_buffers(bool recurse) const {
  return tensors_among(listed_attributes(*this, &ivalue::ObjectType::buffers, recurse));
}
std::vector<Named<IValue>> Module::named_attributes(bool recurse) const {
  return listed_attributes(*this, &ivalue::ObjectType::attributes, recurse);
}

std::vector<Module> Module::children() const { return values_of(named_children()); }
std::vector<Module> Module::modules() const { return values_of(named_modules()); }
std::vector<IValue> Module::attributes(bool recurse) const {
  return values_of(named_attributes(recurse));
}
std::vector<Tensor> Module::parameters(bool recurse) const {
  return values_of(named_parameters(recurse));
}
std::vector<Tensor> Module::buffers(bool recurse) const {
  return values_of(named_buffers(recurse));
}

void Module::apply(const std::function<void(Module&)>& function) const {
  for (Module& module : modules()) function(module);
}

Module Module::copy() const {
  check_is_scripted(model(), "be copied without its weights");
  return {model_, ivalue::with_parts(object_, object_.toObject()->elements)};
}

Module Module::deepcopy(std::optional<Device> device) const {
  Module copied = clone();
  if (device) copied.to(*device);
  return copied;
}

bool Module::operator==(const Module& other) const {
  return ivalue::identity_of(object_) == ivalue::identity_of(other.object_);
}

std::shared_ptr<const ClassType> Module::type() const {
  model();
  return std::make_shared<ClassType>(object_.toObject()->type->name);
}

std::string Module::dump_to_str(bool shows_methods, bool shows_attributes,
                                bool shows_parameters) const {
  model();
  const ivalue::Object& object = *object_.toObject();
  std::string parameters;
  std::string attributes;
  for (size_t i = 0; i < object.elements.size(); ++i) {
    const std::string& name = object.type->attributes[i];
    const IValue& value = object.elements[i];
    const auto line = [&](bool shows) {
      return str(name, " = ", shows ? messages::str(value) : "...", "\n");
    };
    if (value.isTensor() && std::ranges::count(object.type->parameters, name) > 0)
      parameters += line(shows_parameters);
    attributes += line(value.isTensor() ? shows_parameters : shows_attributes);
  }
  std::string methods;
  for (const Method& method : get_methods())
    methods += braced("method " + method.name(), shows_methods ? signature_of(method) + "\n" : "");
  std::string submodules;
  for (const Module& child : children())
    submodules += child.dump_to_str(shows_methods, shows_attributes, shows_parameters);
  return braced("module " + object.type->name,
                braced("parameters", parameters) + braced("attributes", attributes) +
                    braced("methods", methods) + braced("submodules", submodules));
}

void Module::dump(bool shows_methods, bool shows_attributes, bool shows_parameters) const {
  std::puts(dump_to_str(shows_methods, shows_attributes, shows_parameters).c_str());
}

}  // namespace jit

jit::Module IValue::toModule() const {
  expect(isModule(), "Module");
  if (jit::is_handmade(*toObject()->type)) return jit::with_empty_model(*this);
  auto model = std::static_pointer_cast<jit::LoadedModel>(toObject()->type->model.lock());
  TAPER_CHECK(model != nullptr, "the model that this module belongs to is gone");
  return {std::move(model), *this};
}

}  // namespace taper
