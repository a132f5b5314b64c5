// Batches of sequences that differ in length, for recurrent layers.
#pragma once

#include <optional>
#include <string_view>
#include <tuple>

#include "taper/tensor.h"

namespace taper::nn::utils::rnn {

// Gives an undefined tensor for one.
TAPER_API Tensor invert_permutation(const Tensor& permutation);

// The rows of each step in turn, longest sequence first. The indices are undefined if the
// sequences came in that order.
class TAPER_API PackedSequence {
 public:
  explicit PackedSequence(Tensor data, Tensor batch_sizes, Tensor sorted_indices = {},
                          Tensor unsorted_indices = {});

  const Tensor& data() const { return data_; }
  const Tensor& batch_sizes() const { return batch_sizes_; }
  const Tensor& sorted_indices() const { return sorted_indices_; }
  const Tensor& unsorted_indices() const { return unsorted_indices_; }

  // The batch sizes stay on the CPU.
  PackedSequence to(TensorOptions options) const;
  PackedSequence cpu() const { return to(kCPU); }
  PackedSequence cuda() const { return to(kCUDA); }
  bool is_cuda() const { return data_.is_cuda(); }

 private:
  Tensor data_;
  Tensor batch_sizes_;
  Tensor sorted_indices_;
  Tensor unsorted_indices_;
};

// With `enforce_sorted`, the lengths must not increase.
TAPER_API PackedSequence pack_padded_sequence(const Tensor& input, const Tensor& lengths,
                                              bool batch_first = false, bool enforce_sorted = true);
TAPER_API PackedSequence pack_sequence(TensorList sequences, bool enforce_sorted = true);

// Gives the padded batch and the lengths, in the order that they were packed from.
TAPER_API std::tuple<Tensor, Tensor> pad_packed_sequence(
    const PackedSequence& sequence, bool batch_first = false, double padding_value = 0,
    std::optional<int64_t> total_length = std::nullopt);
TAPER_API Tensor pad_sequence(TensorList sequences, bool batch_first = false,
                              double padding_value = 0, std::string_view padding_side = "right");

}  // namespace taper::nn::utils::rnn
