// libtorch's macros for errors and warnings.
#pragma once

#include "c10/namespaces.h"
#include "taper/messages.h"

// Before C++20 the parts cannot be absent, so TORCH_CHECK_WITH adds an empty one.
#define TAPER_CHECK_FIRST(Exception, text, condition, ...)                \
  if (!(condition)) {                                                     \
    ::taper::messages::fail_check<::taper::Exception>(text, __VA_ARGS__); \
  }

// Each takes a condition, and then the parts of a message.
#define TORCH_CHECK_WITH(Exception, ...) TAPER_CHECK_FIRST(Exception, #__VA_ARGS__, __VA_ARGS__, "")
#define TORCH_CHECK(...) TORCH_CHECK_WITH(Error, __VA_ARGS__)
#define TORCH_CHECK_INDEX(...) TORCH_CHECK_WITH(IndexError, __VA_ARGS__)
#define TORCH_CHECK_LINALG(...) TORCH_CHECK_WITH(LinAlgError, __VA_ARGS__)
#define TORCH_CHECK_NOT_IMPLEMENTED(...) TORCH_CHECK_WITH(NotImplementedError, __VA_ARGS__)
#define TORCH_CHECK_TYPE(...) TORCH_CHECK_WITH(TypeError, __VA_ARGS__)
#define TORCH_CHECK_VALUE(...) TORCH_CHECK_WITH(ValueError, __VA_ARGS__)
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define AT_ASSERT TORCH_CHECK
#define AT_ASSERTM TORCH_CHECK
#if defined(NDEBUG)
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY(...) \
  while (false) TORCH_CHECK(__VA_ARGS__)
#else
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY TORCH_CHECK
#endif

// A message may follow these with `<<`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TORCH_CHECK_OP(first, second, symbol)                                                     \
  ((first)symbol(second))                                                                         \
      ? void()                                                                                    \
      : ::taper::messages::Failure() & ::taper::messages::Failure()                               \
                                           << "expected " #first " " #symbol " " #second ", got " \
                                           << (first) << " and " << (second) << ". "
// NOLINTEND(bugprone-macro-parentheses)
#define TORCH_CHECK_EQ(first, second) TORCH_CHECK_OP(first, second, ==)
#define TORCH_CHECK_NE(first, second) TORCH_CHECK_OP(first, second, !=)
#define TORCH_CHECK_LT(first, second) TORCH_CHECK_OP(first, second, <)
#define TORCH_CHECK_LE(first, second) TORCH_CHECK_OP(first, second, <=)
#define TORCH_CHECK_GT(first, second) TORCH_CHECK_OP(first, second, >)
#define TORCH_CHECK_GE(first, second) TORCH_CHECK_OP(first, second, >=)

#define C10_THROW_ERROR(Exception, message) throw ::taper::Exception(message)
#define AT_ERROR(...) throw ::taper::Error(::taper::messages::str(__VA_ARGS__))

#define TORCH_WARN(...) ::taper::messages::warn(::taper::messages::str(__VA_ARGS__));
#define TORCH_WARN_DEPRECATION TORCH_WARN
#define TORCH_WARN_ONCE(...)                                                  \
  {                                                                           \
    [[maybe_unused]] static const bool taper_has_warned =                     \
        (::taper::messages::warn(::taper::messages::str(__VA_ARGS__)), true); \
  }
