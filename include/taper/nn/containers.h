// Modules that hold other modules, parameters, or a function.
#pragma once

#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "taper/nn/any_module.h"

namespace taper::nn {
namespace detail {

// What the two lists of modules share. An element is an AnyModule or a pointer.
template <class Derived, class Element>
class ModuleSequence : public Cloneable<Derived> {
 public:
  using Iterator = typename std::vector<Element>::iterator;
  using ConstIterator = typename std::vector<Element>::const_iterator;

  Iterator begin() { return modules_.begin(); }
  ConstIterator begin() const { return modules_.begin(); }
  Iterator end() { return modules_.end(); }
  ConstIterator end() const { return modules_.end(); }
  size_t size() const noexcept { return modules_.size(); }
  bool is_empty() const noexcept { return modules_.empty(); }

  std::shared_ptr<Module> ptr(size_t index) const {
    taper::detail::check_position(index, size());
    if constexpr (std::is_same_v<Element, AnyModule>) {
      return modules_[index].ptr();
    } else {
      return modules_[index];
    }
  }
  // For a module of another class, a Sequential throws and a ModuleList gives null.
  template <class M>
  std::shared_ptr<M> ptr(size_t index) const {
    if constexpr (std::is_same_v<Element, AnyModule>) at<M>(index);
    return std::dynamic_pointer_cast<M>(ptr(index));
  }
  std::shared_ptr<Module> operator[](size_t index) const { return ptr(index); }
  template <class M>
  M& at(size_t index) {
    return module_cast<M>(*ptr(index));
  }
  template <class M>
  const M& at(size_t index) const {
    return module_cast<M>(*ptr(index));
  }

  template <class Modules>
  void extend(const Modules& modules) {
    for (const auto& module : modules) static_cast<Derived*>(this)->push_back(module);
  }

  void reset() override {}

 protected:
  std::vector<Element> modules_;
};

// What the list and the dictionary of parameters share.
template <class Derived>
class Parameters : public Cloneable<Derived> {
 public:
  using Iterator = OrderedDict<std::string, Tensor>::Iterator;
  using ConstIterator = OrderedDict<std::string, Tensor>::ConstIterator;

  Iterator begin() { return this->parameters_.begin(); }
  ConstIterator begin() const { return this->parameters_.begin(); }
  Iterator end() { return this->parameters_.end(); }
  ConstIterator end() const { return this->parameters_.end(); }
  size_t size() const noexcept { return this->parameters_.size(); }

  void reset() override {}
};

// Keeps a variadic constructor from standing in for the copy constructor.
template <class Self, class... Arguments>
using EnableUnlessCopy = std::enable_if_t<(sizeof...(Arguments) > 1) ||
                                          !(std::is_same_v<Self, std::decay_t<Arguments>> && ...)>;

}  // namespace detail

// Passes each module's result to the next.
class TAPER_API SequentialImpl : public detail::ModuleSequence<SequentialImpl, AnyModule> {
 public:
  SequentialImpl();
  template <class... Modules, class = detail::EnableUnlessCopy<SequentialImpl, Modules...>>
  explicit SequentialImpl(Modules&&... modules) : SequentialImpl() {
    (push_back(std::forward<Modules>(modules)), ...);
  }
  explicit SequentialImpl(OrderedDict<std::string, AnyModule>&& modules);
  explicit SequentialImpl(std::initializer_list<NamedAnyModule> modules);

  // Takes whatever makes an AnyModule. A module without a name gets its position.
  template <class Given>
  void push_back(Given&& module) {
    append(std::to_string(size()), AnyModule(std::forward<Given>(module)));
  }
  template <class Given>
  void push_back(std::string name, Given&& module) {
    append(std::move(name), AnyModule(std::forward<Given>(module)));
  }

  template <class Result = Tensor, class... Inputs>
  Result forward(Inputs&&... inputs) {
    return std::move(forward_rest(first_module().any_forward(std::forward<Inputs>(inputs)...))
                         .template checked<Result>("a result"));
  }

  std::shared_ptr<Module> clone(const std::optional<Device>& device = std::nullopt) const override;
  void pretty_print(std::ostream& stream) const override;

 private:
  void append(std::string name, AnyModule module);
  AnyModule& first_module();
  AnyValue forward_rest(AnyValue value);
};

class Sequential : public ModuleHolder<SequentialImpl> {
 public:
  using ModuleHolder::ModuleHolder;
  Sequential() = default;
  TAPER_API Sequential(std::initializer_list<NamedAnyModule> modules);
};

class TAPER_API ModuleListImpl
    : public detail::ModuleSequence<ModuleListImpl, std::shared_ptr<Module>> {
 public:
  ModuleListImpl();
  template <class... Modules, class = detail::EnableUnlessCopy<ModuleListImpl, Modules...>>
  explicit ModuleListImpl(Modules&&... modules) : ModuleListImpl() {
    (push_back(std::forward<Modules>(modules)), ...);
  }

  // Each takes a holder, a shared_ptr, or a module itself.
  template <class Given>
  void push_back(Given&& module) {
    insert(size(), std::forward<Given>(module));
  }
  template <class Given>
  void insert(size_t index, Given&& module) {
    insert_at(index, detail::share(std::forward<Given>(module)));
  }

  std::shared_ptr<Module> clone(const std::optional<Device>& device = std::nullopt) const override;
  void pretty_print(std::ostream& stream) const override;

 private:
  void insert_at(size_t index, std::shared_ptr<Module> module);
};
TORCH_MODULE(ModuleList);

class TAPER_API ModuleDictImpl : public Cloneable<ModuleDictImpl> {
  using Modules = OrderedDict<std::string, std::shared_ptr<Module>>;
  using Pairs = std::vector<std::pair<std::string, std::shared_ptr<Module>>>;

