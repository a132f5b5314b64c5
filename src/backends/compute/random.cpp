// Random numbers, from the vendor's library.
#include <atomic>

#include "backends/compute/encoders.h"
#include "backends/compute/launch.h"
#include "backends/cpu/element_kernels.h"

namespace taper::compute {
namespace {

constinit std::atomic<uint64_t> current_seed{0};
constinit std::atomic<uint64_t> seed_count{0};

// Gives the numbers, contiguous, in scratch memory.
void* draw(Commands& commands, bool is_normal, const Operand& output) {
  require(!commands.will_be_replayed() && output.dtype == kFloat &&
          commands.gpu().driver().has_random());
  const size_t count = round_up(output.numel(), 4);
  void* numbers = commands.scratch(count * sizeof(float));
  commands.add(LibraryRandom{is_normal, current_seed,
                             commands.gpu().take_random_numbers(seed_count, count), numbers,
                             count});
  return numbers;
}

}  // namespace

void seed_random(uint64_t seed) {
  current_seed = seed;
  ++seed_count;
}

void fill_normal(Commands& commands, const Operand& output) {
  const Dims strides = contiguous_strides(output.sizes);
  copy(commands, {draw(commands, true, output), kFloat, output.sizes, strides}, output);
}

// x - floor(x) turns the library's 1 into 0.
void fill_uniform(Commands& commands, const Operand& output) {
  using Source = cpu::Chain::Source;
  const cpu::Chain fraction{
      .steps = {{&cpu::kernels::kFloor},
                {&cpu::kernels::kSubtract, {Source{Source::kInput}, Source{Source::kStep}}}}};
  const Dims strides = contiguous_strides(output.sizes);
  run_chain(commands, fraction,
            Operand{draw(commands, false, output), kFloat, output.sizes, strides}, output);
}

}  // namespace taper::compute
