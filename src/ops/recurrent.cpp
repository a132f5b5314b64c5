// Recurrent layers and their cells. A batch of equal lengths runs as a packed sequence does.
#include "taper/ops/recurrent.h"

#include <algorithm>

#include "backends/cpu/recurrence.h"
#include "core/check.h"
#include "core/primitive.h"
#include "ops/row.h"
#include "ops/sequences.h"
#include "taper/autograd.h"
#include "taper/ops/joins.h"

namespace taper {
namespace {

using cpu::Cell;
using Optional = const std::optional<Tensor>&;
using Pair = std::tuple<Tensor, Tensor>;
using Triple = std::tuple<Tensor, Tensor, Tensor>;

// The operands are those of cpu::RecurrenceCall, in its order. There is a trace only in training.
struct Recurrence {
  static constexpr PrimitiveTraits kTraits{.name = "recurrence"};
  enum Input : uint8_t { kInputGates, kWeight, kBias, kProjection, kHidden, kMemory };
  Cell cell;
  bool reverse;
  std::vector<int64_t> batch_sizes;

  size_t trace_place() const { return cell == Cell::kLstm ? 3 : 2; }

  void run(Operands inputs, Operands outputs) const {
    cpu::recur({cell, reverse, batch_sizes, inputs[0], inputs[1], inputs[2], inputs[3], inputs[4],
                inputs[5], outputs[0], outputs[1], cell == Cell::kLstm ? outputs[2] : Operand{},
                outputs.size() > trace_place() ? outputs.back() : Operand{}});
  }

  static double flops(Operands inputs, Operands /*outputs*/) {
    return 2 * double(inputs[0].numel()) * double(inputs[1].size(1));
  }

  Kept kept(Places /*wanted*/) const { return {Places::from(0), {trace_place()}}; }
  void derive(Backward& pass) const;
  void derive_unrolled(Backward& pass) const;
};

// The operands are those of cpu::RecurrenceGradients, in its order.
struct RecurrenceGradients {
  static constexpr PrimitiveTraits kTraits{.name = "recurrence gradients", .updates_outputs = true};
  Recurrence forward;

  void run(Operands inputs, Operands outputs) const {
    cpu::recur_backward({forward.cell, forward.reverse, forward.batch_sizes, inputs[0], inputs[1],
                         inputs[2], outputs[0], outputs[1], outputs[2], outputs[3]});
  }
};

// The hidden state, and then an LSTM's memory.
using State = std::vector<Tensor>;

// One direction of one layer. The last three may be undefined.
struct Layer {
  Cell cell;
  Tensor input_weight;
  Tensor weight;
  Tensor input_bias;
  Tensor bias;
  Tensor projection;

  void check(const Tensor& input, int64_t batch, const State& state) const {
    TAPER_CHECK(input.is_floating_point() && input.dim() == 2,
                "expected rows of floating-point features, got ", input);
    const auto expect = [&](const Tensor& tensor, const char* name, IntArrayRef sizes) {
      TAPER_CHECK(tensor.sizes() == sizes && tensor.dtype() == input.dtype(), "expected ", name,
                  " of ", input.dtype(), " ", sizes, ", got ", tensor);
    };
    const int64_t units = weight.size(0) / gate_count(cell);
    const int64_t gates = units * gate_count(cell);
    const int64_t width = projection.defined() ? projection.size(0) : units;
    expect(weight, "a hidden weight", {gates, width});
    expect(input_weight, "an input weight", {gates, input.size(1)});
    if (input_bias.defined()) expect(input_bias, "an input bias", gates);
    if (bias.defined()) expect(bias, "a hidden bias", gates);
    if (projection.defined()) expect(projection, "a projection", {width, units});
    expect(state[0], "a hidden state", {batch, width});
    if (cell == Cell::kLstm) expect(state[1], "a cell state", {batch, units});
  }

