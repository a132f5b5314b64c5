// Declares an elementwise op together with its in-place form, whose name ends in an underscore.
#pragma once

#include "taper/tensor_base.h"

// The arguments after the name are the parameters after `self`.
#define TAPER_FORMS(name, ...)                            \
  TAPER_API Tensor name(const Tensor& self, __VA_ARGS__); \
  TAPER_API Tensor& name##_(Tensor& self, __VA_ARGS__);

#define TAPER_UNARY_FORMS(name)              \
  TAPER_API Tensor name(const Tensor& self); \
  TAPER_API Tensor& name##_(Tensor& self);

#define TAPER_BINARY_FORMS(name)         \
  TAPER_FORMS(name, const Tensor& other) \
  TAPER_FORMS(name, const Scalar& other)

// In a mixin: a method for all the overloads of a function.
#define TAPER_METHOD(name) TAPER_METHOD_AS(name, name)
#define TAPER_METHOD_FORMS(name) TAPER_METHOD(name) TAPER_IN_PLACE_METHOD_AS(name##_, name##_)

#define TAPER_METHOD_AS(method, function)         \
  template <class... Arguments>                   \
  T method(const Arguments&... arguments) const { \
    return taper::function(self(), arguments...); \
  }

// As in libtorch, a constant handle does not make the elements constant.
#define TAPER_IN_PLACE_METHOD_AS(method, function)                \
  template <class... Arguments>                                   \
  T& method(const Arguments&... arguments) const {                \
    return taper::function(const_cast<T&>(self()), arguments...); \
  }

// In a mixin: an operator between tensors, or with a number on either side. With the number on the
// left, it calls `reflected(tensor, number)`.
#define TAPER_OPERATOR(symbol, name, reflected)                                       \
  friend T operator symbol(const T& a, const T& b) { return taper::name(a, b); }      \
  friend T operator symbol(const T& a, const Scalar& b) { return taper::name(a, b); } \
  friend T operator symbol(const Scalar& a, const T& b) { return taper::reflected(b, a); }

#define TAPER_ASSIGNMENT(symbol, name)                                                       \
  T& operator symbol(const T & other) { return taper::name(static_cast<T&>(*this), other); } \
  T& operator symbol(const Scalar & other) { return taper::name(static_cast<T&>(*this), other); }
