// Recurrent layers and their cells.
#include "taper/nn/recurrent.h"

#include "frontend/nn/layers.h"
#include "taper/ops/recurrent.h"

namespace taper::nn {
namespace {

using detail::LSTMState;
using detail::RNNCellOptionsBase;
using detail::RNNOptionsBase;
using utils::rnn::PackedSequence;

constexpr int64_t kGatesOfLSTM = 4;
constexpr int64_t kGatesOfGRU = 3;

template <class Mode>
bool has_mode(const RNNOptionsBase& options) {
  return std::holds_alternative<Mode>(options.mode());
}

template <class Options>
bool uses_tanh(const Options& options) {
  return std::holds_alternative<enumtype::kTanh>(options.nonlinearity());
}

int64_t directions_of(const RNNOptionsBase& options) { return options.bidirectional() ? 2 : 1; }

int64_t output_size_of(const RNNOptionsBase& options) {
  return options.proj_size() > 0 ? options.proj_size() : options.hidden_size();
}

template <class Options>
RNNOptionsBase common_options(const Options& options) {
  return RNNOptionsBase(options.input_size(), options.hidden_size())
      .bias(options.bias())
      .num_layers(options.num_layers())
      .batch_first(options.batch_first())
      .dropout(options.dropout())
      .bidirectional(options.bidirectional());
}

RNNOptionsBase base_of(const RNNOptions& options) {
  RNNOptionsBase base = common_options(options);
  return uses_tanh(options) ? base.mode(kRNN_TANH) : base.mode(kRNN_RELU);
}

RNNOptionsBase base_of(const GRUOptions& options) { return common_options(options).mode(kGRU); }

RNNOptionsBase base_of(const LSTMOptions& options) {
  return common_options(options).mode(kLSTM).proj_size(options.proj_size());
}

template <class Options>
RNNCellOptionsBase base_of(const Options& options, int64_t gates) {
  return RNNCellOptionsBase(options.input_size(), options.hidden_size())
      .bias(options.bias())
      .num_chunks(gates);
}

void check_stack(const RNNOptionsBase& options) {
  TAPER_CHECK(options.hidden_size() > 0 && options.num_layers() > 0,
              "expected a positive hidden_size and num_layers, got ", options.hidden_size(),
              " and ", options.num_layers());
  TAPER_CHECK(options.dropout() >= 0 && options.dropout() <= 1,
              "expected a dropout from 0 to 1, got ", options.dropout());
  TAPER_CHECK(options.proj_size() >= 0 && options.proj_size() < options.hidden_size(),
              "expected a proj_size from 0 to ", options.hidden_size() - 1, ", got ",
              options.proj_size());
}

void check_input(const Tensor& input, int64_t rank, const RNNOptionsBase& options) {
  TAPER_CHECK(input.dim() == rank && input.size(-1) == options.input_size(),
              "expected an input of ", rank, " dimensions with ", options.input_size(),
              " features, got ", input);
}

Tensor state_or_zeros(const Tensor& state, const Tensor& input, IntArrayRef sizes) {
  if (!state.defined()) return input.new_zeros(sizes);
  TAPER_CHECK(state.sizes() == sizes, "expected a state of the shape ", sizes, ", got ", state);
  return state;
}

LSTMState first_state(const RNNOptionsBase& options, const Tensor& input, int64_t batch,
                      const Tensor& hidden, const Tensor& cell) {
  const int64_t count = options.num_layers() * directions_of(options);
  return {state_or_zeros(hidden, input, {count, batch, output_size_of(options)}),
          has_mode<enumtype::kLSTM>(options)
              ? state_or_zeros(cell, input, {count, batch, options.hidden_size()})
              : Tensor()};
}

// `call` gets the op of the mode, and the state in the form that the op takes.
template <class Call>
std::tuple<Tensor, Tensor, Tensor> call_op(const RNNOptionsBase& options, const LSTMState& state,
                                           const Call& call) {
#define OVERLOADS_OF(op) [](const auto&... arguments) { return op(arguments...); }
  const auto& [hidden, cell] = state;
  if (has_mode<enumtype::kLSTM>(options))
    return call(OVERLOADS_OF(lstm), TensorList({hidden, cell}));
  const auto [output, last] = has_mode<enumtype::kGRU>(options) ? call(OVERLOADS_OF(gru), hidden)
                              : has_mode<enumtype::kRNN_TANH>(options)
                                  ? call(OVERLOADS_OF(rnn_tanh), hidden)
                                  : call(OVERLOADS_OF(rnn_relu), hidden);
  return {output, last, Tensor()};
}

Tensor reorder_batch(const Tensor& state, const Tensor& order) {
  return state.defined() && order.defined() ? state.index_select(1, order) : state;
}

PackedSequence packed_like(const PackedSequence& input, const Tensor& data) {
  return PackedSequence(data, input.batch_sizes(), input.sorted_indices(),
                        input.unsorted_indices());
}

// The ops of cells take only batches.
Tensor as_batch(const Tensor& tensor) { return tensor.dim() == 1 ? tensor.unsqueeze(0) : tensor; }

Tensor batched_like(const Tensor& input, const Tensor& state) {
  return input.dim() == 1 ? state.squeeze(0) : state;
}

Tensor cell_state(const RNNCellOptionsBase& options, const Tensor& input, const Tensor& state) {
  TAPER_CHECK(input.dim() == 1 || input.dim() == 2, "expected an input of 1 or 2 dimensions, got ",
              input);
  return state_or_zeros(state.defined() ? as_batch(state) : state, input,
                        {input.dim() == 1 ? 1 : input.size(0), options.hidden_size()});
}

template <class Op>
Tensor step(Op op, const detail::RecurrentCell& cell, const Tensor& input, const Tensor& hidden) {
  return batched_like(input, op(as_batch(input), cell_state(cell.options_base, input, hidden),
                                cell.weight_ih, cell.weight_hh, cell.bias_ih, cell.bias_hh));
}

}  // namespace

namespace detail {

void RecurrentStack::register_weights(Module& owner) {
  const RNNOptionsBase& options = options_base;
  check_stack(options);
  const int64_t gates = has_mode<enumtype::kLSTM>(options)  ? kGatesOfLSTM
                        : has_mode<enumtype::kGRU>(options) ? kGatesOfGRU
                                                            : 1;
  const int64_t rows = gates * options.hidden_size();
  const int64_t directions = directions_of(options);
  const int64_t outputs = output_size_of(options);
  flat_weights_.clear();
  for (int64_t index = 0; index < options.num_layers() * directions; ++index) {
    const int64_t layer = index / directions;
    const auto add = [&](const char* kind, IntArrayRef sizes) {
      const std::string name = str(kind, "_l", layer, index % directions == 1 ? "_reverse" : "");
      flat_weights_.push_back(add_parameter(owner, name, sizes));
    };
    add("weight_ih", {rows, layer == 0 ? options.input_size() : outputs * directions});
    add("weight_hh", {rows, outputs});
    if (options.bias()) {
      add("bias_ih", rows);
      add("bias_hh", rows);
    }
    if (options.proj_size() > 0) add("weight_hr", {outputs, options.hidden_size()});
  }
  reset_parameters();
}

void RecurrentStack::reset_parameters() { fill_uniform(flat_weights_, options_base.hidden_size()); }

void RecurrentStack::print(std::ostream& stream, const char* name) const {
  const RNNOptionsBase& options = options_base;
  describe(stream, name,
           {OPTION(input_size), OPTION(hidden_size), OPTION(num_layers), OPTION(bias),
            OPTION(batch_first), OPTION(dropout), OPTION(bidirectional), OPTION_IF_SET(proj_size)});
}

RecurrentStack::Result RecurrentStack::run(const Tensor& input, const Tensor& hidden,
                                           const Tensor& cell, bool train) const {
  const RNNOptionsBase& options = options_base;
  check_input(input, 3, options);
  const int64_t batch = input.size(options.batch_first() ? 0 : 1);
  const auto [output, last_hidden, last_cell] = call_op(
      options, first_state(options, input, batch, hidden, cell), [&](auto op, const auto& state) {
        return op(input, state, TensorList(flat_weights_), options.bias(), options.num_layers(),
                  options.dropout(), train, options.bidirectional(), options.batch_first());
      });
  return {output, last_hidden, last_cell};
}

// The op sees the sequences from longest to shortest, and the caller's states are in its own order.
RecurrentStack::Result RecurrentStack::run(const PackedSequence& input, const Tensor& hidden,
                                           const Tensor& cell, bool train) const {
  const RNNOptionsBase& options = options_base;
  check_input(input.data(), 2, options);
  auto first =
      first_state(options, input.data(), input.batch_sizes()[0].item<int64_t>(), hidden, cell);
  first = {reorder_batch(std::get<0>(first), input.sorted_indices()),
           reorder_batch(std::get<1>(first), input.sorted_indices())};
  const auto [output, last_hidden,
              last_cell] = call_op(options, first, [&](auto op, const auto& state) {
    return op(input.data(), input.batch_sizes(), state, TensorList(flat_weights_), options.bias(),
              options.num_layers(), options.dropout(), train, options.bidirectional());
  });
  return {output, reorder_batch(last_hidden, input.unsorted_indices()),
          reorder_batch(last_cell, input.unsorted_indices())};
}

void RecurrentCell::register_weights(Module& owner) {
  const RNNCellOptionsBase& options = options_base;
  const int64_t rows = options.num_chunks() * options.hidden_size();
  weight_ih = add_parameter(owner, "weight_ih", {rows, options.input_size()});
  weight_hh = add_parameter(owner, "weight_hh", {rows, options.hidden_size()});
  bias_ih = add_parameter(owner, "bias_ih", rows, options.bias());
  bias_hh = add_parameter(owner, "bias_hh", rows, options.bias());
  reset_parameters();
}

void RecurrentCell::reset_parameters() {
  fill_uniform({weight_ih, weight_hh, bias_ih, bias_hh}, options_base.hidden_size());
}

}  // namespace detail

#define DEFINE_RECURRENT_MODULE(Name, Base, base, GivenState)                       \
  Name##Impl::Name##Impl(int64_t input_size, int64_t hidden_size)                   \
      : Name##Impl(Name##Options(input_size, hidden_size)) {}                       \
  Name##Impl::Name##Impl(const Name##Options& given) : Base(base), options(given) { \
    register_weights(*this);                                                        \
  }                                                                                 \
  void Name##Impl::reset() { register_weights(*this); }                             \
  Module::ForwardDefaults Name##Impl::forward_defaults() const {                    \
    return {{1, AnyValue(GivenState())}};                                           \
  }

