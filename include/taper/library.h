// Calling any op by name, and adding ops of one's own:
//
//   TORCH_LIBRARY(mine, m) { m.def("scale(Tensor x, float by=2.) -> Tensor", &scale); }
//
// An op is registered before any model that uses it is loaded. A plan never looks inside one.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "taper/containers.h"

namespace taper {

using Kwargs = std::unordered_map<std::string, IValue>;

// The name is "aten::add.Tensor" or "aten::relu.default", or "aten::add" for whichever overload
// takes the arguments. Several results come as a tuple.
TAPER_API IValue call_op(const std::string& name, const std::vector<IValue>& arguments,
                         const Kwargs& keywords = {});

// Every overload that is built in, such as "aten::add.Tensor" and "aten::relu".
TAPER_API std::vector<std::string> op_names();

namespace detail {

template <class Result, class... Parameters, size_t... Index>
IValue call_unboxed(const std::function<Result(Parameters...)>& function,
                    [[maybe_unused]] const IValue* values, std::index_sequence<Index...> /*all*/) {
  [[maybe_unused]] auto held =
      std::make_tuple(Unwrap<std::decay_t<Parameters>>::from(values[Index])...);
  if constexpr (std::is_void_v<Result>) {
    function(std::get<Index>(held)...);
    return {};
  } else {
    return function(std::get<Index>(held)...);
  }
}

}  // namespace detail

class TAPER_API Library {
 public:
  // Implementations for any dispatch key but those that run on the CPU are left out.
  explicit Library(std::string name_space, std::string_view key = "CPU");

  // Takes a schema, or only a name. Arguments are then named "_0", "_1", ..., as in PyTorch.
  template <class Function>
  Library& def(const std::string& schema, Function function) {
    return add(schema, std::function(std::move(function)));
  }
  Library& def(const std::string& schema);

  template <class Function>
  Library& impl(const std::string& name, Function function) {
    return def(name, std::move(function));
  }
  template <class Function>
  Library& impl(const std::string& name, DeviceType device, Function function) {
    return device == kCPU ? def(name, std::move(function)) : *this;
  }

 private:
  template <class Result, class... Parameters>
  Library& add(const std::string& schema, std::function<Result(Parameters...)> function) {
    return add(
        schema, sizeof...(Parameters), [function = std::move(function)](const IValue* values) {
          return detail::call_unboxed(function, values, std::index_sequence_for<Parameters...>());
        });
  }
  Library& add(const std::string& schema, size_t parameters,
               std::function<IValue(const IValue*)> boxed);

  std::string namespace_;
  bool runs_on_cpu_;
};

// libtorch's older way, whose names have their namespace: `RegisterOperators("mine::scale",
// &scale)`.
class RegisterOperators {
 public:
  RegisterOperators() = default;
  template <class Function>
  RegisterOperators(const std::string& schema, Function function) {
    op(schema, std::move(function));
  }

  template <class Function>
  RegisterOperators& op(const std::string& schema, Function function) {
    Library("").def(schema, std::move(function));
    return *this;
  }
};

}  // namespace taper

#define TAPER_LIBRARY_NAMED(function, name_space, key, library) \
  static void function(::taper::Library&);                      \
  [[maybe_unused]] static const bool function##_ran = [] {      \
    ::taper::Library registrar(#name_space, #key);              \
    function(registrar);                                        \
    return true;                                                \
  }();                                                          \
  static void function(::taper::Library& library) /* NOLINT(bugprone-macro-parentheses) */
#define TAPER_LIBRARY_NUMBERED(number, ...) TAPER_LIBRARY_NAMED(taper_library_##number, __VA_ARGS__)
#define TAPER_LIBRARY_EXPANDED(...) TAPER_LIBRARY_NUMBERED(__VA_ARGS__)
#define TAPER_LIBRARY(name_space, key, library) \
  TAPER_LIBRARY_EXPANDED(__COUNTER__, name_space, key, library)
