// Recurrent layers and their cells. A state that is left out starts as zeros.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "taper/nn/layer.h"
#include "taper/nn/packed_sequence.h"

// In options: the constructor and fields of every cell, and then those of every layer.
#define TAPER_NN_CELL_ARGS(Options)                           \
 public:                                                      \
  Options(int64_t input_size, int64_t hidden_size)            \
      : input_size_(input_size), hidden_size_(hidden_size) {} \
  TORCH_ARG(int64_t, input_size);                             \
  TORCH_ARG(int64_t, hidden_size);                            \
  TORCH_ARG(bool, bias) = true

#define TAPER_NN_RECURRENT_ARGS(Options) \
  TAPER_NN_CELL_ARGS(Options);           \
  TORCH_ARG(int64_t, num_layers) = 1;    \
  TORCH_ARG(bool, batch_first) = false;  \
  TORCH_ARG(double, dropout) = 0;        \
  TORCH_ARG(bool, bidirectional) = false

namespace taper::nn {

struct RNNOptions {
  using nonlinearity_t = std::variant<enumtype::kTanh, enumtype::kReLU>;

  TAPER_NN_RECURRENT_ARGS(RNNOptions);
  TORCH_ARG(nonlinearity_t, nonlinearity);
};

struct GRUOptions {
  TAPER_NN_RECURRENT_ARGS(GRUOptions);
};

struct LSTMOptions {
  TAPER_NN_RECURRENT_ARGS(LSTMOptions);
  TORCH_ARG(int64_t, proj_size) = 0;
};

struct RNNCellOptions {
  using nonlinearity_t = RNNOptions::nonlinearity_t;

  TAPER_NN_CELL_ARGS(RNNCellOptions);
  TORCH_ARG(nonlinearity_t, nonlinearity);
};

struct GRUCellOptions {
  TAPER_NN_CELL_ARGS(GRUCellOptions);
};
using LSTMCellOptions = GRUCellOptions;

namespace detail {

struct RNNOptionsBase {
  using rnn_options_base_mode_t =
      std::variant<enumtype::kLSTM, enumtype::kGRU, enumtype::kRNN_TANH, enumtype::kRNN_RELU>;

  TAPER_NN_RECURRENT_ARGS(RNNOptionsBase);
  TORCH_ARG(rnn_options_base_mode_t, mode);
  TORCH_ARG(int64_t, proj_size) = 0;
};

struct RNNCellOptionsBase {
  TAPER_NN_CELL_ARGS(RNNCellOptionsBase);
  // The number of gates.
  TORCH_ARG(int64_t, num_chunks) = 1;
};
#undef TAPER_NN_RECURRENT_ARGS
#undef TAPER_NN_CELL_ARGS

// The weights of a stack of layers of any kind, and a run through them.
class TAPER_API RecurrentStack {
 public:
  void reset_parameters();
  // Does nothing, since no kernel needs the weights in one block.
  void flatten_parameters() {}
  std::vector<Tensor> all_weights() const { return flat_weights_; }

  RNNOptionsBase options_base;

 protected:
  // Only an LSTM has a cell state.
  struct Result {
    Tensor output;
    Tensor hidden;
    Tensor cell;
  };

  explicit RecurrentStack(const RNNOptionsBase& options) : options_base(options) {}

  void register_weights(Module& owner);
  void print(std::ostream& stream, const char* name) const;
  Result run(const Tensor& input, const Tensor& hidden, const Tensor& cell, bool train) const;
  Result run(const utils::rnn::PackedSequence& input, const Tensor& hidden, const Tensor& cell,
             bool train) const;

  std::vector<Tensor> flat_weights_;
};

// The weights of a cell of any kind.
class TAPER_API RecurrentCell {
 public:
  void reset_parameters();

  RNNCellOptionsBase options_base;
  Tensor weight_ih;
  Tensor weight_hh;
  Tensor bias_ih;
  Tensor bias_hh;

 protected:
  explicit RecurrentCell(const RNNCellOptionsBase& options) : options_base(options) {}

  void register_weights(Module& owner);
};

using LSTMState = std::tuple<Tensor, Tensor>;

}  // namespace detail

#define TAPER_NN_RECURRENT_MODULE(Name, Base, ...)                                 \
  class TAPER_API Name##Impl : public Cloneable<Name##Impl>, public detail::Base { \
   public:                                                                         \
    Name##Impl(int64_t input_size, int64_t hidden_size);                           \
    explicit Name##Impl(const Name##Options& given);                               \
    __VA_ARGS__;                                                                   \
    void reset() override;                                                         \
    void pretty_print(std::ostream& stream) const override;                        \
                                                                                   \
    Name##Options options;                                                         \
                                                                                   \
   protected:                                                                      \
    ForwardDefaults forward_defaults() const override;                             \
  };                                                                               \
  TORCH_MODULE(Name)

// A layer gives its output and its last state. A cell gives its next state.
#define TAPER_NN_RECURRENT(Name, State, GivenState)                                      \
  TAPER_NN_RECURRENT_MODULE(                                                             \
      Name, RecurrentStack,                                                              \
      std::tuple<Tensor, State> forward(const Tensor& input, const GivenState& hx = {}); \
      std::tuple<utils::rnn::PackedSequence, State> forward_with_packed_input(           \
          const utils::rnn::PackedSequence& input, const GivenState& hx = {}));          \
  TAPER_NN_RECURRENT_MODULE(Name##Cell, RecurrentCell,                                   \
                            State forward(const Tensor& input, const GivenState& hx = {}))
TAPER_NN_RECURRENT(RNN, Tensor, Tensor);
TAPER_NN_RECURRENT(GRU, Tensor, Tensor);
TAPER_NN_RECURRENT(LSTM, detail::LSTMState, std::optional<detail::LSTMState>);
#undef TAPER_NN_RECURRENT
#undef TAPER_NN_RECURRENT_MODULE

}  // namespace taper::nn
