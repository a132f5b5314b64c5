#include "backends/cpu/random.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <numbers>
#include <numeric>
#include <random>
#include <span>
#include <utility>

#include "backends/cpu/copy.h"
#include "core/check.h"

namespace taper::cpu {
namespace {

constexpr int kWords = RandomState::kWords;

template <class T>
constexpr uint64_t kSteps = uint64_t{1} << std::numeric_limits<T>::digits;

// A multiple of 2^-digits below 1.
template <class T>
T to_uniform(uint64_t bits) {
  return T(int64_t(bits & (kSteps<T> - 1))) / T(kSteps<T>);
}

// Reads a state, and moves it on.
class Stream {
 public:
  explicit Stream(RandomState& state) : state_(state), next_(kWords + 1 - state.left) {}
  ~Stream() {
    state_.left = kWords + 1 - next_;
    state_.next = next_;
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  // Sets each value to `convert` of the next 32 bits, or 64 if `Wide`.
  template <bool Wide, class T, class Convert>
  void fill(std::span<T> values, const Convert& convert) {
    constexpr size_t kEach = Wide ? 2 : 1;
    std::array<uint64_t, 512> drawn;
    while (!values.empty()) {
      const size_t count = std::min(values.size(), drawn.size() / kEach);
      draw(std::span(drawn).first(count * kEach));
      T* const to = values.data();
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) {
        to[i] = convert(Wide ? drawn[2 * i] << 32 | drawn[2 * i + 1] : drawn[i]);
      }
      values = values.subspan(count);
    }
  }

  uint64_t bits(bool wide) {
    std::array<uint64_t, 2> drawn{};
    draw(std::span(drawn).last(wide ? 2 : 1));
    return drawn[0] << 32 | drawn[1];
  }

  // The Box-Muller transform gives two values at a time.
  double normal() {
    if (std::exchange(state_.has_spare_normal, 0) != 0)
      return std::exchange(state_.spare_normal, 0);
    const double angle = 2 * std::numbers::pi * to_uniform<double>(bits(true));
    const double radius = std::sqrt(-2 * std::log1p(-to_uniform<double>(bits(true))));
    state_.spare_normal = radius * std::sin(angle);
    state_.has_spare_normal = 1;
    return radius * std::cos(angle);
  }

 private:
  void draw(std::span<uint64_t> values) {
    while (!values.empty()) {
      if (next_ == kWords) {
        TAPER_SIMD(twist)(state_.words.data());
        next_ = 0;
      }
      const int count = int(std::min<size_t>(values.size(), kWords - next_));
      TAPER_SIMD(temper)(&state_.words[next_], count, values.data());
      next_ += count;
      values = values.subspan(count);
    }
  }

