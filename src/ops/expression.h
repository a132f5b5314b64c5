// Arithmetic on floating-point tensors that runs as one pass over memory:
//
//   fused([](Value g, Value y) { return g * (1 - y * y); }, gradient, output)
//
// The tensors broadcast, and the result has the first one's dtype.
#pragma once

#include <array>
#include <span>
#include <utility>

#include "backends/cpu/element_kernels.h"
#include "taper/tensor.h"

namespace taper {

class Expression;

// A number, an input, or the result of a step.
struct Value {
  Value(double its_number = 0) : number(its_number) {}
  Value(Expression& its_expression, cpu::Chain::Source its_source)
      : expression(&its_expression), source(its_source) {}

  Expression* expression = nullptr;  // null for a number
  cpu::Chain::Source source;
  double number = 0;
};

// At least one argument is no number.
Value apply(const cpu::ElementKernel& kernel, std::initializer_list<Value> arguments,
            std::array<double, 2> parameters = {});

// A comparison gives 1 or 0.
#define TAPER_VALUE_OPERATOR(symbol, kernel, ...)      \
  inline Value operator symbol(Value a, Value b) {     \
    return apply(cpu::kernels::kernel, {__VA_ARGS__}); \
  }
TAPER_VALUE_OPERATOR(+, kAdd, a, b)
TAPER_VALUE_OPERATOR(-, kSubtract, a, b)
TAPER_VALUE_OPERATOR(*, kMultiply, a, b)
TAPER_VALUE_OPERATOR(/, kDivide, a, b)
TAPER_VALUE_OPERATOR(<, kLess, a, b)
TAPER_VALUE_OPERATOR(>, kLess, b, a)
TAPER_VALUE_OPERATOR(<=, kLessEqual, a, b)
TAPER_VALUE_OPERATOR(>=, kLessEqual, b, a)
TAPER_VALUE_OPERATOR(==, kEqual, a, b)
TAPER_VALUE_OPERATOR(!=, kNotEqual, a, b)
TAPER_VALUE_OPERATOR(&, kLogicalAnd, a, b)
TAPER_VALUE_OPERATOR(|, kLogicalOr, a, b)
#undef TAPER_VALUE_OPERATOR

inline Value operator-(Value x) { return apply(cpu::kernels::kNegate, {x}); }
inline Value choose(Value condition, Value if_true, Value if_false) {
  return apply(cpu::kernels::kWhere, {condition, if_true, if_false});
}

// Collects steps, of which a result runs only those that it depends on.
class Expression {
 public:
  using Inputs = InlineVector<size_t, 6>;

  // Its steps are the first ones.
  explicit Expression(cpu::Chain start) : chain_(std::move(start)) {}
  explicit Expression(ScalarType dtype);

  Value input(size_t index) { return {*this, {cpu::Chain::Source::kInput, index}}; }

  // The steps and constants that lead to the value, which is no number. Input i of that chain is
  // input `used[i]` of this one.
  cpu::Chain chain_for(Value value, Inputs& used) const;

 private:
  friend Value apply(const cpu::ElementKernel& kernel, std::initializer_list<Value> arguments,
                     std::array<double, 2> parameters);

  cpu::Chain chain_;
};

// The inputs broadcast to the output, and may be replaced by views of its sizes. If `are_runs`, all
// are contiguous, and each input has the compute type and the last of the output's sizes.
void launch_broadcasting(cpu::Chain&& chain, std::span<Tensor> inputs, const Tensor& output,
                         bool are_runs = false);

// Runs a chain on tensors that broadcast, into `result` if that is defined.
Tensor evaluate(cpu::Chain chain, std::vector<Tensor> inputs, ScalarType dtype,
                const Tensor& result = {});

namespace detail {
Tensor evaluate_expression(const Expression& expression, Value value, TensorList inputs,
                           const Tensor& result);
}

// `result` may be undefined, or one of the tensors; otherwise it overlaps none.
template <class Function, class... Tensors>
Tensor fused_into(const Tensor& result, const Function& function, const Tensor& first,
                  const Tensors&... rest) {
  Expression expression(first.scalar_type());
  const Value value = [&]<size_t... Index>(std::index_sequence<Index...>) {
    return function(expression.input(Index)...);
  }(std::make_index_sequence<1 + sizeof...(rest)>());
  return detail::evaluate_expression(expression, value, {first, rest...}, result);
}

template <class Function, class... Tensors>
Tensor fused(const Function& function, const Tensors&... tensors) {
  return fused_into({}, function, tensors...);
}

}  // namespace taper
