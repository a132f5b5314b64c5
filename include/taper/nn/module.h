// Module: a tree of parameters, buffers and other modules. Cloneable adds deep copies.
#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "taper/nn/any_value.h"
#include "taper/nn/holder.h"
#include "taper/nn/ordered_dict.h"
#include "taper/tensor.h"

namespace taper::nn {
namespace detail {

// A holder's module, or else the type itself.
template <class T, class = void>
struct Unheld {
  using type = T;
};
template <class T>
struct Unheld<T, std::void_t<typename T::ContainedType>> {
  using type = typename T::ContainedType;
};

}  // namespace detail

class TAPER_API Module : public std::enable_shared_from_this<Module> {
 public:
  using ModuleApplyFunction = std::function<void(Module&)>;
  using ConstModuleApplyFunction = std::function<void(const Module&)>;
  using ModulePointerApplyFunction = std::function<void(const std::shared_ptr<Module>&)>;
  using NamedModuleApplyFunction = std::function<void(const std::string&, Module&)>;
  using ConstNamedModuleApplyFunction = std::function<void(const std::string&, const Module&)>;
  using NamedModulePointerApplyFunction =
      std::function<void(const std::string&, const std::shared_ptr<Module>&)>;

  Module();
  explicit Module(std::string name);
  // A copy shares the tensors and the children.
  Module(const Module&);
  Module(Module&&) noexcept;
  Module& operator=(const Module&);
  Module& operator=(Module&&) noexcept;
  virtual ~Module();

  // By default, that of its class.
  const std::string& name() const noexcept;

  // A name must be new, not empty, and without a dot. An undefined tensor takes up its name, but is
  // left out of every list.
  Tensor& register_parameter(std::string name, Tensor tensor, bool requires_grad = true);
  Tensor& register_buffer(std::string name, Tensor tensor);
  template <class M>
  std::shared_ptr<M> register_module(std::string name, std::shared_ptr<M> module) {
    add_child(std::move(name), module);
    return module;
  }
  template <class M>
  std::shared_ptr<M> register_module(std::string name, const ModuleHolder<M>& module) {
    return register_module(std::move(name), module.ptr());
  }
  template <class M>
  std::shared_ptr<M> replace_module(const std::string& name, std::shared_ptr<M> module) {
    replace_child(name, module);
    return module;
  }
  template <class M>
  std::shared_ptr<M> replace_module(const std::string& name, const ModuleHolder<M>& module) {
    return replace_module(name, module.ptr());
  }
  void unregister_module(const std::string& name);

  // A module comes before its children, and names are paths such as "layers.0.weight". To get a
  // pointer to this module itself, a shared_ptr or a holder must own it.
  std::vector<Tensor> parameters(bool recurse = true) const;
  OrderedDict<std::string, Tensor> named_parameters(bool recurse = true) const;
  std::vector<Tensor> buffers(bool recurse = true) const;
  OrderedDict<std::string, Tensor> named_buffers(bool recurse = true) const;
  std::vector<std::shared_ptr<Module>> modules(bool include_self = true) const;
  OrderedDict<std::string, std::shared_ptr<Module>> named_modules(
      const std::string& name_prefix = {}, bool include_self = true) const;
  std::vector<std::shared_ptr<Module>> children() const;
  OrderedDict<std::string, std::shared_ptr<Module>> named_children() const;

  void apply(const ModuleApplyFunction& function);
  void apply(const ConstModuleApplyFunction& function) const;
  void apply(const ModulePointerApplyFunction& function) const;
  void apply(const NamedModuleApplyFunction& function, const std::string& name_prefix = {});
  void apply(const ConstNamedModuleApplyFunction& function,
             const std::string& name_prefix = {}) const;
  void apply(const NamedModulePointerApplyFunction& function,
             const std::string& name_prefix = {}) const;

  virtual void train(bool on = true);
  void eval() { train(false); }
  virtual bool is_training() const noexcept;

