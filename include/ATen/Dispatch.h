// The AT_DISPATCH macros, which call a lambda with `scalar_t` as the C++ type of a dtype.
#pragma once

#include "c10/util/Exception.h"
#include "taper/element_types.h"

#define AT_DISPATCH_SWITCH(dtype, name, ...)                                      \
  [&] {                                                                           \
    switch (const ::taper::ScalarType taper_dispatched =                          \
                ::taper::TensorOptions(dtype).dtype_opt().value()) {              \
      __VA_ARGS__                                                                 \
      default:                                                                    \
        TORCH_CHECK_NOT_IMPLEMENTED(false, '"', name, "\" not implemented for '", \
                                    taper_dispatched, "'");                       \
    }                                                                             \
  }()

#define AT_PRIVATE_CASE_TYPE_USING_HINT(dtype, alias, ...)                     \
  case dtype: {                                                                \
    using alias [[maybe_unused]] = ::taper::impl::ScalarTypeToCPPTypeT<dtype>; \
    return __VA_ARGS__();                                                      \
  }
#define AT_DISPATCH_CASE(dtype, ...) AT_PRIVATE_CASE_TYPE_USING_HINT(dtype, scalar_t, __VA_ARGS__)
#define TAPER_DISPATCH_PAIR(first, second, ...) \
  AT_DISPATCH_CASE(::taper::first, __VA_ARGS__) AT_DISPATCH_CASE(::taper::second, __VA_ARGS__)

#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...)     \
  TAPER_DISPATCH_PAIR(kByte, kChar, __VA_ARGS__) \
  TAPER_DISPATCH_PAIR(kShort, kInt, __VA_ARGS__) AT_DISPATCH_CASE(::taper::kLong, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES(...) TAPER_DISPATCH_PAIR(kFloat, kDouble, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...) \
  TAPER_DISPATCH_PAIR(kHalf, kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_COMPLEX_TYPES(...) \
  TAPER_DISPATCH_PAIR(kComplexFloat, kComplexDouble, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...) \
  AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_AND_COMPLEX_TYPES(...) \
  AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_COMPLEX_TYPES(__VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES_AND_COMPLEX(...) \
  AT_DISPATCH_CASE_ALL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_COMPLEX_TYPES(__VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND_HALF(...) \
  AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE(::taper::kHalf, __VA_ARGS__)

// A group of dtypes, and one, two or three more.
#define TAPER_DISPATCH_AND1(group, a, dtype, name, ...) \
  AT_DISPATCH_SWITCH(dtype, name,                       \
                     AT_DISPATCH_CASE_##group(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__))
#define TAPER_DISPATCH_AND2(group, a, b, dtype, name, ...)                                  \
  AT_DISPATCH_SWITCH(dtype, name,                                                           \
                     AT_DISPATCH_CASE_##group(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__) \
                         AT_DISPATCH_CASE(b, __VA_ARGS__))
#define TAPER_DISPATCH_AND3(group, a, b, c, dtype, name, ...)                               \
  AT_DISPATCH_SWITCH(dtype, name,                                                           \
                     AT_DISPATCH_CASE_##group(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__) \
                         AT_DISPATCH_CASE(b, __VA_ARGS__) AT_DISPATCH_CASE(c, __VA_ARGS__))

#define AT_DISPATCH_INTEGRAL_TYPES(dtype, name, ...) \
  AT_DISPATCH_SWITCH(dtype, name, AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__))
#define AT_DISPATCH_FLOATING_TYPES(dtype, name, ...) \
  AT_DISPATCH_SWITCH(dtype, name, AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__))
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(dtype, name, ...) \
  AT_DISPATCH_SWITCH(dtype, name, AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(__VA_ARGS__))
#define AT_DISPATCH_COMPLEX_TYPES(dtype, name, ...) \
  AT_DISPATCH_SWITCH(dtype, name, AT_DISPATCH_CASE_COMPLEX_TYPES(__VA_ARGS__))
#define AT_DISPATCH_ALL_TYPES(dtype, name, ...) \
  AT_DISPATCH_SWITCH(dtype, name, AT_DISPATCH_CASE_ALL_TYPES(__VA_ARGS__))
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES(dtype, name, ...) \
  AT_DISPATCH_SWITCH(dtype, name, AT_DISPATCH_CASE_FLOATING_AND_COMPLEX_TYPES(__VA_ARGS__))
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX(dtype, name, ...) \
  AT_DISPATCH_SWITCH(dtype, name, AT_DISPATCH_CASE_ALL_TYPES_AND_COMPLEX(__VA_ARGS__))
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(dtype, name, ...) \
  AT_DISPATCH_SWITCH(dtype, name, AT_DISPATCH_CASE_FLOATING_TYPES_AND_HALF(__VA_ARGS__))

#define AT_DISPATCH_INTEGRAL_TYPES_AND(...) TAPER_DISPATCH_AND1(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(...) TAPER_DISPATCH_AND1(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(...) TAPER_DISPATCH_AND2(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(...) TAPER_DISPATCH_AND3(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_COMPLEX_TYPES_AND(...) TAPER_DISPATCH_AND1(COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(...) TAPER_DISPATCH_AND1(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(...) TAPER_DISPATCH_AND2(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(...) TAPER_DISPATCH_AND3(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND1(...) \
  TAPER_DISPATCH_AND1(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND2(...) \
  TAPER_DISPATCH_AND2(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND3(...) \
  TAPER_DISPATCH_AND3(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND(...) \
  TAPER_DISPATCH_AND1(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND2(...) \
  TAPER_DISPATCH_AND2(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND3(...) \
  TAPER_DISPATCH_AND3(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)

// Here the type is `index_t`.
#define AT_DISPATCH_INDEX_TYPES(dtype, name, ...)                                         \
  AT_DISPATCH_SWITCH(dtype, name,                                                         \
                     AT_PRIVATE_CASE_TYPE_USING_HINT(::taper::kInt, index_t, __VA_ARGS__) \
                         AT_PRIVATE_CASE_TYPE_USING_HINT(::taper::kLong, index_t, __VA_ARGS__))