  State step(const Tensor& input_gates, const State& state) const {
    const Tensor hidden_gates = linear(state[0], weight, bias);
    const auto gate = [&](const Tensor& gates, int64_t index) {
      const int64_t units = weight.size(0) / gate_count(cell);
      return gates.narrow(1, index * units, units);
    };
    const auto sum = [&](int64_t index) {
      return gate(input_gates, index) + gate(hidden_gates, index);
    };
    if (cell == Cell::kTanh) return {sum(0).tanh()};
    if (cell == Cell::kRelu) return {sum(0).relu()};
    if (cell == Cell::kGru) {
      const Tensor candidate =
          (gate(input_gates, 2) + gate(hidden_gates, 2) * sum(0).sigmoid()).tanh();
      return {(state[0] - candidate) * sum(1).sigmoid() + candidate};
    }
    const Tensor memory = sum(1).sigmoid() * state[1] + sum(0).sigmoid() * sum(2).tanh();
    const Tensor hidden = sum(3).sigmoid() * memory.tanh();
    return {projection.defined() ? linear(hidden, projection) : hidden, memory};
  }

  // The same as the primitive in plain ops, for what the kernel does not take.
  Tensor unroll(const Recurrence& recurrence, const Tensor& input_gates, State& state) const {
    std::vector<Tensor> steps = input_gates.split_with_sizes(recurrence.batch_sizes);
    for (size_t i = 0; i < steps.size(); ++i) {
      Tensor& rows = steps[recurrence.reverse ? steps.size() - 1 - i : i];
      const int64_t batch = rows.size(0);
      State active = state;
      for (Tensor& part : active) part = part.narrow(0, 0, batch);
      active = step(rows, active);
      rows = active[0];
      for (size_t part = 0; part < state.size(); ++part) {
        const Tensor waiting = state[part].slice(0, batch);
        state[part] = waiting.size(0) == 0 ? active[part] : cat({active[part], waiting});
      }
    }
    return cat(steps);
  }

  // Gives the output, and leaves the last state in `state`.
  Tensor run(const Recurrence& recurrence, const Tensor& input, State& state) const {
    check(input, recurrence.batch_sizes[0], state);
    const Tensor input_gates = linear(input, input_weight, input_bias);
    const bool trains =
        Tracker::of({input_gates, weight, bias, projection, state[0], state.back()}) != nullptr;
    // One step would not repay packing the weight, which a plan does only once for plain ops.
    if (input.dtype() != kFloat || recurrence.batch_sizes.size() == 1 || input_gates.numel() == 0 ||
        weight.numel() == 0 || (trains && (projection.defined() || !input.is_cpu()))) {
      return unroll(recurrence, input_gates, state);
    }
    std::vector<Tensor> results{input.new_empty({input.size(0), weight.size(1)})};
    for (const Tensor& part : state) results.push_back(part.new_empty(part.sizes()));
    if (trains)
      results.push_back(input.new_empty({input.size(0), trace_count(cell) * weight.size(1)}));
    launch(recurrence,
           {input_gates, weight, bias, projection, state[0],
            cell == Cell::kLstm ? state[1] : Tensor()},
           results);
    std::copy_n(results.begin() + 1, state.size(), state.begin());
    return results[0];
  }
};

void Recurrence::derive(Backward& pass) const {
  if (GradMode::is_enabled()) return derive_unrolled(pass);
  const Tensor weight = pass.input(kWeight);
  const Tensor trace = pass.output(trace_place());
  const auto of_state = [&](size_t output) {
    return pass.gradient_or_zeros(output).clone(MemoryFormat::Contiguous);
  };
  const Tensor hidden = of_state(1);
  const Tensor memory = cell == Cell::kLstm ? of_state(2) : Tensor();
  const Tensor input_gates = trace.new_empty({trace.size(0), weight.size(0)});
  const Tensor hidden_gates = cell == Cell::kGru ? empty_like(input_gates) : input_gates;
  launch(RecurrenceGradients{*this}, {weight, trace, pass.gradient_or_zeros(0).contiguous()},
         {hidden, memory, input_gates, hidden_gates});
  pass.give_if_wanted(kWeight,
                      [&] { return hidden_gates.t().mm(trace.narrow(1, 0, weight.size(1))); });
  if (pass.wants(kBias)) pass.give(kBias, hidden_gates);
  if (pass.wants(kInputGates)) pass.give(kInputGates, input_gates);
  if (pass.wants(kHidden)) pass.give(kHidden, hidden);
  if (pass.wants(kMemory)) pass.give(kMemory, memory);
}

// The kernel's gradients have no derivative, and those of the plain ops do.
void Recurrence::derive_unrolled(Backward& pass) const {
  std::vector<Tensor> inputs;
  std::vector<Tensor> wanted;
  for (size_t i = 0; i < pass.input_count(); ++i) {
    const Tensor input = pass.input(i);
    // One input may depend on another, so each gets a step of its own for the inner pass to end at.
    inputs.push_back(pass.wants(i) ? wanted.emplace_back(input.alias()) : input);
  }
  State state{inputs[kHidden]};
  if (cell == Cell::kLstm) state.push_back(inputs[kMemory]);
  const Layer layer{.cell = cell, .weight = inputs[kWeight], .bias = inputs[kBias]};
  std::vector<Tensor> outputs{layer.unroll(*this, inputs[kInputGates], state)};
  outputs.insert(outputs.end(), state.begin(), state.end());
  std::vector<Tensor> gradients(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) gradients[i] = pass.gradient_or_zeros(i);
  gradients = autograd::grad(outputs, wanted, gradients, true, /*create_graph=*/true);
  for (size_t i = 0, next = 0; i < inputs.size(); ++i) {
    if (pass.wants(i)) pass.give(i, gradients[next++]);
  }
}

void check_state_count(Cell cell, TensorList hx) {
  TAPER_CHECK(cell != Cell::kLstm || hx.size() == 2,
              "expected a hidden state and a cell state, got ", hx.size(), " tensors");
}

// Layers on top of each other.
struct Stack {
  Cell cell;
  TensorList hx;
  TensorList params;
  bool has_biases;
  int64_t num_layers;
  double dropout_p;
  bool train;
  bool bidirectional;

