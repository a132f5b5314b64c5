// Taking gradients, and functions with derivatives of their own.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <unordered_map>
#include <utility>
#include <vector>

#include "taper/ivalue.h"
#include "taper/tensor.h"

namespace taper::autograd {

using Variable = Tensor;
using variable_list = std::vector<Tensor>;
using tensor_list = std::vector<Tensor>;

// One step of the graph that backward walks.
class TAPER_API Node {
 public:
  virtual ~Node() = default;
  virtual std::string name() const = 0;
};

// Adds to `grad()` of every leaf that the tensors depend on, or only to that of `inputs`. The
// gradient of a tensor with one element may be left out.
TAPER_API void backward(const variable_list& tensors, const variable_list& grad_tensors = {},
                        std::optional<bool> retain_graph = std::nullopt, bool create_graph = false,
                        const variable_list& inputs = {});

// Returns the gradients, and changes no `grad()`.
TAPER_API variable_list grad(const variable_list& outputs, const variable_list& inputs,
                             const variable_list& grad_outputs = {},
                             std::optional<bool> retain_graph = std::nullopt,
                             bool create_graph = false, bool allow_unused = false);

inline Tensor make_variable(const Tensor& data, bool requires_grad = false) {
  return data.detach().set_requires_grad(requires_grad);
}

// While it is on, backward names the first step that gives a NaN.
struct TAPER_API AnomalyMode {
  static bool is_enabled();
  static void set_enabled(bool on, bool check_nan = true);
};

class DetectAnomalyGuard {
 public:
  explicit DetectAnomalyGuard(bool check_nan = true) { AnomalyMode::set_enabled(true, check_nan); }
  ~DetectAnomalyGuard() { AnomalyMode::set_enabled(was_on_); }
  DetectAnomalyGuard(const DetectAnomalyGuard&) = delete;
  DetectAnomalyGuard& operator=(const DetectAnomalyGuard&) = delete;

 private:
  bool was_on_ = AnomalyMode::is_enabled();
};

class CustomStep;

// What a Function's forward leaves for its backward.
class TAPER_API AutogradContext {
 public:
  std::unordered_map<std::string, IValue> saved_data;

  void save_for_backward(variable_list tensors);
  variable_list get_saved_variables() const;
  // Names the inputs that forward changed in place. It must return them too.
  void mark_dirty(const variable_list& inputs);
  void mark_non_differentiable(const variable_list& outputs);
  // If false, an output that got no gradient gives backward an undefined one, and not zeros.
  void set_materialize_grads(bool on);
  // The index counts only the arguments that are tensors.
  bool needs_input_grad(size_t index) const;

 private:
  friend CustomStep;
  explicit AutogradContext(CustomStep& step) : step_(step) {}

  CustomStep& step_;
};

namespace detail {

// One call of a Function.
class TAPER_API CustomCall {
 public:
  using Backward = variable_list (*)(AutogradContext*, variable_list&);

  template <class T>
  void add_argument(const T& argument) {
    if constexpr (std::is_same_v<T, Tensor>) {
      arguments_.push_back(argument);
    } else if constexpr (std::is_same_v<T, std::optional<Tensor>>) {
      arguments_.push_back(argument.value_or(Tensor()));
    } else if constexpr (std::is_same_v<T, TensorList>) {
      arguments_.insert(arguments_.end(), argument.begin(), argument.end());
    } else {
      arguments_.emplace_back();
    }
  }

  // Comes after the arguments, and before forward.
  AutogradContext* start(const std::type_info& function, Backward backward);
  variable_list finish(variable_list outputs);

 private:
  std::shared_ptr<CustomStep> step_;
  variable_list arguments_;
};

}  // namespace detail

#if defined(__cpp_rtti)
// `T` has a static `forward(AutogradContext*, ...)`, and a static `backward(AutogradContext*,
// variable_list)` that gives a gradient for each argument of forward.
template <class T>
struct Function {
  template <class... Arguments>
  static auto apply(Arguments&&... arguments) {
    detail::CustomCall call;
    (call.add_argument(arguments), ...);
    AutogradContext* const context =
        call.start(typeid(T), [](AutogradContext* saved, variable_list& gradients) {
          return variable_list(T::backward(saved, gradients));
        });
    auto outputs = [&] {
      const NoGradGuard no_grad;
      return T::forward(context, std::forward<Arguments>(arguments)...);
    }();
    if constexpr (std::is_same_v<decltype(outputs), Tensor>) {
      return std::move(call.finish({outputs}).front());
    } else {
      return call.finish(std::move(outputs));
    }
  }
};
#endif

}  // namespace taper::autograd
