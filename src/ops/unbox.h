// From a program's values to an op's C++ arguments. An Unbox owns what its argument borrows, and
// throws when the value is of another kind.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "core/dims.h"
#include "ops/op.h"

namespace taper {

// Programs pass numbers where ATen declares a Tensor, as in `add.Tensor(x, 0.5)`.
using TensorOrScalar = std::variant<Tensor, Scalar>;
using OptionalTensorList = ArrayRef<std::optional<Tensor>>;

namespace detail {

Tensor unbox_tensor(const IValue* value);
TensorOrScalar unbox_tensor_or_scalar(const IValue* value);
Dims unbox_int_list(const IValue* value);
std::vector<std::optional<Tensor>> unbox_optional_tensors(const IValue* value);
TensorOptions unbox_options(const IValue* values);

template <ArgumentKind Kind, auto Convert>
struct Converted {
  static constexpr ArgumentType kType{Kind};
  using Held = std::remove_cvref_t<std::invoke_result_t<decltype(Convert), const IValue*>>;

  explicit Converted(const IValue* value) : held(std::invoke(Convert, value)) {}
  Held& get() { return held; }

  Held held;
};

inline IValue unbox_any(const IValue* value) { return *value; }
inline double unbox_float(const IValue* value) { return value->toScalar().toDouble(); }
inline std::string_view unbox_string(const IValue* value) { return value->toStringRef(); }

template <class T>
struct Unbox;

#define TAPER_UNBOX(Type, kind, ...)                                \
  template <>                                                       \
  struct Unbox<Type> : Converted<ArgumentKind::kind, __VA_ARGS__> { \
    using Converted::Converted;                                     \
  }

TAPER_UNBOX(Tensor, kTensor, &unbox_tensor);
TAPER_UNBOX(TensorOrScalar, kTensorOrScalar, &unbox_tensor_or_scalar);
TAPER_UNBOX(Scalar, kScalar, &IValue::toScalar);
TAPER_UNBOX(int64_t, kInt, &IValue::toInt);
TAPER_UNBOX(double, kFloat, &unbox_float);
TAPER_UNBOX(bool, kBool, &IValue::toBool);
TAPER_UNBOX(std::string_view, kString, &unbox_string);
TAPER_UNBOX(ScalarType, kDtype, &IValue::toScalarType);
TAPER_UNBOX(Layout, kLayout, &IValue::toLayout);
TAPER_UNBOX(Device, kDevice, &IValue::toDevice);
TAPER_UNBOX(MemoryFormat, kMemoryFormat, &IValue::toMemoryFormat);
TAPER_UNBOX(IntArrayRef, kIntList, &unbox_int_list);
TAPER_UNBOX(ArrayRef<double>, kFloatList, &IValue::toDoubleVector);
TAPER_UNBOX(TensorList, kTensorList, &IValue::toTensorVector);
TAPER_UNBOX(OptionalTensorList, kOptionalTensorList, &unbox_optional_tensors);
TAPER_UNBOX(IValue, kAny, &unbox_any);
TAPER_UNBOX(TensorOptions, kOptions, &unbox_options);

#undef TAPER_UNBOX

template <class T>
struct Unbox<std::optional<T>> {
  static constexpr ArgumentType kType{Unbox<T>::kType.kind, true};

  explicit Unbox(const IValue* value) {
    if (!value->isNone()) inner.emplace(value);
  }
  std::optional<T> get() { return inner ? std::optional<T>(inner->get()) : std::nullopt; }

  std::optional<Unbox<T>> inner;
};

template <class T>
struct Unbox<OptionalArrayRef<T>> : Unbox<std::optional<ArrayRef<T>>> {
  using Unbox<std::optional<ArrayRef<T>>>::Unbox;
};

}  // namespace detail
}  // namespace taper
