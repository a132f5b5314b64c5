// Saving and loading an optimizer in libtorch's layout. An optimizer's `save` and `load` each call
// `serialize<ItsState, ItsOptions>(archive, *this)`.
#pragma once

#include <memory>

#include "taper/optim/optimizer.h"
#include "taper/serialize.h"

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

inline Tensor as_buffer(const Tensor& tensor) { return tensor; }
inline Tensor as_buffer(int64_t number) { return scalar_tensor(number, kLong); }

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

// For the fields of an optimizer of your own: an integer, or a container of integers or tensors.
template <class Field>
void serialize(taper::serialize::OutputArchive& archive, const std::string& key,
               const Field& field) {
  if constexpr (std::is_integral_v<Field>) {
    archive.write(key, IValue(field));
  } else {
    archive.write(key + "/size", scalar_tensor(static_cast<int64_t>(field.size()), kLong));
    for (size_t i = 0; i < field.size(); ++i) {
      archive.write(key + "/" + std::to_string(i), detail::as_buffer(field[i]), /*is_buffer=*/true);
    }
  }
}

template <class Field>
void serialize(taper::serialize::InputArchive& archive, const std::string& key, Field& field) {
  if constexpr (std::is_integral_v<Field>) {
    IValue value;
    archive.read(key, value);
    field = value.toInt();
  } else {
    Tensor size;
    archive.read(key + "/size", size);
    Field elements;
    for (int64_t i = 0; i < size.item<int64_t>(); ++i) {
      Tensor buffer;
      archive.read(key + "/" + std::to_string(i), buffer, /*is_buffer=*/true);
      if constexpr (std::is_integral_v<typename Field::value_type>) {
        elements.push_back(buffer.item<int64_t>());
      } else {
        elements.push_back(buffer);
      }
    }
    field = std::move(elements);
  }
}

}  // namespace taper::optim
