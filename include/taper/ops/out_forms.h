// `name_out(out, arguments...)`: the op, with its result copied to `out`, which is resized to fit.
#pragma once

#include <tuple>

#include "taper/ops/joins.h"
#include "taper/ops/linear_algebra.h"
#include "taper/ops/random.h"
#include "taper/ops/searching.h"
#include "taper/ops/special.h"

namespace taper {
namespace detail {

// Throws if the dtype of `out` cannot take the result, or if autograd would need to follow it.
TAPER_API Tensor& write_out(Tensor& out, const Tensor& result);

inline std::tuple<Tensor&, Tensor&> write_out(Tensor& first, Tensor& second,
                                              const std::tuple<Tensor, Tensor>& results) {
  return {write_out(first, std::get<0>(results)), write_out(second, std::get<1>(results))};
}

}  // namespace detail

#define TAPER_OUT(name)                                               \
  template <class... Arguments>                                       \
  auto name##_out(Tensor& out, const Arguments&... arguments)         \
      ->decltype(detail::write_out(out, taper::name(arguments...))) { \
    return detail::write_out(out, taper::name(arguments...));         \
  }

// For values and indices.
#define TAPER_OUT_PAIR(name)                                                          \
  template <class... Arguments>                                                       \
  auto name##_out(Tensor& values, Tensor& indices, const Tensor& self, int64_t first, \
                  const Arguments&... rest) {                                         \
    return detail::write_out(values, indices, taper::name(self, first, rest...));     \
  }

// A template cannot take a list in braces, so these name its type.
#define TAPER_OUT_OF_DIMS(name)                                                                    \
  template <class... Arguments>                                                                    \
  Tensor& name##_out(Tensor& out, const Tensor& self, IntArrayRef dim, const Arguments&... rest) { \
    return detail::write_out(out, taper::name(self, dim, rest...));                                \
  }
#define TAPER_OUT_OF_TENSORS(name)                                              \
  inline Tensor& name##_out(Tensor& out, TensorList tensors, int64_t dim = 0) { \
    return detail::write_out(out, name(tensors, dim));                          \
  }

// A factory takes the dtype and the device of `out`.
#define TAPER_OUT_FACTORY(name)                                              \
  template <class... Arguments>                                              \
  Tensor& name##_out(Tensor& out, const Arguments&... arguments) {           \
    return detail::write_out(out, taper::name(arguments..., out.options())); \
  }
#define TAPER_OUT_OF_SIZES(name)                                                \
  template <class... Arguments>                                                 \
  Tensor& name##_out(Tensor& out, IntArrayRef size, const Arguments&... rest) { \
    return detail::write_out(out, taper::name(size, rest..., out.options()));   \
  }

// clang-format off
TAPER_UNARY_OPS(TAPER_OUT)
TAPER_COMPARISON_OPS(TAPER_OUT)
TAPER_PLAIN_ACTIVATIONS(TAPER_OUT)
TAPER_OUT(add) TAPER_OUT(sub) TAPER_OUT(mul) TAPER_OUT(div) TAPER_OUT(pow) TAPER_OUT(remainder)
TAPER_OUT(fmod) TAPER_OUT(floor_divide) TAPER_OUT(atan2) TAPER_OUT(hypot) TAPER_OUT(lerp)
TAPER_OUT(maximum) TAPER_OUT(minimum) TAPER_OUT(addcmul) TAPER_OUT(addcdiv) TAPER_OUT(where)
TAPER_OUT(clamp) TAPER_OUT(clamp_min) TAPER_OUT(clamp_max) TAPER_OUT(nan_to_num)
TAPER_OUT(logical_and) TAPER_OUT(logical_or) TAPER_OUT(logical_xor) TAPER_OUT(logical_not)
TAPER_OUT(bitwise_not) TAPER_OUT(gelu) TAPER_OUT(elu) TAPER_OUT(leaky_relu) TAPER_OUT(softplus)
TAPER_OUT(matmul) TAPER_OUT(mm) TAPER_OUT(bmm) TAPER_OUT(mv) TAPER_OUT(dot) TAPER_OUT(outer)
TAPER_OUT(addmm) TAPER_OUT(addmv) TAPER_OUT(baddbmm) TAPER_OUT(linear) TAPER_OUT(cross)
TAPER_OUT(softmax) TAPER_OUT(log_softmax) TAPER_OUT(cumsum) TAPER_OUT(cumprod) TAPER_OUT(prod)
TAPER_OUT(argmax) TAPER_OUT(argmin) TAPER_OUT(any) TAPER_OUT(all) TAPER_OUT(norm)
TAPER_OUT(index_select) TAPER_OUT(gather) TAPER_OUT(masked_select) TAPER_OUT(nonzero)
TAPER_OUT(take) TAPER_OUT(scatter) TAPER_OUT(scatter_add) TAPER_OUT(index_add) TAPER_OUT(tril)
TAPER_OUT(triu) TAPER_OUT(searchsorted) TAPER_OUT(normal) TAPER_OUT(bernoulli)
TAPER_OUT(multinomial)
TAPER_OUT_PAIR(max) TAPER_OUT_PAIR(min) TAPER_OUT_PAIR(sort) TAPER_OUT_PAIR(topk)
TAPER_OUT_OF_DIMS(sum) TAPER_OUT_OF_DIMS(mean) TAPER_OUT_OF_DIMS(amax) TAPER_OUT_OF_DIMS(amin)
TAPER_OUT_OF_DIMS(logsumexp) TAPER_OUT_OF_DIMS(var) TAPER_OUT_OF_DIMS(std)
TAPER_OUT_OF_TENSORS(cat) TAPER_OUT_OF_TENSORS(stack)
TAPER_OUT_FACTORY(arange) TAPER_OUT_FACTORY(linspace) TAPER_OUT_FACTORY(eye)
TAPER_OUT_FACTORY(randperm)
TAPER_OUT_OF_SIZES(zeros) TAPER_OUT_OF_SIZES(ones) TAPER_OUT_OF_SIZES(full)
TAPER_OUT_OF_SIZES(rand) TAPER_OUT_OF_SIZES(randn)
// clang-format on

#undef TAPER_OUT
#undef TAPER_OUT_PAIR
#undef TAPER_OUT_OF_DIMS
#undef TAPER_OUT_OF_TENSORS
#undef TAPER_OUT_FACTORY
#undef TAPER_OUT_OF_SIZES

}  // namespace taper