// Defines all but the `forward` functions. Further fields are those of the cell.
#define DEFINE_RECURRENT(Name, gates, GivenState, ...)                                        \
  DEFINE_RECURRENT_MODULE(Name, RecurrentStack, base_of(given), GivenState)                   \
  DEFINE_RECURRENT_MODULE(Name##Cell, RecurrentCell, base_of(given, gates), GivenState)       \
  void Name##Impl::pretty_print(std::ostream& stream) const { print(stream, #Name); }         \
  DEFINE_PRINT(Name##Cell, {nullptr, options.input_size()}, {nullptr, options.hidden_size()}, \
               {"bias", options.bias(), !options.bias()}, __VA_ARGS__)
DEFINE_RECURRENT(RNN, 1, Tensor, {"nonlinearity", options.nonlinearity(), !uses_tanh(options)})
DEFINE_RECURRENT(GRU, kGatesOfGRU, Tensor)
DEFINE_RECURRENT(LSTM, kGatesOfLSTM, std::optional<LSTMState>)

#define DEFINE_FORWARDS_OF_ONE_STATE(Name)                                                \
  std::tuple<Tensor, Tensor> Name##Impl::forward(const Tensor& input, const Tensor& hx) { \
    const Result result = run(input, hx, {}, is_training());                              \
    return {result.output, result.hidden};                                                \
  }                                                                                       \
  std::tuple<PackedSequence, Tensor> Name##Impl::forward_with_packed_input(               \
      const PackedSequence& input, const Tensor& hx) {                                    \
    const Result result = run(input, hx, {}, is_training());                              \
    return {packed_like(input, result.output), result.hidden};                            \
  }
