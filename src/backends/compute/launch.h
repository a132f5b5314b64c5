// Launch: puts one dispatch together. Kernels index with 32 bits, and whatever does not fit, or
// exceeds the device's limits, throws NoKernel.
#pragma once

#include <array>
#include <cstring>

#include "backends/compute/commands.h"

namespace taper::compute {

int narrow(int64_t number);
Divisor divisor_of(int64_t value);
// The bits of one element of this dtype.
Words words_of(const Scalar& value, ScalarType dtype);

// float32, float16 or bfloat16, which kernels compute with as float32.
constexpr bool is_real(ScalarType dtype) { return isFloatingType(dtype) && dtype != kDouble; }

// Whether one binding can hold the operand.
bool fits(const Operand& operand, const Limits& limits);

// Whether the operand is float32 in aligned runs of four along `dim`.
bool has_vectors_along(const Operand& operand, int64_t dim);

// Strides that give the coordinate along `dim`, times `step`.
Dims counting_strides(int64_t rank, int64_t dim, int64_t step = 1);

// The first dimension with more than one element, or else the rank.
int64_t outermost_of_several(const Operand& operand);

// Calls `encode` for each half of the operands, cut along the given dimension of each. An operand
// that is absent, or whose dimension is kUncut, stays whole. The first is cut.
inline constexpr int64_t kUncut = -1;
void in_halves(Operands operands, IntArrayRef dims, const std::function<void(Operands)>& encode);

// Calls `encode` for pieces of operands of one shape, each small enough to bind.
void in_pieces(Operands operands, const Limits& limits,
               const std::function<void(Operands)>& encode);

class Launch {
 public:
  // For each slot. Those that are left empty are zero.
  using Strides = std::array<Dims, kSlots>;

  explicit Launch(Commands& commands) : commands_(commands) {}

  // An absent operand is left out.
  void bind(int slot, const Operand& operand);
  int add_check(Commands::Complaint complaint);
  void set_vector(int slot, bool is_vector = true);
  void set_long(bool is_long) { dispatch_.is_long = is_long; }

  // The first call gives the outer nest, and the second the inner. Loops are ordered by the strides
  // `order`, and joined where possible. Gives the number of steps.
  int add_nest(IntArrayRef sizes, const Strides& strides, IntArrayRef order);

  // The innermost loop of the latest nest, and whether that nest has no other.
  const Loop& innermost() const { return dispatch_.header.loops[nest_start_]; }
  bool is_flat() const { return dispatch_.header.all_loops == nest_start_ + 1; }
  bool is_bound(int slot) const { return dispatch_.slots[slot].address != nullptr; }
  const Header& header() const { return dispatch_.header; }
  // Whether the slot is float32 in aligned runs of four along the innermost loop.
  bool has_vectors(int slot) const;
  // The same for any dtype that `load_packed` takes.
  bool is_packed(int slot) const;
  // Makes the innermost loop take four steps at a time.
  void step_by_quads();

  template <class Parameters>
  void run_groups(const Kernel& kernel, int64_t groups, const Parameters& parameters) {
    static_assert(sizeof(Parameters) <= Dispatch::kMostParameterBytes);
    std::memcpy(dispatch_.parameters.data(), &parameters, sizeof(Parameters));
    add_dispatch(kernel, groups);
  }

  template <class Parameters>
  void run_threads(const Kernel& kernel, int64_t threads, const Parameters& parameters) {
    run_groups(kernel, ceil_div(narrow(threads), kThreads), parameters);
  }

 private:
  void add_dispatch(const Kernel& kernel, int64_t groups);

  Commands& commands_;
  Dispatch dispatch_;
  int nest_start_ = 0;
};

}  // namespace taper::compute
