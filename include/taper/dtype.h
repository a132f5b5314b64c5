// Element types, and the rules that combine them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "taper/api.h"
#include "taper/half.h"

namespace taper {

// The numbers are PyTorch's, because TorchScript files store them.
enum class ScalarType : int8_t {
  Byte = 0,
  Char = 1,
  Short = 2,
  Int = 3,
  Long = 4,
  Half = 5,
  Float = 6,
  Double = 7,
  ComplexFloat = 9,
  ComplexDouble = 10,
  Bool = 11,
  BFloat16 = 15,
};
using Dtype = ScalarType;

inline constexpr Dtype kBool = Dtype::Bool;
inline constexpr Dtype kByte = Dtype::Byte, kUInt8 = kByte;
inline constexpr Dtype kChar = Dtype::Char, kInt8 = kChar;
inline constexpr Dtype kShort = Dtype::Short, kInt16 = kShort;
inline constexpr Dtype kInt = Dtype::Int, kInt32 = kInt;
inline constexpr Dtype kLong = Dtype::Long, kInt64 = kLong;
inline constexpr Dtype kHalf = Dtype::Half, kFloat16 = kHalf;
inline constexpr Dtype kBFloat16 = Dtype::BFloat16;
inline constexpr Dtype kFloat = Dtype::Float, kFloat32 = kFloat;
inline constexpr Dtype kDouble = Dtype::Double, kFloat64 = kDouble;
inline constexpr Dtype kComplexFloat = Dtype::ComplexFloat;
inline constexpr Dtype kComplexDouble = Dtype::ComplexDouble;
inline constexpr Dtype kU8 = kByte, kI8 = kChar, kI16 = kShort, kI32 = kInt, kI64 = kLong;
inline constexpr Dtype kF16 = kHalf, kF32 = kFloat, kF64 = kDouble;

constexpr size_t elementSize(ScalarType type) {
  if (type == kComplexDouble) return 16;
  if (type == kLong || type == kDouble || type == kComplexFloat) return 8;
  if (type == kInt || type == kFloat) return 4;
  return type == kShort || type == kHalf || type == kBFloat16 ? 2 : 1;
}

constexpr bool isFloatingType(ScalarType type) {
  return type == kFloat || type == kDouble || type == kHalf || type == kBFloat16;
}

constexpr bool isComplexType(ScalarType type) {
  return type == kComplexFloat || type == kComplexDouble;
}

// The dtype of a complex number's parts. Any other dtype stays as it is.
constexpr ScalarType toRealValueType(ScalarType type) {
  if (!isComplexType(type)) return type;
  return type == kComplexFloat ? kFloat : kDouble;
}

constexpr ScalarType toComplexType(ScalarType type) {
  return toRealValueType(type) == kDouble ? kComplexDouble : kComplexFloat;
}

constexpr bool isIntegralType(ScalarType type, bool include_bool) {
  return type == kBool ? include_bool : !isFloatingType(type) && !isComplexType(type);
}

// Whether a result of type `from` may be written into a tensor of type `to`.
constexpr bool canCast(ScalarType from, ScalarType to) {
  if (isComplexType(from) || isComplexType(to)) return isComplexType(to);
  if (isFloatingType(from)) return isFloatingType(to);
  return from == kBool || to != kBool;
}

TAPER_API ScalarType promoteTypes(ScalarType a, ScalarType b);

// The name that Python uses, such as "float32".
TAPER_API const char* dtype_name(ScalarType type);

namespace detail {
// Tells std::complex without its header, which is slow to compile.
template <class T, class = void>
inline constexpr bool kIsComplex = false;
template <class T>
inline constexpr bool kIsComplex<T, std::void_t<decltype(T().imag())>> = true;
}  // namespace detail

template <class T>
constexpr ScalarType dtype_of() {
  if constexpr (std::is_const_v<T>)
    return dtype_of<std::remove_const_t<T>>();
  else if constexpr (detail::kIsComplex<T>)
    return toComplexType(dtype_of<typename T::value_type>());
  else if constexpr (std::is_same_v<T, bool>)
    return kBool;
  else if constexpr (std::is_same_v<T, uint8_t>)
    return kByte;
  else if constexpr (std::is_same_v<T, int8_t>)
    return kChar;
  else if constexpr (std::is_same_v<T, int16_t>)
    return kShort;
  else if constexpr (std::is_same_v<T, int32_t>)
    return kInt;
  else if constexpr (std::is_same_v<T, int64_t>)
    return kLong;
  else if constexpr (std::is_same_v<T, Half>)
    return kHalf;
  else if constexpr (std::is_same_v<T, BFloat16>)
    return kBFloat16;
  else if constexpr (std::is_same_v<T, float>)
    return kFloat;
  else {
    static_assert(std::is_same_v<T, double>, "no tensor has this element type");
    return kDouble;
  }
}

// What `dtype()` gives. It stands for a ScalarType, and prints as the C++ type's name.
class TAPER_API TypeMeta {
 public:
  constexpr TypeMeta() = default;
  constexpr explicit TypeMeta(ScalarType type) : type_(type) {}
  static constexpr TypeMeta fromScalarType(ScalarType type) { return TypeMeta(type); }
  template <class T>
  static constexpr TypeMeta Make() {
    return TypeMeta(dtype_of<T>());
  }
  constexpr TypeMeta& operator=(ScalarType type) {
    type_ = type;
    return *this;
  }

  constexpr operator ScalarType() const { return type_; }
  constexpr ScalarType toScalarType() const { return type_; }
  constexpr bool isScalarType(ScalarType type) const { return type == type_; }
  template <class T>
  constexpr bool Match() const {
    return type_ == dtype_of<T>();
  }
  constexpr size_t itemsize() const { return elementSize(type_); }
  std::string_view name() const;

 private:
  ScalarType type_ = kFloat;
};

// The dtype of new tensors, and of the results of floating-point ops on integers. It starts as
// float32, and holds for all threads.
TAPER_API TypeMeta get_default_dtype();
TAPER_API void set_default_dtype(TypeMeta dtype);

}  // namespace taper
