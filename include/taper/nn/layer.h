// What the built-in modules are declared with.
#pragma once

#include "taper/nn/arg.h"
#include "taper/nn/enums.h"
#include "taper/nn/expanding_array.h"
#include "taper/nn/module.h"

namespace taper::nn {

// Options whose values can be wrong overload this.
template <class Options>
void check_options(const Options& /*options*/) {}

namespace detail {

// A module that has only options. It is made from them, or from whatever makes them.
template <class Derived, class Options>
class Layer : public Cloneable<Derived> {
 public:
  explicit Layer(const Options& given) : options(given) { check_options(options); }
  template <class... Arguments,
            class = std::enable_if_t<std::is_constructible_v<Options, Arguments...>>>
  explicit Layer(Arguments&&... arguments) : options(std::forward<Arguments>(arguments)...) {
    check_options(options);
  }

  void reset() override {}

  Options options;
};

struct NoOptions {};

}  // namespace detail
}  // namespace taper::nn

// Declares a Layer and its holder. The parameters of `forward` follow the options.
#define TAPER_NN_LAYER(Name, Options, ...)                                 \
  class TAPER_API Name##Impl : public detail::Layer<Name##Impl, Options> { \
   public:                                                                 \
    using Layer::Layer;                                                    \
    Tensor forward(__VA_ARGS__);                                           \
    void pretty_print(std::ostream& stream) const override;                \
  };                                                                       \
  TORCH_MODULE(Name)

// Declares a module of a family, such as Conv2d, and its holder. It is a class and not an alias,
// since programs derive from it and test its name.
#define TAPER_NN_RANK(Family, D)                                                \
  class TAPER_API Family##D##dImpl : public Family##Impl<D, Family##D##dImpl> { \
   public:                                                                      \
    using Family##Impl::Family##Impl;                                           \
  };                                                                            \
  TORCH_MODULE(Family##D##d)

#define TAPER_NN_RANKS(Family) \
  TAPER_NN_RANK(Family, 1);    \
  TAPER_NN_RANK(Family, 2);    \
  TAPER_NN_RANK(Family, 3)

// Declares a Layer of one input for one, two and three axes. The options may name the rank D.
#define TAPER_NN_FAMILY(Family, Options, more_members)                    \
  template <size_t D, class Derived>                                      \
  class TAPER_API Family##Impl : public detail::Layer<Derived, Options> { \
   public:                                                                \
    using detail::Layer<Derived, Options>::Layer;                         \
    Tensor forward(const Tensor& input);                                  \
    void pretty_print(std::ostream& stream) const override;               \
    more_members                                                          \
  };                                                                      \
  TAPER_NN_RANKS(Family)

// Declares such names as Conv2dOptions, for ConvOptions<2>.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses.
#define TAPER_NN_OPTION_RANKS(Family, Suffix, Template) \
  using Family##1d##Suffix = Template<1>;               \
  using Family##2d##Suffix = Template<2>;               \
  using Family##3d##Suffix = Template<3>
// NOLINTEND(bugprone-macro-parentheses)
