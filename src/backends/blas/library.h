// Library: a loaded BLAS or LAPACK, and calls to its Fortran routines.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <type_traits>

#include "backends/blas/vendor.h"
#include "core/parallel.h"
#include "core/platform.h"
#include "taper/blas.h"

namespace taper::blas {

// NOLINTBEGIN(readability-identifier-naming): Fortran's names.
enum class Routine : uint8_t {
#define TAPER_BLAS_ROUTINE(name) name,
#define TAPER_LAPACK_ROUTINE(name) name,
#include "backends/blas/routines.inc"
#undef TAPER_BLAS_ROUTINE
#undef TAPER_LAPACK_ROUTINE
  kCount
};
// NOLINTEND(readability-identifier-naming)

enum class Role : bool { kBlas, kLapack };

// With fewer multiply-adds, a library's own threads do not pay.
inline constexpr int64_t kSmallWork = int64_t{1} << 21;

class Library {
 public:
  // `blas` serves the library's products, and `vendor`, which outlives it, made that.
  Library(const Symbols& symbols, const Symbols& blas, Role role, const Vendor& vendor,
          AlgebraLibrary description);

  // Calls the routine in T's precision, on at most taper's number of threads. Give numbers and
  // letters by value, as int64_t, T and char, and arrays by pointer. An integer is passed in eight
  // bytes, which a little-endian library of either width reads rightly; an array of integers must
  // have the library's own width. Throws if the library lacks the routine, or an integer is too
  // large for it.
  template <std::floating_point T, class... Arguments>
  void call(Routine routine, Arguments... arguments) const {
    void* address = find(routine, std::is_same_v<T, double>);
    (check_fits(arguments), ...);
    std::unique_lock lock(serial_calls(), std::defer_lock);
    std::optional<platform::KeptArithmetic> kept;
    if (!is_reentrant_) {
      lock.lock();
      kept.emplace();
    }
    const Vendor::ThreadLimit limit(vendor_, is_small(arguments...) ? 1 : available_threads());
    // Fortran takes the length of each letter after the rest. No routine has more than four.
    constexpr size_t kOne = 1;
    using Function = void(decltype(by_reference(arguments))..., size_t, size_t, size_t, size_t);
    reinterpret_cast<Function*>(address)(by_reference(arguments)..., kOne, kOne, kOne, kOne);
  }

  bool has(Routine routine, bool is_double) const {
    return routines_[size_t(routine)][is_double ? 1 : 0] != nullptr;
  }
  int integer_bytes() const { return description_.integer_bits / 8; }
  // Otherwise calls wait for each other, so spreading them over threads gains nothing.
  bool is_reentrant() const { return is_reentrant_; }

  // All but what was requested.
  AlgebraLibrary describe() const;

 private:
  template <class T>
  static auto by_reference(T& argument) {
    static_assert(std::is_pointer_v<T> || std::is_floating_point_v<T> || std::is_same_v<T, char> ||
                  std::is_same_v<T, int64_t>);
    if constexpr (std::is_pointer_v<T>) {
      return argument;
    } else {
      return &argument;
    }
  }

  // A routine's sizes come before its other integers, and its work is about the product of three.
  // BLIS would start its threads for the least of it.
  template <class... Arguments>
  static bool is_small(Arguments... arguments) {
    std::array<double, sizeof...(Arguments) + 3> sizes{};
    size_t count = 0;
    const auto note = [&]<class T>(T argument) {
      if constexpr (std::is_same_v<T, int64_t>) sizes[count++] = double(argument);
    };
    (note(arguments), ...);
    return sizes[0] * sizes[1] * sizes[count > 2 ? 2 : 0] < kSmallWork;
  }

  template <class T>
  void check_fits(T argument) const {
    if constexpr (std::is_same_v<T, int64_t>) {
      if (argument > INT32_MAX) check_wide(argument);
    }
  }

  void check_wide(int64_t number) const;
  void* find(Routine routine, bool is_double) const;
  static std::mutex& serial_calls();

  const Vendor& vendor_;
  AlgebraLibrary description_;
  bool is_reentrant_;
  std::array<std::array<void*, 2>, size_t(Routine::kCount)> routines_{};
};

// A build from an op list has the code that loads and calls a BLAS only if it was configured with
// one.
#if defined(TAPER_OPENS_NO_BLAS)
inline constexpr bool kOpensBlas = false;
#else
inline constexpr bool kOpensBlas = true;
#endif

// The BLAS for eager products, or null for taper's own kernels. It is loaded at the first call.
// Throws if the one that was asked for cannot be.
const Library* chosen_blas();

// The process's LAPACK, loaded at the first call. Throws, naming what to install, if it has none.
const Library& lapack();

}  // namespace taper::blas
