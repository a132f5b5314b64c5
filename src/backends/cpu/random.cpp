#include "backends/cpu/random.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <numbers>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <utility>

#include "backends/cpu/copy.h"

namespace taper::cpu {
namespace {

class Generator {
 public:
  explicit Generator(uint64_t seed) : engine_(static_cast<uint32_t>(seed)) {}

  uint64_t bits(bool wide) {
    const uint64_t first = engine_();
    return wide ? first << 32 | engine_() : first;
  }

  // A multiple of 2^-digits below 1.
  template <class T>
  T uniform() {
    constexpr int kDigits = std::numeric_limits<T>::digits;
    constexpr uint64_t kSteps = uint64_t{1} << kDigits;
    return T(bits(kDigits > 32) & (kSteps - 1)) / T(kSteps);
  }

  // The Box-Muller transform gives two values at a time.
  double normal() {
    if (spare_normal_) return std::exchange(spare_normal_, std::nullopt).value_or(0);
    const double angle = 2 * std::numbers::pi * uniform<double>();
    const double radius = std::sqrt(-2 * std::log1p(-uniform<double>()));
    spare_normal_ = radius * std::sin(angle);
    return radius * std::cos(angle);
  }

 private:
  std::mt19937 engine_;
  std::optional<double> spare_normal_;
};

constinit std::mutex generator_mutex;

Generator& generator() {
  constexpr uint64_t kDefaultSeed = 67280421310721;
  static Generator instance(kDefaultSeed);
  return instance;
}

// `draw(generator, values)` writes the output's elements as T, in row-major order.
template <class T, class Draw>
void generate(const Operand& output, const Draw& draw) {
  const Staged staged(output, Staged::kWrite, dtype_of<T>());
  {
    const std::lock_guard lock(generator_mutex);
    draw(generator(), std::span<T>(staged->as<T>(), output.numel()));
  }
  staged.commit();
}

template <class T>
void draw_uniform(Generator& source, std::span<T> values) {
  for (T& value : values) value = source.uniform<T>();
}

// Pairs each uniform value in the first half of the block with one in the second.
template <class T>
void make_normal(std::span<T> block) {
  const size_t half = block.size() / 2;
  for (size_t i = 0; i < half; ++i) {
    const T radius = std::sqrt(-2 * std::log(1 - block[i]));
    const T angle = 2 * std::numbers::pi_v<T> * block[half + i];
    block[i] = radius * std::cos(angle);
    block[half + i] = radius * std::sin(angle);
  }
}

template <class T>
void draw_normal(Generator& source, std::span<T> values, bool in_blocks, ScalarType dtype) {
  constexpr size_t kBlock = 16;
  if (!in_blocks || values.size() < kBlock) {
    for (T& value : values) value = static_cast<T>(source.normal());
    return;
  }
  // The last block draws again for what is left over. For 16-bit floats, that is its only draw.
  const size_t unused = dtype == dtype_of<T>() ? 0 : values.size() % kBlock;
  draw_uniform(source, values.first(values.size() - unused));
  for (size_t i = 0; i + kBlock <= values.size(); i += kBlock) {
    make_normal(values.subspan(i, kBlock));
  }
  if (values.size() % kBlock == 0) return;
  draw_uniform(source, values.last(kBlock));
  make_normal(values.last(kBlock));
}

}  // namespace

void seed_random(uint64_t seed) {
  const std::lock_guard lock(generator_mutex);
  generator() = Generator(seed);
}

void fill_uniform(const Operand& output) {
  if (output.dtype == kDouble) return generate<double>(output, draw_uniform<double>);
  if (output.dtype == kFloat) return generate<float>(output, draw_uniform<float>);
  // PyTorch draws float32, and gives 0 for what would round up to 1.
  const float rounds_to_one = output.dtype == kHalf ? 1 - 0x1p-12F : 1 - 0x1p-9F;
  generate<float>(output, [&](Generator& source, std::span<float> values) {
    draw_uniform(source, values);
    std::ranges::replace_if(values, [&](float value) { return value >= rounds_to_one; }, 0.0F);
  });
}

void fill_normal(bool in_blocks, const Operand& output) {
  const auto draw = [&](Generator& source, auto values) {
    draw_normal(source, values, in_blocks, output.dtype);
  };
  if (output.dtype == kDouble) return generate<double>(output, draw);
  generate<float>(output, draw);
}

void fill_random_integers(int64_t low, int64_t high, const Operand& output) {
  const auto first = static_cast<uint64_t>(low);
  const uint64_t range = static_cast<uint64_t>(high) - first;
  // The remainder of 32 bits would favour the small values of a wide range.
  const bool wide = range >= uint64_t{1} << 28;
  generate<int64_t>(output, [&](Generator& source, std::span<int64_t> values) {
    for (int64_t& value : values) value = static_cast<int64_t>(first + source.bits(wide) % range);
  });
}

void fill_permutation(const Operand& output) {
  generate<int64_t>(output, [](Generator& source, std::span<int64_t> values) {
    const bool wide = values.size() >= std::numeric_limits<uint32_t>::max() / 20;
    std::iota(values.begin(), values.end(), 0);
    for (size_t i = 0; i + 1 < values.size(); ++i) {
      std::swap(values[i], values[i + source.bits(wide) % (values.size() - i)]);
    }
  });
}

}  // namespace taper::cpu