  RandomState& state_;
  int next_;
};

constinit thread_local CPUGeneratorImpl* chosen_generator = nullptr;

// `draw(stream, values)` writes the output's elements as T, in row-major order.
template <class T, class Draw>
void generate(const Operand& output, const Draw& draw) {
  const Staged staged(output, Staged::kWrite, dtype_of<T>());
  {
    CPUGeneratorImpl& generator = chosen_generator != nullptr
                                      ? *chosen_generator
                                      : taper::detail::getDefaultCPUGenerator().impl();
    const std::lock_guard lock(generator.mutex);
    Stream stream(generator.state);
    draw(stream, std::span<T>(staged->as<T>(), output.numel()));
  }
  staged.commit();
}

template <class T>
void draw_uniform(Stream& source, std::span<T> values) {
  source.fill<sizeof(T) == 8>(values, [](uint64_t bits) { return to_uniform<T>(bits); });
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
void draw_normal(Stream& source, std::span<T> values, bool in_blocks, ScalarType dtype) {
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

RandomState::RandomState(uint64_t first_seed) : seed(first_seed) {
  auto word = static_cast<uint32_t>(seed);
  for (uint32_t i = 0; i < kWords; ++i) {
    words[i] = word;
    word = 1812433253U * (word ^ (word >> 30)) + i + 1;
  }
}

bool RandomState::is_valid() const { return seeded != 0 && left > 0 && left <= kWords; }

GeneratorScope::GeneratorScope(const OptionalGenerator& generator) : previous_(chosen_generator) {
  if (generator && generator->defined()) chosen_generator = &generator->impl();
}

GeneratorScope::~GeneratorScope() { chosen_generator = previous_; }

bool GeneratorScope::is_active() { return chosen_generator != nullptr; }

void fill_uniform(const Operand& output) {
  if (output.dtype == kDouble) return generate<double>(output, draw_uniform<double>);
  if (output.dtype == kFloat) return generate<float>(output, draw_uniform<float>);
  // PyTorch draws float32, and gives 0 for what would round up to 1.
  const float rounds_to_one = output.dtype == kHalf ? 1 - 0x1p-12F : 1 - 0x1p-9F;
  generate<float>(output, [&](Stream& source, std::span<float> values) {
    draw_uniform(source, values);
    std::ranges::replace_if(values, [&](float value) { return value >= rounds_to_one; }, 0.0F);
  });
}

void fill_bernoulli(double probability, const Operand& output) {
  const auto bound = static_cast<uint64_t>(std::ceil(probability * kSteps<double>));
  generate<bool>(output, [&](Stream& source, std::span<bool> values) {
    source.fill<true>(values,
                      [bound](uint64_t bits) { return (bits & (kSteps<double> - 1)) < bound; });
  });
}

void fill_normal(bool in_blocks, const Operand& output) {
  const auto draw = [&](Stream& source, auto values) {
    draw_normal(source, values, in_blocks, output.dtype);
  };
  if (output.dtype == kDouble) return generate<double>(output, draw);
  generate<float>(output, draw);
}

void fill_random_integers(int64_t low, uint64_t count, bool wide, const Operand& output) {
  generate<int64_t>(output, [&](Stream& source, std::span<int64_t> values) {
    for (int64_t& value : values) {
      const uint64_t bits = source.bits(wide);
      value = static_cast<int64_t>(count == 0 ? bits : static_cast<uint64_t>(low) + bits % count);
    }
  });
}

void fill_permutation(const Operand& output) {
  generate<int64_t>(output, [](Stream& source, std::span<int64_t> values) {
    const bool wide = values.size() >= std::numeric_limits<uint32_t>::max() / 20;
    std::iota(values.begin(), values.end(), 0);
    for (size_t i = 0; i + 1 < values.size(); ++i) {
      std::swap(values[i], values[i + source.bits(wide) % (values.size() - i)]);
    }
  });
}

}  // namespace taper::cpu

namespace taper {

Generator detail::createCPUGenerator(uint64_t seed) {
  return Generator(std::make_shared<CPUGeneratorImpl>(cpu::RandomState(seed)));
}

const Generator& detail::getDefaultCPUGenerator() {
  // It never ends, since other threads and static objects may draw while the process exits.
  static const auto* const instance = new Generator(createCPUGenerator());
  return *instance;
}

CPUGeneratorImpl& Generator::impl() const {
  TAPER_CHECK(defined(), "expected a generator, got an undefined one");
  return *impl_;
}

std::mutex& Generator::mutex() const { return impl().users_mutex; }

Generator Generator::clone() const {
  const std::lock_guard lock(impl().mutex);
  return Generator(std::make_shared<CPUGeneratorImpl>(impl().state));
}

uint64_t Generator::current_seed() const {
  const std::lock_guard lock(impl().mutex);
  return impl().state.seed;
}

void Generator::set_current_seed(uint64_t seed) const {
  const std::lock_guard lock(impl().mutex);
  impl().state = cpu::RandomState(seed);
}

uint64_t Generator::seed() const {
  std::random_device device;
  const uint64_t fresh = uint64_t{device()} << 32 | device();
  set_current_seed(fresh);
  return fresh;
}

}  // namespace taper
