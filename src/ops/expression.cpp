#include "ops/expression.h"

#include <algorithm>

#include "core/dispatch.h"
#include "core/tensor_impl.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace taper {

using Source = cpu::Chain::Source;

Value apply(const cpu::ElementKernel& kernel, std::initializer_list<Value> arguments,
            std::array<double, 2> parameters) {
  Expression& expression = *std::ranges::find_if(arguments, &Value::expression)->expression;
  cpu::Chain& chain = expression.chain_;
  cpu::Chain::Step& step = chain.steps.emplace_back();
  step.kernel = &kernel;
  step.parameters = parameters;
  Source* source = step.arguments.data();
  for (const Value& argument : arguments) {
    if (argument.expression == nullptr) chain.constants.push_back(argument.number);
    *source++ = argument.expression != nullptr
                    ? argument.source
                    : Source{Source::kConstant, chain.constants.size() - 1};
  }
  return {expression, {Source::kStep, chain.steps.size() - 1}};
}

Expression::Expression(ScalarType dtype) : chain_{.compute = compute_type(dtype)} {}

cpu::Chain Expression::chain_for(Value value, Expression::Inputs& used) const {
  cpu::Chain result{.compute = chain_.compute};
  Dims new_places(chain_.steps.size(), -1);
  const auto take = [&](const auto& self, Source source) -> Source {
    if (source.kind == Source::kConstant) {
      result.constants.push_back(chain_.constants[source.index]);
      return {source.kind, result.constants.size() - 1};
    }
    if (source.kind == Source::kInput) {
      const size_t place = std::ranges::find(used, source.index) - used.begin();
      if (place == used.size()) used.push_back(source.index);
      return {source.kind, place};
    }
    if (new_places[source.index] < 0) {
      cpu::Chain::Step step = chain_.steps[source.index];
      for (size_t i = 0; i < step.kernel->arity; ++i)
        step.arguments[i] = self(self, step.arguments[i]);
      new_places[source.index] = std::ssize(result.steps);
      result.steps.push_back(step);
    }
    return {source.kind, size_t(new_places[source.index])};
  };
  take(take, value.source);
  return result;
}

void launch_broadcasting(cpu::Chain&& chain, std::span<Tensor> inputs, const Tensor& output) {
  const IntArrayRef sizes = output.sizes();
  constexpr size_t kFewInputs = 4;
  if (inputs.size() > kFewInputs || !reaches_kernel_alone(inputs, output)) {
    for (Tensor& input : inputs) {
      if (input.sizes() != sizes) input = input.expand(sizes);
    }
    return launch(Elementwise{std::move(chain)}, inputs, output);
  }
  // With nobody to hear of them, views would only cost time.
  std::array<Dims, kFewInputs> strides;
  InlineVector<Operand, kFewInputs> operands;
  for (size_t i = 0; i < inputs.size(); ++i) {
    operands.push_back(read_operand(inputs[i]));
    if (operands[i].sizes == sizes) continue;
    strides[i] = broadcast_strides(inputs[i], sizes);
    operands[i].sizes = sizes;
    operands[i].strides = strides[i];
  }
  cpu::run_chain(chain, operands, write_operand(output));
}

Tensor evaluate(cpu::Chain chain, std::vector<Tensor> inputs, ScalarType dtype,
                const Tensor& result) {
  Dims sizes = result.defined() ? result.sizes() : inputs[0].sizes();
  for (const Tensor& input : inputs) {
    if (input.sizes() != sizes) sizes = broadcast_sizes(sizes, input.sizes());
  }
  Tensor output = result.defined() ? result
                                   : new_tensor(sizes, result_strides(sizes, inputs),
                                                inputs[0].options().dtype(dtype));
  launch_broadcasting(std::move(chain), inputs, output);
  return output;
}

Tensor detail::evaluate_expression(const Expression& expression, Value value, TensorList inputs,
                                   const Tensor& result) {
  Expression::Inputs used(inputs.size());
  for (size_t i = 0; i < used.size(); ++i) used[i] = i;
  return evaluate(expression.chain_for(value, used), inputs.vec(), inputs[0].scalar_type(), result);
}

}  // namespace taper
