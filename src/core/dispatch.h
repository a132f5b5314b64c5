// From a run-time dtype to a C++ type.
#pragma once

#include "core/check.h"
#include "taper/dtype.h"

namespace taper {

// Calls `function.operator()<T>()`, as in `with_dtype(type, [&]<class T>() { ... })`.
template <class Function>
decltype(auto) with_dtype(ScalarType type, const Function& function) {
  switch (type) {
    case kBool: return function.template operator()<bool>();
    case kByte: return function.template operator()<uint8_t>();
    case kChar: return function.template operator()<int8_t>();
    case kShort: return function.template operator()<int16_t>();
    case kInt: return function.template operator()<int32_t>();
    case kLong: return function.template operator()<int64_t>();
    case kHalf: return function.template operator()<Half>();
    case kBFloat16: return function.template operator()<BFloat16>();
    case kFloat: return function.template operator()<float>();
    case kDouble: return function.template operator()<double>();
    default: fail("expected real numbers, got ", type);
  }
}

// For kernels that only move elements: T is the unsigned integer as wide as `type`.
template <class Function>
decltype(auto) with_element_size(ScalarType type, const Function& function) {
  switch (elementSize(type)) {
    case 1: return function.template operator()<uint8_t>();
    case 2: return function.template operator()<uint16_t>();
    case 4: return function.template operator()<uint32_t>();
    default: return function.template operator()<uint64_t>();
  }
}

// Arithmetic is done in one of three types, so that no kernel is instantiated for ten.
constexpr ScalarType compute_type(ScalarType type) {
  if (!isFloatingType(type)) return kLong;
  return type == kDouble ? kDouble : kFloat;
}

}  // namespace taper