 public:
  using Iterator = Modules::Iterator;
  using ConstIterator = Modules::ConstIterator;

  ModuleDictImpl();
  explicit ModuleDictImpl(const Pairs& modules);
  explicit ModuleDictImpl(const Modules& modules);

  Iterator begin() { return modules_.begin(); }
  ConstIterator begin() const { return modules_.begin(); }
  Iterator end() { return modules_.end(); }
  ConstIterator end() const { return modules_.end(); }
  size_t size() const noexcept { return modules_.size(); }
  bool empty() const noexcept { return modules_.is_empty(); }
  bool contains(const std::string& key) const noexcept;
  Pairs items() const;
  std::vector<std::string> keys() const;
  std::vector<std::shared_ptr<Module>> values() const;

  std::shared_ptr<Module> operator[](const std::string& key) const;
  template <class M>
  M& at(const std::string& key) {
    return detail::module_cast<M>(*(*this)[key]);
  }
  template <class M>
  const M& at(const std::string& key) const {
    return detail::module_cast<M>(*(*this)[key]);
  }

  // Adds modules, or replaces those with the same keys.
  void update(const Pairs& modules);
  template <class Items>
  void update(const Items& items) {
    for (const auto& item : items) insert(item.key(), item.value());
  }
  // As in libtorch, what these two remove stays a child, with its parameters.
  std::shared_ptr<Module> pop(const std::string& key);
  void clear();

  void reset() override {}
  std::shared_ptr<Module> clone(const std::optional<Device>& device = std::nullopt) const override;
  void pretty_print(std::ostream& stream) const override;

 private:
  void insert(const std::string& key, const std::shared_ptr<Module>& module);

  Modules modules_;
};
TORCH_MODULE(ModuleDict);

// In these two, a parameter requires a gradient only if it already did.
class TAPER_API ParameterListImpl : public detail::Parameters<ParameterListImpl> {
 public:
  ParameterListImpl();
  template <class... Tensors, class = detail::EnableUnlessCopy<ParameterListImpl, Tensors...>>
  explicit ParameterListImpl(const Tensors&... parameters) : ParameterListImpl() {
    (append(parameters), ...);
  }

  void append(const Tensor& parameter);
  void append(const OrderedDict<std::string, Tensor>::Item& item) { append(item.value()); }
  template <class Tensors>
  void extend(const Tensors& parameters) {
    for (const auto& parameter : parameters) append(parameter);
  }
  template <class Tensors>
  ParameterListImpl& operator+=(const Tensors& parameters) {
    extend(parameters);
    return *this;
  }

  bool is_empty() const noexcept { return size() == 0; }
  Tensor& at(size_t index) { return *parameters_[index]; }
  const Tensor& at(size_t index) const { return *parameters_[index]; }
  Tensor& operator[](size_t index) { return at(index); }
  const Tensor& operator[](size_t index) const { return at(index); }

  void pretty_print(std::ostream& stream) const override;
};
TORCH_MODULE(ParameterList);

class TAPER_API ParameterDictImpl : public detail::Parameters<ParameterDictImpl> {
 public:
  ParameterDictImpl();
  explicit ParameterDictImpl(const OrderedDict<std::string, Tensor>& parameters);

  Tensor& insert(const std::string& key, const Tensor& parameter);
  // Replaces parameters, whose keys must be present.
  template <class Items>
  void update(const Items& items) {
    for (const auto& item : items) get(item.key()) = item.value();
  }
  Tensor pop(const std::string& key);
  void clear();

  bool empty() const noexcept { return size() == 0; }
  bool contains(const std::string& key) const noexcept;
  std::vector<std::string> keys() const;
  std::vector<Tensor> values() const;
  Tensor& get(const std::string& key);
  const Tensor& get(const std::string& key) const;
  Tensor& operator[](const std::string& key) { return get(key); }
  const Tensor& operator[](const std::string& key) const { return get(key); }

  void pretty_print(std::ostream& stream) const override;
};
TORCH_MODULE(ParameterDict);

// A function of one tensor as a module. Further arguments are passed to it after the input.
class TAPER_API FunctionalImpl : public Cloneable<FunctionalImpl> {
 public:
  using Function = std::function<Tensor(Tensor)>;

  explicit FunctionalImpl(Function function);
  template <class Callable, class First, class... Rest>
  explicit FunctionalImpl(Callable function, First first, Rest... rest)
      : FunctionalImpl([=](const Tensor& input) mutable -> Tensor {
          return std::invoke(function, Tensor(input), first, rest...);
        }) {}

  Tensor forward(Tensor input);
  Tensor operator()(Tensor input) { return forward(std::move(input)); }

  void reset() override {}
  bool is_serializable() const override { return false; }
  void pretty_print(std::ostream& stream) const override;

 private:
  Function function_;
};
TORCH_MODULE(Functional);

}  // namespace taper::nn
