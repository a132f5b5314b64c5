// The containers of modules and parameters.
#include "taper/nn/containers.h"

#include "frontend/nn/layers.h"
#include "taper/messages.h"

namespace taper::nn {
namespace {

void print_parameters(std::ostream& out, const char* name,
                      const OrderedDict<std::string, Tensor>& parameters) {
  out << "torch::nn::" << name << "(\n";
  for (const auto& parameter : parameters) {
    out << '(' << parameter.key() << "): Parameter containing: [" << parameter->scalar_type()
        << " of size " << parameter->sizes() << "]\n";
  }
  out << ')';
}

}  // namespace

SequentialImpl::SequentialImpl() = default;

SequentialImpl::SequentialImpl(OrderedDict<std::string, AnyModule>&& modules) {
  for (auto& item : modules) append(item.key(), std::move(*item));
}

SequentialImpl::SequentialImpl(std::initializer_list<NamedAnyModule> modules) {
  for (const NamedAnyModule& named : modules) append(named.name(), named.module());
}

Sequential::Sequential(std::initializer_list<NamedAnyModule> modules)
    : ModuleHolder(std::make_shared<SequentialImpl>(modules)) {}

void SequentialImpl::append(std::string name, AnyModule module) {
  register_module(std::move(name), module.ptr());
  modules_.push_back(std::move(module));
}

AnyModule& SequentialImpl::first_module() {
  TAPER_CHECK(!is_empty(), "cannot call forward() on an empty Sequential");
  return modules_.front();
}

AnyValue SequentialImpl::forward_rest(AnyValue value) {
  for (size_t index = 1; index < size(); ++index)
    value = modules_[index].any_forward(std::move(value));
  return value;
}

// As in libtorch, the clone's modules are named by their positions.
std::shared_ptr<Module> SequentialImpl::clone(const std::optional<Device>& device) const {
  auto copy = std::make_shared<SequentialImpl>();
  for (const AnyModule& module : modules_) copy->push_back(module.clone(device));
  return copy;
}

void SequentialImpl::pretty_print(std::ostream& stream) const { stream << "torch::nn::Sequential"; }

ModuleListImpl::ModuleListImpl() = default;

void ModuleListImpl::insert_at(size_t index, std::shared_ptr<Module> module) {
  if (index != size()) taper::detail::check_position(index, size());
  register_module(std::to_string(size()), module);
  modules_.insert(modules_.begin() + std::ptrdiff_t(index), std::move(module));
  for (; index < size(); ++index) replace_module(std::to_string(index), modules_[index]);
}

std::shared_ptr<Module> ModuleListImpl::clone(const std::optional<Device>& device) const {
  auto copy = std::make_shared<ModuleListImpl>();
  for (const auto& module : modules_) copy->push_back(module->clone(device));
  return copy;
}

void ModuleListImpl::pretty_print(std::ostream& stream) const { stream << "torch::nn::ModuleList"; }

ModuleDictImpl::ModuleDictImpl() = default;
ModuleDictImpl::ModuleDictImpl(const Pairs& modules) { update(modules); }
ModuleDictImpl::ModuleDictImpl(const Modules& modules) { update(modules); }

bool ModuleDictImpl::contains(const std::string& key) const noexcept {
  return modules_.contains(key);
}

ModuleDictImpl::Pairs ModuleDictImpl::items() const { return modules_.pairs(); }
std::vector<std::string> ModuleDictImpl::keys() const { return modules_.keys(); }
std::vector<std::shared_ptr<Module>> ModuleDictImpl::values() const { return modules_.values(); }

std::shared_ptr<Module> ModuleDictImpl::operator[](const std::string& key) const {
  return modules_[key];
}

void ModuleDictImpl::insert(const std::string& key, const std::shared_ptr<Module>& module) {
  if (contains(key)) {
    modules_[key] = replace_module(key, module);
  } else {
    modules_.insert(std::string(key), register_module(key, module));
  }
}

void ModuleDictImpl::update(const Pairs& modules) {
  for (const auto& [key, module] : modules) insert(key, module);
}

std::shared_ptr<Module> ModuleDictImpl::pop(const std::string& key) {
  std::shared_ptr<Module> module = modules_[key];
  modules_.erase(key);
  return module;
}

void ModuleDictImpl::clear() { modules_.clear(); }

std::shared_ptr<Module> ModuleDictImpl::clone(const std::optional<Device>& device) const {
  auto copy = std::make_shared<ModuleDictImpl>();
  for (const auto& item : modules_) copy->insert(item.key(), item.value()->clone(device));
  return copy;
}

void ModuleDictImpl::pretty_print(std::ostream& stream) const { stream << "torch::nn::ModuleDict"; }

ParameterListImpl::ParameterListImpl() = default;

void ParameterListImpl::append(const Tensor& parameter) {
  register_parameter(std::to_string(size()), parameter, parameter.requires_grad());
}

void ParameterListImpl::pretty_print(std::ostream& stream) const {
  print_parameters(stream, "ParameterList", parameters_);
}

ParameterDictImpl::ParameterDictImpl() = default;

ParameterDictImpl::ParameterDictImpl(const OrderedDict<std::string, Tensor>& parameters) {
  for (const auto& item : parameters) insert(item.key(), *item);
}

Tensor& ParameterDictImpl::insert(const std::string& key, const Tensor& parameter) {
  return register_parameter(key, parameter, parameter.requires_grad());
}

Tensor ParameterDictImpl::pop(const std::string& key) {
  Tensor parameter = get(key);
  parameters_.erase(key);
  return parameter;
}

void ParameterDictImpl::clear() { parameters_.clear(); }

bool ParameterDictImpl::contains(const std::string& key) const noexcept {
  return parameters_.contains(key);
}

std::vector<std::string> ParameterDictImpl::keys() const { return parameters_.keys(); }
std::vector<Tensor> ParameterDictImpl::values() const { return parameters_.values(); }
Tensor& ParameterDictImpl::get(const std::string& key) { return parameters_[key]; }
const Tensor& ParameterDictImpl::get(const std::string& key) const { return parameters_[key]; }

void ParameterDictImpl::pretty_print(std::ostream& stream) const {
  print_parameters(stream, "ParameterDict", parameters_);
}

FunctionalImpl::FunctionalImpl(Function function) : function_(std::move(function)) {
  TAPER_CHECK(function_ != nullptr, "expected a function, got an empty one");
}

Tensor FunctionalImpl::forward(Tensor input) { return function_(std::move(input)); }

void FunctionalImpl::pretty_print(std::ostream& stream) const { describe(stream, "Functional"); }

}  // namespace taper::nn
