// Clipping gradients, parameters as one vector, and packed sequences.
#include "taper/nn/utils.h"

#include <cmath>

#include "core/check.h"
#include "taper/grad_mode.h"
#include "taper/nn/packed_sequence.h"
#include "taper/ops/joins.h"
#include "taper/ops/literals.h"
#include "taper/ops/recurrent.h"

namespace taper::nn::utils {
namespace {

// Outside autograd.
std::vector<Tensor> gradients_of(TensorList parameters) {
  std::vector<Tensor> gradients;
  for (const Tensor& parameter : parameters) {
    if (parameter.grad().defined()) gradients.push_back(parameter.grad().data());
  }
  return gradients;
}

double joint_norm(TensorList tensors, double norm_type) {
  // libtorch counts the tensors, and not their elements.
  if (tensors.empty() || norm_type == 0) return double(tensors.size());
  std::vector<Tensor> norms;
  for (const Tensor& tensor : tensors) norms.push_back(tensor.norm(norm_type));
  return stack(norms).norm(norm_type).item<double>();
}

}  // namespace

double clip_grad_norm_(TensorList parameters, double max_norm, double norm_type,
                       bool error_if_nonfinite) {
  const std::vector<Tensor> gradients = gradients_of(parameters);
  const double total = joint_norm(gradients, norm_type);
  TAPER_CHECK(!error_if_nonfinite || std::isfinite(total),
              "expected gradients with a finite norm, got ", total,
              "; to scale them anyway, pass error_if_nonfinite = false");
  const double scale = max_norm / (total + 1e-6);
  if (scale >= 1) return total;
  for (const Tensor& gradient : gradients) gradient.mul_(scale);
  return total;
}

void clip_grad_value_(TensorList parameters, double clip_value) {
  for (const Tensor& gradient : gradients_of(parameters)) gradient.clamp_(-clip_value, clip_value);
}

Tensor parameters_to_vector(TensorList parameters) {
  std::vector<Tensor> parts;
  for (const Tensor& parameter : parameters) parts.push_back(parameter.reshape(-1));
  return cat(parts);
}

void vector_to_parameters(const Tensor& vector, TensorList parameters) {
  int64_t total = 0;
  for (const Tensor& parameter : parameters) total += parameter.numel();
  TAPER_CHECK(vector.dim() == 1 && vector.numel() >= total, "expected a vector of ", total,
              " elements, got ", vector);
  int64_t start = 0;
  for (const Tensor& parameter : parameters) {
    parameter.set_data(vector.data().narrow(0, start, parameter.numel()).view_as(parameter));
    start += parameter.numel();
  }
}

namespace rnn {

Tensor invert_permutation(const Tensor& permutation) {
  return permutation.defined() ? permutation.argsort() : Tensor();
}

PackedSequence::PackedSequence(Tensor data, Tensor batch_sizes, Tensor sorted_indices,
                               Tensor unsorted_indices)
    : data_(std::move(data)),
      batch_sizes_(std::move(batch_sizes)),
      sorted_indices_(std::move(sorted_indices)),
      unsorted_indices_(unsorted_indices.defined() ? std::move(unsorted_indices)
                                                   : invert_permutation(sorted_indices_)) {
  TAPER_CHECK(batch_sizes_.is_cpu(), "expected batch sizes on the CPU, got them on ",
              batch_sizes_.device(), "; use pack_padded_sequence or pack_sequence");
}

PackedSequence PackedSequence::to(TensorOptions options) const {
  const Tensor data = data_.to(options);
  const auto moved = [&](const Tensor& indices) {
    return indices.defined() ? indices.to(data.device()) : indices;
  };
  return PackedSequence(data, batch_sizes_, moved(sorted_indices_), moved(unsorted_indices_));
}

PackedSequence pack_padded_sequence(const Tensor& input, const Tensor& lengths, bool batch_first,
                                    bool enforce_sorted) {
  Tensor sorted_input = input;
  Tensor sorted_lengths = lengths.to(kLong);
  Tensor order;
  if (!enforce_sorted) {
    const int64_t batch_dim = batch_first ? 0 : 1;
    TAPER_CHECK(lengths.numel() == input.size(batch_dim), "expected a length for each of ",
                input.size(batch_dim), " sequences, got ", lengths);
    std::tie(sorted_lengths, order) = sorted_lengths.sort(int64_t{-1}, /*descending=*/true);
    order = order.to(input.device());
    sorted_input = input.index_select(batch_dim, order);
  }
  auto [data, batch_sizes] = _pack_padded_sequence(sorted_input, sorted_lengths, batch_first);
  return PackedSequence(std::move(data), std::move(batch_sizes), std::move(order));
}

PackedSequence pack_sequence(TensorList sequences, bool enforce_sorted) {
  std::vector<int64_t> lengths;
  for (const Tensor& sequence : sequences) lengths.push_back(sequence.size(0));
  return pack_padded_sequence(taper::pad_sequence(sequences), tensor(lengths),
                              /*batch_first=*/false, enforce_sorted);
}

std::tuple<Tensor, Tensor> pad_packed_sequence(const PackedSequence& sequence, bool batch_first,
                                               double padding_value,
                                               std::optional<int64_t> total_length) {
  const int64_t longest = sequence.batch_sizes().size(0);
  TAPER_CHECK(total_length.value_or(longest) >= longest, "expected a total_length of at least ",
              longest, ", got ", *total_length);
  const auto [padded, lengths] =
      _pad_packed_sequence(sequence.data(), sequence.batch_sizes(), batch_first, padding_value,
                           total_length.value_or(longest));
  const Tensor& order = sequence.unsorted_indices();
  if (!order.defined()) return {padded, lengths};
  return {padded.index_select(batch_first ? 0 : 1, order), lengths.index_select(0, order.cpu())};
}

Tensor pad_sequence(TensorList sequences, bool batch_first, double padding_value,
                    std::string_view padding_side) {
  return taper::pad_sequence(sequences, batch_first, padding_value, padding_side);
}

}  // namespace rnn
}  // namespace taper::nn::utils
