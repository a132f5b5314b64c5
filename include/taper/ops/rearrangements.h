// Ops that copy a tensor with its elements repeated, moved or partly replaced.
#pragma once

#include <optional>

#include "taper/tensor_base.h"

namespace taper {

TAPER_API Tensor repeat(const Tensor& self, IntArrayRef repeats);
TAPER_API Tensor tile(const Tensor& self, IntArrayRef dims);
TAPER_API Tensor repeat_interleave(const Tensor& self, int64_t repeats,
                                   std::optional<int64_t> dim = std::nullopt,
                                   std::optional<int64_t> output_size = std::nullopt);
// With `output_size`, the result's shape is known and these can be planned.
TAPER_API Tensor repeat_interleave(const Tensor& repeats,
                                   std::optional<int64_t> output_size = std::nullopt);
TAPER_API Tensor repeat_interleave(const Tensor& self, const Tensor& repeats,
                                   std::optional<int64_t> dim = std::nullopt,
                                   std::optional<int64_t> output_size = std::nullopt);

TAPER_API Tensor roll(const Tensor& self, IntArrayRef shifts, IntArrayRef dims = {});
TAPER_API Tensor pixel_shuffle(const Tensor& self, int64_t upscale_factor);
TAPER_API Tensor pixel_unshuffle(const Tensor& self, int64_t downscale_factor);
TAPER_API Tensor channel_shuffle(const Tensor& self, int64_t groups);

TAPER_API Tensor tril(const Tensor& self, int64_t diagonal = 0);
TAPER_API Tensor triu(const Tensor& self, int64_t diagonal = 0);
TAPER_API Tensor slice_scatter(const Tensor& self, const Tensor& src, int64_t dim = 0,
                               std::optional<int64_t> start = std::nullopt,
                               std::optional<int64_t> end = std::nullopt, int64_t step = 1);
TAPER_API Tensor select_scatter(const Tensor& self, const Tensor& src, int64_t dim, int64_t index);

TAPER_API Tensor as_strided_scatter(const Tensor& self, const Tensor& src, IntArrayRef size,
                                    IntArrayRef stride,
                                    std::optional<int64_t> storage_offset = std::nullopt);
TAPER_API Tensor rot90(const Tensor& self, int64_t k = 1, IntArrayRef dims = {0, 1});
TAPER_API Tensor flipud(const Tensor& self);
TAPER_API Tensor fliplr(const Tensor& self);

template <class T>
class RearrangementMethods {
 public:
  T repeat(IntArrayRef repeats) const { return taper::repeat(self(), repeats); }
  T tile(IntArrayRef dims) const { return taper::tile(self(), dims); }
  T repeat_interleave(int64_t repeats, std::optional<int64_t> dim = std::nullopt,
                      std::optional<int64_t> output_size = std::nullopt) const {
    return taper::repeat_interleave(self(), repeats, dim, output_size);
  }
  T repeat_interleave(const T& repeats, std::optional<int64_t> dim = std::nullopt,
                      std::optional<int64_t> output_size = std::nullopt) const {
    return taper::repeat_interleave(self(), repeats, dim, output_size);
  }
  T roll(IntArrayRef shifts, IntArrayRef dims = {}) const {
    return taper::roll(self(), shifts, dims);
  }
  T tril(int64_t diagonal = 0) const { return taper::tril(self(), diagonal); }
  T triu(int64_t diagonal = 0) const { return taper::triu(self(), diagonal); }
  T slice_scatter(const T& src, int64_t dim = 0, std::optional<int64_t> start = std::nullopt,
                  std::optional<int64_t> end = std::nullopt, int64_t step = 1) const {
    return taper::slice_scatter(self(), src, dim, start, end, step);
  }
  T select_scatter(const T& src, int64_t dim, int64_t index) const {
    return taper::select_scatter(self(), src, dim, index);
  }

 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
