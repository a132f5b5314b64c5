// libtorch's macros for attributes.
#pragma once

#include "taper/accessor.h"
#include "taper/api.h"

#define C10_EXPORT TAPER_API
#define C10_IMPORT TAPER_API
#define C10_API TAPER_API
#define TORCH_API TAPER_API
#define C10_HOST_DEVICE TAPER_HOST_DEVICE
#define C10_UNUSED [[maybe_unused]]
#define C10_NODISCARD [[nodiscard]]
#define C10_NOINLINE __attribute__((noinline))
#define C10_ALWAYS_INLINE __attribute__((always_inline)) inline
#define C10_RESTRICT __restrict
#define C10_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)
#define C10_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)
// NOLINTBEGIN(bugprone-macro-parentheses)
#define C10_DISABLE_COPY_AND_ASSIGN(Class) \
  Class(const Class&) = delete;            \
  Class& operator=(const Class&) = delete
// NOLINTEND(bugprone-macro-parentheses)
