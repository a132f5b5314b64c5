// ModuleHolder: the shared handle through which programs use a module, and TORCH_MODULE.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <memory>
#include <type_traits>
#include <utility>

#include "taper/api.h"

namespace taper::serialize {

class InputArchive;
class OutputArchive;

}  // namespace taper::serialize

namespace taper::nn {
namespace detail {

[[noreturn]] TAPER_API void fail_empty_holder();

}  // namespace detail

// Its constructor's arguments go to the module's. `nullptr` leaves it empty.
template <class Contained>
class ModuleHolder {
 public:
  using ContainedType = Contained;

  ModuleHolder() {
    static_assert(std::is_default_constructible_v<Contained>,
                  "expected arguments for this module; to make it later, start it as nullptr");
    if constexpr (std::is_default_constructible_v<Contained>) impl_.reset(new Contained());
  }
  ModuleHolder(std::nullptr_t) {}
  ModuleHolder(std::shared_ptr<Contained> module) : impl_(std::move(module)) {}
  template <class First, class... Rest,
            class = std::enable_if_t<sizeof...(Rest) != 0 ||
                                     !std::is_base_of_v<ModuleHolder, std::decay_t<First>>>>
  explicit ModuleHolder(First&& first, Rest&&... rest)
      : impl_(new Contained(std::forward<First>(first), std::forward<Rest>(rest)...)) {}

  bool is_empty() const noexcept { return impl_ == nullptr; }
  explicit operator bool() const noexcept { return !is_empty(); }

  // These throw if it is empty.
  const std::shared_ptr<Contained>& ptr() const {
    if (is_empty()) detail::fail_empty_holder();
    return impl_;
  }
  Contained* get() { return ptr().get(); }
  const Contained* get() const { return ptr().get(); }
  Contained* operator->() { return get(); }
  const Contained* operator->() const { return get(); }
  Contained& operator*() { return *get(); }
  const Contained& operator*() const { return *get(); }

  template <class... Arguments>
  decltype(auto) operator()(Arguments&&... arguments) {
    return get()->forward(std::forward<Arguments>(arguments)...);
  }
  template <class Index>
  auto operator[](Index&& index) {
    return (*get())[std::forward<Index>(index)];
  }

 protected:
  std::shared_ptr<Contained> impl_;
};

template <class M>
std::ostream& operator<<(std::ostream& out, const ModuleHolder<M>& module) {
  return out << *module;
}

template <class M>
serialize::OutputArchive& operator<<(serialize::OutputArchive& archive,
                                     const ModuleHolder<M>& module) {
  return archive << module.ptr();
}

template <class M>
serialize::InputArchive& operator>>(serialize::InputArchive& archive,
                                    const ModuleHolder<M>& module) {
  return archive >> module.ptr();
}

}  // namespace taper::nn

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses.
#define TORCH_MODULE_IMPL(Name, ImplType)                    \
  class Name : public ::taper::nn::ModuleHolder<ImplType> {  \
   public:                                                   \
    using ::taper::nn::ModuleHolder<ImplType>::ModuleHolder; \
    using Impl [[maybe_unused]] = ImplType;                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

// Declares `Name` as the holder of `NameImpl`.
#define TORCH_MODULE(Name) TORCH_MODULE_IMPL(Name, Name##Impl)
