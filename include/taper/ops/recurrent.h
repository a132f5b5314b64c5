// Recurrent layers, their cells, and packed sequences.
#pragma once

#include <optional>
#include <tuple>

#include "taper/tensor.h"

namespace taper {

// For each layer and direction, `params` holds the input and hidden weights, then their biases if
// `has_biases`, and then the projection of an LSTM that has one. The results are the output and
// the last state.
TAPER_API std::tuple<Tensor, Tensor, Tensor> lstm(const Tensor& input, TensorList hx,
                                                  TensorList params, bool has_biases,
                                                  int64_t num_layers, double dropout, bool train,
                                                  bool bidirectional, bool batch_first);
TAPER_API std::tuple<Tensor, Tensor, Tensor> lstm(const Tensor& data, const Tensor& batch_sizes,
                                                  TensorList hx, TensorList params, bool has_biases,
                                                  int64_t num_layers, double dropout, bool train,
                                                  bool bidirectional);
TAPER_API std::tuple<Tensor, Tensor> lstm_cell(const Tensor& input, TensorList hx,
                                               const Tensor& w_ih, const Tensor& w_hh,
                                               const std::optional<Tensor>& b_ih = {},
                                               const std::optional<Tensor>& b_hh = {});

// The same three for the layers whose state is one tensor.
#define TAPER_RECURRENT_FORMS(name)                                                          \
  TAPER_API std::tuple<Tensor, Tensor> name(                                                 \
      const Tensor& input, const Tensor& hx, TensorList params, bool has_biases,             \
      int64_t num_layers, double dropout, bool train, bool bidirectional, bool batch_first); \
  TAPER_API std::tuple<Tensor, Tensor> name(                                                 \
      const Tensor& data, const Tensor& batch_sizes, const Tensor& hx, TensorList params,    \
      bool has_biases, int64_t num_layers, double dropout, bool train, bool bidirectional);  \
  TAPER_API Tensor name##_cell(const Tensor& input, const Tensor& hx, const Tensor& w_ih,    \
                               const Tensor& w_hh, const std::optional<Tensor>& b_ih = {},   \
                               const std::optional<Tensor>& b_hh = {});
TAPER_RECURRENT_FORMS(gru)
TAPER_RECURRENT_FORMS(rnn_tanh)
TAPER_RECURRENT_FORMS(rnn_relu)
#undef TAPER_RECURRENT_FORMS

// Gives the rows of each step in turn, and how many each step has. `lengths` must not increase.
TAPER_API std::tuple<Tensor, Tensor> _pack_padded_sequence(const Tensor& input,
                                                           const Tensor& lengths, bool batch_first);
// The reverse, which also gives the lengths. With a `total_length` of 0 or less, the longest
// sequence has no padding.
TAPER_API std::tuple<Tensor, Tensor> _pad_packed_sequence(const Tensor& data,
                                                          const Tensor& batch_sizes,
                                                          bool batch_first,
                                                          const Scalar& padding_value,
                                                          int64_t total_length);

TAPER_API Tensor pad_sequence(TensorList sequences, bool batch_first = false,
                              double padding_value = 0.0, std::string_view padding_side = "right");

}  // namespace taper
