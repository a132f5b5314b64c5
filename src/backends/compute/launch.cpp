#include "backends/compute/launch.h"

#include <algorithm>
#include <bit>

#include "backends/cpu/loop_nest.h"
#include "core/dispatch.h"

namespace taper::compute {
namespace {

// A kernel may step a little past a count before it compares.
constexpr int64_t kMostCount = INT32_MAX - (1 << 20);
// HIP counts the threads of a launch in 32 bits.
constexpr int64_t kMostGroups = UINT32_MAX / kThreads;

bool is_quad_aligned(const void* address, ScalarType dtype) {
  return reinterpret_cast<uintptr_t>(address) % (4 * elementSize(dtype)) == 0;
}

}  // namespace

int narrow(int64_t number) {
  require(number >= -kMostCount && number <= kMostCount);
  return int(number);
}

// Granlund and Montgomery's method, for numbers below 2^31.
Divisor divisor_of(int64_t value) {
  const auto divisor = uint64_t(narrow(value));
  const int shift = int(std::bit_width(divisor - 1));
  return {int(divisor), uint((((uint64_t{1} << shift) - divisor) << 32) / divisor + 1), shift};
}

Words words_of(const Scalar& value, ScalarType dtype) {
  Words words{};
  with_dtype(dtype, [&]<class T>() {
    const T element = value.to<T>();
    std::memcpy(&words, &element, sizeof(T));
  });
  return words;
}

bool fits(const Operand& operand, const Limits& limits) {
  return !operand.present() ||
         (spanned_bytes(operand) <= limits.binding_bytes && operand.numel() <= kMostCount &&
          extent(operand.sizes, operand.strides) <= kMostCount);
}

bool has_vectors_along(const Operand& operand, int64_t dim) {
  if (!operand.present() || operand.dtype != kFloat || !is_quad_aligned(operand.data, kFloat) ||
      operand.stride(dim) != 1 || operand.size(dim) % 4 != 0) {
    return false;
  }
  for (int64_t other = 0; other < operand.dim(); ++other) {
    if (other != dim && operand.size(other) > 1 && operand.stride(other) % 4 != 0) return false;
  }
  return true;
}

Dims counting_strides(int64_t rank, int64_t dim, int64_t step) {
  Dims strides(rank);
  strides[dim] = step;
  return strides;
}

int64_t outermost_of_several(const Operand& operand) {
  return std::ranges::find_if(operand.sizes, [](int64_t size) { return size > 1; }) -
         operand.sizes.begin();
}

void in_halves(Operands operands, IntArrayRef dims, const std::function<void(Operands)>& encode) {
  const int64_t size = operands[0].size(dims[0]);
  require(size > 1);
  // Whole quads keep the second half aligned.
  const int64_t middle = size > 8 ? round_up(size / 2, 4) : size / 2;
  for (const auto& [first, count] : {std::pair{int64_t{0}, middle}, {middle, size - middle}}) {
    std::vector<Operand> halves = operands.vec();
    std::vector<Dims> sizes(halves.size());
    for (size_t i = 0; i < halves.size(); ++i) {
      if (!halves[i].present() || dims[i] == kUncut) continue;
      sizes[i] = halves[i].sizes;
      sizes[i][dims[i]] = count;
      halves[i].sizes = sizes[i];
      halves[i].data = halves[i].at(first * halves[i].stride(dims[i]));
    }
    encode(halves);
  }
}

void in_pieces(Operands operands, const Limits& limits,
               const std::function<void(Operands)>& encode) {
  const auto* large = std::ranges::find_if_not(
      operands, [&](const Operand& operand) { return fits(operand, limits); });
  if (large == operands.end()) return encode(operands);
  const auto reach = [&](int64_t dim) { return (large->size(dim) - 1) * large->stride(dim); };
  int64_t widest = 0;
  for (int64_t dim = 1; dim < large->dim(); ++dim) {
    if (reach(dim) > reach(widest)) widest = dim;
  }
  in_halves(operands, Dims(operands.size(), widest),
            [&](Operands halves) { in_pieces(halves, limits, encode); });
}

void Launch::bind(int slot, const Operand& operand) {
  if (!operand.present()) return;
  require(fits(operand, commands_.limits()));
  dispatch_.slots[slot] = {operand.data, spanned_bytes(operand)};
  dispatch_.header.dtypes[slot] = int(operand.dtype);
}

int Launch::add_check(Commands::Complaint complaint) {
  const int check = commands_.add_check(std::move(complaint));
  dispatch_.slots[kFault] = commands_.fault_record();
  return check;
}

void Launch::set_vector(int slot, bool is_vector) {
  dispatch_.header.vector_slots |= int{is_vector} << slot;
}

int Launch::add_nest(IntArrayRef sizes, const Strides& strides, IntArrayRef order) {
  using Nest = cpu::LoopNest<kSlots + 1>;
  const int count = narrow(element_count(sizes));
  require(count > 0);
  const Dims zeros(sizes.size());
  std::array<IntArrayRef, kSlots + 1> all{order};
  for (int slot = 0; slot < kSlots; ++slot) {
    all[slot + 1] = strides[slot].empty() ? zeros : strides[slot];
  }
  Nest nest(sizes, all, Nest::kByFirstStrides);
  Header& header = dispatch_.header;
  nest_start_ = header.all_loops;
  do {
    require(header.all_loops < kMostLoops);
    const Nest::Loop taken = nest.take_innermost();
    Loop& loop = header.loops[header.all_loops++];
    loop.size = divisor_of(taken.size);
    for (int slot = 0; slot < kSlots; ++slot) loop.strides[slot] = narrow(taken.strides[slot + 1]);
  } while (!nest.loops().empty());
  if (nest_start_ == 0) header.outer_loops = header.all_loops;
  return count;
}

bool Launch::has_vectors(int slot) const {
  return dispatch_.header.dtypes[slot] == kTypeFloat && is_packed(slot);
}

bool Launch::is_packed(int slot) const {
  const Header& header = dispatch_.header;
  for (int i = 0; i < header.all_loops; ++i) {
    if (i != nest_start_ && header.loops[i].strides[slot] % 4 != 0) return false;
  }
  const auto dtype = ScalarType(header.dtypes[slot]);
  return (is_real(dtype) || dtype == kBool) &&
         is_quad_aligned(dispatch_.slots[slot].address, dtype) && innermost().strides[slot] == 1 &&
         innermost().size.value % 4 == 0;
}

void Launch::step_by_quads() {
  Loop& loop = dispatch_.header.loops[nest_start_];
  loop.size = divisor_of(loop.size.value / 4);
  for (int& stride : loop.strides) stride *= 4;
}

void Launch::add_dispatch(const Kernel& kernel, int64_t groups) {
  require(groups <= kMostGroups);
  dispatch_.kernel = &kernel;
  dispatch_.groups = uint32_t(groups);
  commands_.add(dispatch_);
}

}  // namespace taper::compute