  int64_t directions() const { return bidirectional ? 2 : 1; }
  int64_t params_each() const { return std::ssize(params) / directions() / num_layers; }

  void check() const {
    check_state_count(cell, hx);
    TAPER_CHECK(num_layers > 0, "expected at least one layer, got ", num_layers);
    const int64_t usual = has_biases ? 4 : 2;
    TAPER_CHECK((params_each() == usual || (cell == Cell::kLstm && params_each() == usual + 1)) &&
                    params_each() * num_layers * directions() == std::ssize(params),
                "expected ", usual, " parameters for each direction of ", num_layers,
                " layers, got ", params.size(), " in all");
    for (const Tensor& state : hx) {
      TAPER_CHECK(state.dim() == 3 && state.size(0) == num_layers * directions(),
                  "expected a state [", num_layers * directions(), ", batch, features], got ",
                  state);
    }
  }

  Layer layer(int64_t index) const {
    const TensorList own = params.slice(index * params_each(), params_each());
    return {cell,
            own[0],
            own[1],
            has_biases ? own[2] : Tensor(),
            has_biases ? own[3] : Tensor(),
            own.size() % 2 == 1 ? own.back() : Tensor()};
  }

  // The output, the last hidden states, and those of an LSTM's memory.
  Triple run(Tensor rows, const std::vector<int64_t>& batch_sizes) const {
    check();
    std::array<std::vector<Tensor>, 2> last;
    std::vector<Tensor> outputs(directions());
    for (int64_t index = 0; index < num_layers * directions(); ++index) {
      const int64_t direction = index % directions();
      State state = hx.vec();
      for (Tensor& part : state) part = part[index];
      outputs[direction] = layer(index).run({cell, direction == 1, batch_sizes}, rows, state);
      for (size_t part = 0; part < state.size(); ++part) last[part].push_back(state[part]);
      if (direction + 1 < directions()) continue;
      rows = bidirectional ? cat(outputs, 1) : outputs[0];
      if (index + 1 < num_layers * directions()) rows = dropout(rows, dropout_p, train);
    }
    return {rows, stack(last[0]), cell == Cell::kLstm ? stack(last[1]) : Tensor()};
  }

  Triple run_packed(const Tensor& data, const Tensor& batch_sizes) const {
    return run(data, read_batch_sizes(data, batch_sizes));
  }

