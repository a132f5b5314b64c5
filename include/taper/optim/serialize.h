// Saving and loading an optimizer in libtorch's layout. An optimizer's `save` and `load` each call
// `serialize<ItsState, ItsOptions>(archive, *this)`.
#pragma once

#include <memory>

#include "taper/optim/optimizer.h"

namespace taper::optim {
namespace detail {

// How to make and assign the objects of one optimizer.
struct OptimizerTypes {
  std::unique_ptr<OptimizerParamState> (*new_state)();
  void (*assign_options)(OptimizerOptions& to, const OptimizerOptions& from);
};

TAPER_API void save_optimizer(taper::serialize::OutputArchive& archive, const Optimizer& optimizer);
TAPER_API void load_optimizer(taper::serialize::InputArchive& archive, Optimizer& optimizer,
                              OptimizerTypes types);

}  // namespace detail

template <class State, class Options>
void serialize(taper::serialize::OutputArchive& archive, const Optimizer& optimizer) {
  detail::save_optimizer(archive, optimizer);
}

// Parameters are matched by their positions. If anything does not fit, the error lists it all, and
// the optimizer stays as it was.
template <class State, class Options>
void serialize(taper::serialize::InputArchive& archive, Optimizer& optimizer) {
  detail::load_optimizer(
      archive, optimizer,
      {[]() -> std::unique_ptr<OptimizerParamState> { return std::make_unique<State>(); },
       [](OptimizerOptions& to, const OptimizerOptions& from) {
         static_cast<Options&>(to) = static_cast<const Options&>(from);
       }});
}

}  // namespace taper::optim