DEFINE_FORWARDS_OF_ONE_STATE(RNN)
DEFINE_FORWARDS_OF_ONE_STATE(GRU)

std::tuple<Tensor, LSTMState> LSTMImpl::forward(const Tensor& input,
                                                const std::optional<LSTMState>& hx) {
  const auto [hidden, cell] = hx.value_or(LSTMState());
  const Result result = run(input, hidden, cell, is_training());
  return {result.output, LSTMState(result.hidden, result.cell)};
}

std::tuple<PackedSequence, LSTMState> LSTMImpl::forward_with_packed_input(
    const PackedSequence& input, const std::optional<LSTMState>& hx) {
  const auto [hidden, cell] = hx.value_or(LSTMState());
  const Result result = run(input, hidden, cell, is_training());
  return {packed_like(input, result.output), LSTMState(result.hidden, result.cell)};
}

Tensor RNNCellImpl::forward(const Tensor& input, const Tensor& hx) {
  return step(uses_tanh(options) ? rnn_tanh_cell : rnn_relu_cell, *this, input, hx);
}

Tensor GRUCellImpl::forward(const Tensor& input, const Tensor& hx) {
  return step(gru_cell, *this, input, hx);
}

LSTMState LSTMCellImpl::forward(const Tensor& input, const std::optional<LSTMState>& hx) {
  const auto [hidden, cell] = hx.value_or(LSTMState());
  const auto [next_hidden, next_cell] =
      lstm_cell(as_batch(input),
                {cell_state(options_base, input, hidden), cell_state(options_base, input, cell)},
                weight_ih, weight_hh, bias_ih, bias_hh);
  return {batched_like(input, next_hidden), batched_like(input, next_cell)};
}

}  // namespace taper::nn