  Triple run_padded(const Tensor& input, bool batch_first) const {
    TAPER_CHECK(input.dim() == 3 && input.size(batch_first ? 1 : 0) > 0,
                "expected an input with 3 dimensions and at least one step, got ", input);
    const Tensor steps = batch_first ? input.transpose(0, 1) : input;
    auto [output, hidden, memory] =
        run(steps.flatten(0, 1), std::vector(steps.size(0), steps.size(1)));
    output = output.unflatten(0, steps.sizes().slice(0, 2));
    return {batch_first ? output.transpose(0, 1) : output, hidden, memory};
  }
};

State run_cell(const Layer& layer, const Tensor& input, TensorList hx) {
  check_state_count(layer.cell, hx);
  layer.check(input, input.size(0), hx.vec());
  return layer.step(linear(input, layer.input_weight, layer.input_bias), hx.vec());
}

// These fit the results to each op's signature.
Triple with_memory(Triple results) { return results; }
Pair with_memory(const State& state) { return {state[0], state[1]}; }
Pair without_memory(const Triple& results) { return {std::get<0>(results), std::get<1>(results)}; }
Tensor without_memory(const State& state) { return state[0]; }

}  // namespace

#define DEFINE_RECURRENT(name, cell, Hidden, Results, CellResults, fit)                           \
  Results name(const Tensor& input, Hidden hx, TensorList params, bool has_biases,                \
               int64_t num_layers, double dropout, bool train, bool bidirectional,                \
               bool batch_first) {                                                                \
    const Stack layers{cell, hx, params, has_biases, num_layers, dropout, train, bidirectional};  \
    return fit(layers.run_padded(input, batch_first));                                            \
  }                                                                                               \
  Results name(const Tensor& data, const Tensor& batch_sizes, Hidden hx, TensorList params,       \
               bool has_biases, int64_t num_layers, double dropout, bool train,                   \
               bool bidirectional) {                                                              \
    const Stack layers{cell, hx, params, has_biases, num_layers, dropout, train, bidirectional};  \
    return fit(layers.run_packed(data, batch_sizes));                                             \
  }                                                                                               \
  CellResults name##_cell(const Tensor& input, Hidden hx, const Tensor& w_ih, const Tensor& w_hh, \
                          Optional b_ih, Optional b_hh) {                                         \
    const Layer layer{cell, w_ih, w_hh, b_ih.value_or(Tensor()), b_hh.value_or(Tensor())};        \
    return fit(run_cell(layer, input, hx));                                                       \
  }
DEFINE_RECURRENT(lstm, Cell::kLstm, TensorList, Triple, Pair, with_memory)
DEFINE_RECURRENT(gru, Cell::kGru, const Tensor&, Pair, Tensor, without_memory)
DEFINE_RECURRENT(rnn_tanh, Cell::kTanh, const Tensor&, Pair, Tensor, without_memory)
DEFINE_RECURRENT(rnn_relu, Cell::kRelu, const Tensor&, Pair, Tensor, without_memory)

namespace {

#define LAYER_NAMES "hx, params, has_biases, num_layers, dropout, train, bidirectional"
#define RECURRENT_ROWS(name, Hidden, Results)                                                    \
  op<Results(const Tensor&, Hidden, TensorList, bool, int64_t, double, bool, bool, bool), name>( \
      "aten::" #name ".input", "input, " LAYER_NAMES ", batch_first"),                           \
      op<Results(const Tensor&, const Tensor&, Hidden, TensorList, bool, int64_t, double, bool,  \
                 bool),                                                                          \
         name>("aten::" #name ".data", "data, batch_sizes, " LAYER_NAMES),                       \
      op<name##_cell>("aten::" #name "_cell", "input, hx, w_ih, w_hh, b_ih=None, b_hh=None")

constexpr std::array kRows{
    RECURRENT_ROWS(lstm, TensorList, Triple),
    RECURRENT_ROWS(gru, const Tensor&, Pair),
    RECURRENT_ROWS(rnn_tanh, const Tensor&, Pair),
    RECURRENT_ROWS(rnn_relu, const Tensor&, Pair),
};

}  // namespace

OpList recurrent_ops() { return selected<kRows>(); }

}  // namespace taper
