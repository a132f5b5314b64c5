// Discrete Fourier transforms along one dimension.
#pragma once

#include <cstdint>
#include <memory>

#include "backends/cpu/isa.h"
#include "core/operand.h"

namespace taper::cpu {

// Of the n numbers in a real signal's spectrum, the first n / 2 + 1 determine the others.
enum class FourierKind : uint8_t {
  kForward,
  kInverse,
  kFromReal,  // forward; it writes as much of the spectrum as the output holds
  kToReal,    // inverse; it reads the first n / 2 + 1 numbers
};

// A transform of one kind and length, for several lines at once. It is immutable, so threads may
// share it.
class FourierTables {
 public:
  // A buffer is [numbers, real and imaginary, lanes] of `dtype`, with a line in each lane.
  struct Buffer {
    ScalarType dtype;
    int64_t lanes;
    int64_t numbers;
  };

  FourierTables(FourierKind transform_kind, int64_t signal_length)
      : kind(transform_kind), length(signal_length) {}
  FourierTables(const FourierTables&) = delete;
  FourierTables& operator=(const FourierTables&) = delete;
  virtual ~FourierTables() = default;

  // A real signal of even length is transformed as half as many complex numbers, and lies in a
  // buffer as those. One of odd length fills the real parts.
  bool is_packed() const {
    return (kind == FourierKind::kFromReal || kind == FourierKind::kToReal) && length % 2 == 0;
  }

  bool is_inverse() const { return kind == FourierKind::kInverse || kind == FourierKind::kToReal; }

  virtual Buffer buffer() const = 0;
  // Transforms the buffer `lines` in place. kFromReal gives the whole spectrum only if `mirrors`.
  // The first number of `spare` is then finite only in the lanes whose lines were.
  virtual void run(void* lines, void* spare, double scale, bool mirrors) const = 0;

  const FourierKind kind;
  const int64_t length;
};

// For `lines` signals of float32 or float64.
std::shared_ptr<const FourierTables> make_fourier_tables(FourierKind kind, int64_t length,
                                                         ScalarType dtype, int64_t lines);

// The length of the library's transform that serves `length` complex numbers.
int64_t fourier_engine_length(int64_t length);
// Whether the length has no prime factor above 5.
bool has_fast_factors(int64_t length);

TAPER_SIMD_DECLARE(FourierTables* new_fourier_lanes(FourierKind kind, int64_t length);)

// Both operands are float32, or both float64. Each has a last dimension for the parts of a number,
// of size 2 or, for a real signal, 1. Results are multiplied by `scale`.
void fourier_transform(const FourierTables& tables, int64_t dim, double scale, const Operand& input,
                       const Operand& output);

}  // namespace taper::cpu
