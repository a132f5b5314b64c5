// What the built-in modules are defined with.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <ostream>
#include <vector>

#include "core/check.h"
#include "taper/nn/layer.h"

namespace taper::nn {

// libtorch leaves this flag set too, which shows in what a program prints next.
inline void print_value(std::ostream& out, bool value) { out << std::boolalpha << value; }

template <class T>
void print_value(std::ostream& out, const T& value) {
  out << value;
}

template <class... Constants>
void print_value(std::ostream& out, const std::variant<Constants...>& choice) {
  out << enumtype::get_enum_name(choice);
}

template <class T>
void print_value(std::ostream& out, const std::vector<T>& values) {
  out << '[';
  for (const T& value : values) out << (&value == values.data() ? "" : ", ") << value;
  out << ']';
}

template <class T>
void print_value(std::ostream& out, const std::optional<T>& value) {
  value ? print_value(out, *value) : print_value(out, "None");
}

// One option in a module's printed form. It borrows its value, and its name may be null.
struct Field {
  template <class T>
  Field(const char* name, const T& value, bool is_shown = true)
      : name(name),
        value(is_shown ? &value : nullptr),
        print([](std::ostream& out, const void* erased) {
          print_value(out, *static_cast<const T*>(erased));
        }) {}

  const char* name;
  const void* value;
  void (*print)(std::ostream&, const void*);
};

// Prints such as "torch::nn::MaxPool2d(kernel_size=[2, 2])".
void describe(std::ostream& out, const char* family, size_t rank,
              std::initializer_list<Field> fields);
void describe(std::ostream& out, const char* name, std::initializer_list<Field> fields = {});

// For a `forward` whose `count` parameters from `first` on default to an undefined tensor.
std::vector<std::pair<unsigned, AnyValue>> optional_tensors(unsigned first, unsigned count);

// A new parameter with no values yet. One that is not wanted is undefined.
Tensor add_parameter(Module& owner, const std::string& name, IntArrayRef sizes,
                     bool is_wanted = true);

// Uniform within 1 / sqrt(fan) of zero. Undefined tensors are skipped.
void fill_uniform(TensorList tensors, int64_t fan);

// The last `axes` of an output size, which may also name the batch and the channels.
IntArrayRef trailing_axes(IntArrayRef output_size, size_t axes);

template <size_t D, class One, class Two, class Three>
constexpr auto by_rank(One one, Two two, Three three) {
  if constexpr (D == 1) {
    return one;
  } else if constexpr (D == 2) {
    return two;
  } else {
    return three;
  }
}

// The modes of the op `pad`, in the order in which options list them.
inline constexpr std::array kPadModes{"constant", "reflect", "replicate", "circular"};

// The position of a variant's constant, for the ops that number their modes in the same order.
template <class Variant>
int64_t number_of(const Variant& choice) {
  return static_cast<int64_t>(choice.index());
}

}  // namespace taper::nn

// The Field for one of `options`. The second shows only if the option is true, or has a value.
#define OPTION(name) Field(#name, options.name())
#define OPTION_IF_SET(name) Field(#name, options.name(), bool(options.name()))

// Defines the printed form of a module from its fields.
#define DEFINE_PRINT(Name, ...)                               \
  void Name##Impl::pretty_print(std::ostream& stream) const { \
    describe(stream, #Name, {__VA_ARGS__});                   \
  }

// Also defines its `forward`, which takes `input`.
#define DEFINE_LAYER(Name, result, ...)                              \
  Tensor Name##Impl::forward(const Tensor& input) { return result; } \
  DEFINE_PRINT(Name, __VA_ARGS__)

// Starts the definition of a member of a family.
#define FOR_ANY_RANK template <size_t D, class Derived>

// The same as DEFINE_LAYER, for a family.
#define DEFINE_FAMILY(Family, result, ...)                                               \
  FOR_ANY_RANK Tensor Family##Impl<D, Derived>::forward(const Tensor& input) {           \
    const auto& options = this->options;                                                 \
    return result;                                                                       \
  }                                                                                      \
  FOR_ANY_RANK void Family##Impl<D, Derived>::pretty_print(std::ostream& stream) const { \
    const auto& options = this->options;                                                 \
    describe(stream, #Family, D, {__VA_ARGS__});                                         \
  }

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses.
#define INSTANTIATE_RANKS(Template, Family)   \
  template class Template<1, Family##1dImpl>; \
  template class Template<2, Family##2dImpl>; \
  template class Template<3, Family##3dImpl>
// NOLINTEND(bugprone-macro-parentheses)

// The function of rank D among such as avg_pool1d and avg_pool2d, with an optional suffix.
#define OF_RANK(name, ...) \
  by_rank<D>(name##1d##__VA_ARGS__, name##2d##__VA_ARGS__, name##3d##__VA_ARGS__)
