// AnyModule: a module of any class, whose `forward` is called with types checked at run time.
#pragma once

#include <string>
#include <vector>

#include "taper/nn/module.h"

namespace taper::nn {
namespace detail {

template <class T>
using EnableIfModule = std::enable_if_t<std::is_base_of_v<Module, std::decay_t<T>>>;

// The three ways to hand a module to a container.
template <class M>
std::shared_ptr<M> share(std::shared_ptr<M> module) {
  return module;
}
template <class M>
std::shared_ptr<M> share(const ModuleHolder<M>& module) {
  return module.ptr();
}
template <class M, class = EnableIfModule<M>>
std::shared_ptr<std::decay_t<M>> share(M&& module) {
  return std::make_shared<std::decay_t<M>>(std::forward<M>(module));
}

template <class Given>
using Shared = typename decltype(detail::share(std::declval<Given>()))::element_type;

template <class... Parameters>
struct Forward {
  static constexpr size_t kArity = sizeof...(Parameters);

  template <class M, size_t... Positions>
  static AnyValue call(M& module, [[maybe_unused]] AnyValue* arguments,
                       std::index_sequence<Positions...>) {
    return AnyValue(module.forward(std::move(
        arguments[Positions].template checked<std::decay_t<Parameters>>("an argument"))...));
  }
};

template <class Result, class M, class... Parameters>
Forward<Parameters...> forward_of(Result (M::*)(Parameters...));
template <class Result, class M, class... Parameters>
Forward<Parameters...> forward_of(Result (M::*)(Parameters...) const);

}  // namespace detail

// Copies share the module. Its `forward` must be one function that is no template, gives a result,
// and takes no reference but a constant one.
class TAPER_API AnyModule {
 public:
  AnyModule() = default;
  // From a holder, a shared_ptr, or a module itself.
  template <class Given, class M = detail::Shared<Given>,
            class = std::enable_if_t<std::is_base_of_v<Module, M>>>
  explicit AnyModule(Given&& module)
      : module_(detail::share(std::forward<Given>(module))), type_(&typeid(M)) {
    using Forward = decltype(detail::forward_of(&M::forward));
    arity_ = Forward::kArity;
    call_ = [](Module& self, AnyValue* arguments) {
      return Forward::call(detail::module_cast<M>(self), arguments,
                           std::make_index_sequence<Forward::kArity>());
    };
  }
  template <class M>
  AnyModule& operator=(std::shared_ptr<M> module) {
    return *this = AnyModule(std::move(module));
  }

  template <class... Arguments>
  AnyValue any_forward(Arguments&&... arguments) {
    std::vector<AnyValue> values;
    values.reserve(arity_);
    (values.emplace_back(std::forward<Arguments>(arguments)), ...);
    return call(values);
  }
  template <class Result = Tensor, class... Arguments>
  Result forward(Arguments&&... arguments) {
    return std::move(
        any_forward(std::forward<Arguments>(arguments)...).template checked<Result>("a result"));
  }

  bool is_empty() const noexcept { return module_ == nullptr; }
  AnyModule clone(std::optional<Device> device = std::nullopt) const;

  // These throw if it is empty, or of another class.
  const std::type_info& type_info() const;
  std::shared_ptr<Module> ptr() const;
  template <class M>
  std::shared_ptr<M> ptr() const {
    return {module_, &detail::module_cast<M>(*ptr())};
  }
  template <class M, class = detail::EnableIfModule<M>>
  M& get() {
    return *ptr<M>();
  }
  template <class M, class = detail::EnableIfModule<M>>
  const M& get() const {
    return *ptr<M>();
  }
  template <class Holder, class M = typename Holder::ContainedType>
  Holder get() const {
    return Holder(ptr<M>());
  }

 private:
  AnyValue call(std::vector<AnyValue>& arguments) const;
  void check_not_empty() const;

  std::shared_ptr<Module> module_;
  const std::type_info* type_ = nullptr;
  size_t arity_ = 0;
  AnyValue (*call_)(Module&, AnyValue*) = nullptr;
};

class NamedAnyModule {
 public:
  template <class Given, class = std::enable_if_t<std::is_constructible_v<AnyModule, Given>>>
  NamedAnyModule(std::string name, Given&& module)
      : name_(std::move(name)), module_(std::forward<Given>(module)) {}

  const std::string& name() const noexcept { return name_; }
  AnyModule& module() noexcept { return module_; }
  const AnyModule& module() const noexcept { return module_; }

 private:
  std::string name_;
  AnyModule module_;
};

}  // namespace taper::nn