  // Every handle to a parameter or a buffer sees the change.
  virtual void to(Device device, ScalarType dtype, bool non_blocking = false);
  virtual void to(ScalarType dtype, bool non_blocking = false);
  virtual void to(Device device, bool non_blocking = false);
  virtual void zero_grad(bool set_to_none = true);

  // Throws, unless the class derives from Cloneable.
  virtual std::shared_ptr<Module> clone(const std::optional<Device>& device = std::nullopt) const;

  // Null if it is of another class. `T` is a module or its holder.
  template <class T>
  typename detail::Unheld<T>::type* as() noexcept {
    return dynamic_cast<typename detail::Unheld<T>::type*>(this);
  }
  template <class T>
  const typename detail::Unheld<T>::type* as() const noexcept {
    return dynamic_cast<const typename detail::Unheld<T>::type*>(this);
  }

  virtual void save(serialize::OutputArchive& archive) const;
  virtual void load(serialize::InputArchive& archive);
  virtual bool is_serializable() const;

  // Prints this module alone. `operator<<` adds its children.
  virtual void pretty_print(std::ostream& stream) const;

 protected:
  // The positions and values of the default arguments of `forward`, which AnyModule cannot see.
  using ForwardDefaults = std::vector<std::pair<unsigned, AnyValue>>;
  virtual ForwardDefaults forward_defaults() const;

  OrderedDict<std::string, Tensor> parameters_;

 private:
  template <class Derived>
  friend class Cloneable;
  friend class AnyModule;

  void add_child(std::string name, std::shared_ptr<Module> module);
  void replace_child(const std::string& name, std::shared_ptr<Module> module);
  void visit_descendants(const NamedModulePointerApplyFunction& function,
                         const std::string& name_prefix) const;
  std::vector<Tensor> registered_tensors(OrderedDict<std::string, Tensor> Module::* kind,
                                         bool recurse) const;
  OrderedDict<std::string, Tensor> registered_by_name(
      OrderedDict<std::string, Tensor> Module::* kind, bool recurse) const;

  // Takes over a shallow copy of this module, and gives it state of its own.
  std::shared_ptr<Module> deepen(Module* shallow, const std::optional<Device>& device) const;
  virtual void register_again();
  virtual void assign_clone(const Module& clone);

  OrderedDict<std::string, Tensor> buffers_;
  OrderedDict<std::string, std::shared_ptr<Module>> children_;
  mutable std::optional<std::string> name_;
  bool is_training_ = true;
};

TAPER_API std::ostream& operator<<(std::ostream& stream, const Module& module);
TAPER_API serialize::OutputArchive& operator<<(serialize::OutputArchive& archive,
                                               const std::shared_ptr<Module>& module);
TAPER_API serialize::InputArchive& operator>>(serialize::InputArchive& archive,
                                              const std::shared_ptr<Module>& module);

namespace detail {

// Throws if the module is of another class.
template <class M, class Base>
M& module_cast(Base& module) {
  M* cast = dynamic_cast<M*>(&module);
  if (cast == nullptr) fail_type("a module", typeid(M), typeid(module));
  return *cast;
}

}  // namespace detail

template <class Derived>
class Cloneable : public Module {
 public:
  using Module::Module;

  // Must make and register all parameters, buffers and children. The constructor should call it.
  virtual void reset() = 0;

  std::shared_ptr<Module> clone(const std::optional<Device>& device = std::nullopt) const override {
    return deepen(new Derived(static_cast<const Derived&>(*this)), device);
  }

 private:
  void register_again() final { reset(); }
  void assign_clone(const Module& clone) final {
    static_cast<Derived&>(*this) = detail::module_cast<const Derived>(clone);
  }
};

}  // namespace taper::nn

// In a module: `{position, AnyValue(value)}` for each default argument of `forward`.
#define TAPER_FORWARD_DEFAULTS(...) \
  ::taper::nn::Module::ForwardDefaults forward_defaults() const override { return {__VA_ARGS__}; }
