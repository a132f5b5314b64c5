#include "ops/expression.h"

#include <algorithm>

#include "core/dispatch.h"
#include "core/tensor_impl.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace taper {

using Source = cpu::Chain::Source;

namespace {

cpu::Run run_of(const TensorImpl& tensor, const std::byte* bytes) {
  if (tensor.geometry.offset != 0) bytes += tensor.geometry.offset * elementSize(tensor.dtype);
  return {const_cast<std::byte*>(bytes), product_of(tensor.geometry.sizes)};
}

void run_on_runs(const cpu::Chain& chain, TensorList inputs, const TensorImpl& output) {
  std::array<cpu::Run, cpu::kShortRunValues> runs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    runs[i] = run_of(inputs[i].impl(), inputs[i].impl().storage->read());
  }
  cpu::run_short(chain, {runs.data(), inputs.size()},
                 run_of(output, output.storage->write(output.route)), output.dtype);
}

// With nobody to hear of them, views would only cost time.
[[gnu::noinline]] void run_without_views(const cpu::Chain& chain, TensorList inputs,
                                         const Tensor& output) {
  const IntArrayRef sizes = output.sizes();
  InlineVector<int64_t, 24> strides;
  strides.reserve(inputs.size() * sizes.size());
  InlineVector<Operand, 6> operands;
  for (const Tensor& input : inputs) {
    operands.push_back(read_operand(input));
    if (input.sizes() == sizes) continue;
    operands.back().sizes = sizes;
    operands.back().strides = {strides.end(), sizes.size()};
    strides.append(broadcast_strides(input, sizes));
  }
  cpu::run_chain(chain, operands, write_operand(output));
}

[[gnu::noinline]] void launch_on_views(cpu::Chain&& chain, std::span<Tensor> inputs,
                                       const Tensor& output) {
  for (Tensor& input : inputs) {
    if (input.sizes() != output.sizes()) input = input.expand(output.sizes());
  }
  launch_in_full(make_primitive(Elementwise{std::move(chain)}), inputs, output);
}

}  // namespace

Value apply(const cpu::ElementKernel& kernel, std::initializer_list<Value> arguments,
            std::array<double, 2> parameters) {
  Expression& expression = *std::ranges::find_if(arguments, &Value::expression)->expression;
  cpu::Chain& chain = expression.chain_;
  const auto source_of = [&](const Value& argument) {
    return argument.expression != nullptr ? argument.source : chain.add_constant(argument.number);
  };
  return {expression, chain.add_step(kernel, arguments, source_of, parameters)};
}

Expression::Expression(ScalarType dtype) : chain_{.compute = compute_type(dtype)} {}

cpu::Chain Expression::chain_for(Value value, Expression::Inputs& used) const {
  cpu::Chain result{.compute = chain_.compute};
  Dims new_places(chain_.steps.size(), -1);
  const auto take = [&](const auto& self, Source source) -> Source {
    if (source.kind == Source::kConstant)
      return result.add_constant(chain_.constants[source.index]);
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

void launch_broadcasting(cpu::Chain&& chain, std::span<Tensor> inputs, const Tensor& output,
                         bool are_runs) {
  if (!reaches_kernel_alone(inputs, output))
    return launch_on_views(std::move(chain), inputs, output);
  const int64_t count = output.numel();
  if (are_runs && count > 0 && cpu::is_short(chain, inputs.size(), count)) {
    return run_on_runs(chain, inputs, output.impl());
  }
  run_without_views(chain, inputs, output);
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
