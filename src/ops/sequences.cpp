// Packing sequences of several lengths into the rows of each step, and padding them again.
#include "ops/sequences.h"

#include <algorithm>
#include <functional>

#include "core/accelerator.h"
#include "core/check.h"
#include "ops/row.h"
#include "ops/values.h"
#include "taper/ops/recurrent.h"

namespace taper {
namespace {

std::vector<int64_t> read_descending(const Tensor& counts, const char* name) {
  TAPER_CHECK(counts.dtype() == kLong && counts.dim() == 1 && counts.numel() > 0, "expected the ",
              name, " as a vector of int64 that is not empty, got ", counts);
  std::vector<int64_t> values = read_integers(counts);
  TAPER_CHECK(values.back() > 0 && std::ranges::is_sorted(values, std::greater()), "expected ",
              name, " that are above 0 and never increase, got ", values);
  return values;
}

}  // namespace

std::vector<int64_t> read_batch_sizes(const Tensor& data, const Tensor& batch_sizes) {
  std::vector<int64_t> sizes = read_descending(batch_sizes, "batch sizes");
  int64_t left = data.size(0);
  for (const int64_t size : sizes) left = left < 0 ? left : left - size;
  TAPER_CHECK(left == 0, "expected batch sizes that add up to the rows of ", data, ", got ", sizes);
  return sizes;
}

std::tuple<Tensor, Tensor> _pack_padded_sequence(const Tensor& input, const Tensor& lengths,
                                                 bool batch_first) {
  TAPER_CHECK(input.dim() >= 2 && input.numel() > 0,
              "expected steps of a batch that is not empty, got ", input);
  const Tensor steps = batch_first ? input.transpose(0, 1) : input;
  const std::vector<int64_t> each = read_descending(lengths, "lengths");
  TAPER_CHECK(std::ssize(each) == steps.size(1) && each[0] <= steps.size(0), "expected ",
              steps.size(1), " lengths of at most ", steps.size(0), ", got ", each);
  const Tensor present = arange(each[0], lengths.options()).unsqueeze(1) < lengths;
  return {steps.narrow(0, 0, each[0]).index({present}).contiguous(), present.sum(1).cpu()};
}

std::tuple<Tensor, Tensor> _pad_packed_sequence(const Tensor& data, const Tensor& batch_sizes,
                                                bool batch_first, const Scalar& padding_value,
                                                int64_t total_length) {
  const std::vector<int64_t> batches = read_batch_sizes(data, batch_sizes);
  const int64_t longest = std::ssize(batches);
  TAPER_CHECK(total_length <= 0 || total_length >= longest, "expected a total_length of at least ",
              longest, ", got ", total_length);
  Dims sizes = data.sizes();
  sizes[0] = batches[0];
  sizes.insert_at(0, std::max(total_length, longest));
  const Tensor padded = data.new_full(sizes, padding_value);
  const Tensor present = arange(batches[0], batch_sizes.options()) < batch_sizes.unsqueeze(1);
  padded.narrow(0, 0, longest).index_put_({present}, data);
  // A model takes "cpu" for its own device.
  return {batch_first ? padded.transpose(0, 1) : padded, present.sum(0).to(default_device())};
}

namespace {

constexpr std::array kRows{
    op<_pack_padded_sequence>("aten::_pack_padded_sequence", "input, lengths, batch_first"),
    op<_pad_packed_sequence>("aten::_pad_packed_sequence",
                             "data, batch_sizes, batch_first, padding_value, total_length"),
    op<pad_sequence>("aten::pad_sequence",
                     "sequences, batch_first=False, padding_value=0., padding_side='right'"),
};

}  // namespace

Tensor pad_sequence(TensorList sequences, bool batch_first, double padding_value,
                    std::string_view padding_side) {
  TAPER_CHECK(!sequences.empty(), "expected at least one sequence, got none");
  TAPER_CHECK(padding_side == "left" || padding_side == "right",
              "expected the padding side left or right, got ", padding_side);
  Dims sizes = sequences[0].sizes();
  int64_t longest = 0;
  for (const Tensor& sequence : sequences) longest = std::max(longest, sequence.size(0));
  sizes[0] = longest;
  const int64_t batch_dim = batch_first ? 0 : 1;
  sizes.insert_at(batch_dim, std::ssize(sequences));
  Tensor padded = sequences[0].new_full(sizes, padding_value);
  for (int64_t i = 0; i < std::ssize(sequences); ++i) {
    const int64_t length = sequences[i].size(0);
    const int64_t start = padding_side == "left" ? longest - length : 0;
    padded.select(batch_dim, i).narrow(0, start, length).copy_(sequences[i]);
  }
  return padded;
}

OpList sequences_ops() { return selected<kRows>(); }

}  // namespace taper
