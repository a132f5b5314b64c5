// Generator: a source of random numbers on the CPU, beside the process's own.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "taper/device.h"

namespace taper {

class Tensor;
struct CPUGeneratorImpl;

inline constexpr uint64_t default_rng_seed_val = 67280421310721;

// Copies of a handle share one stream. Any number of threads may draw from it.
class TAPER_API Generator {
 public:
  Generator() = default;
  explicit Generator(std::shared_ptr<CPUGeneratorImpl> impl) : impl_(std::move(impl)) {}

  bool defined() const { return impl_ != nullptr; }
  static Device device() { return kCPU; }
  Generator clone() const;

  uint64_t current_seed() const;
  void set_current_seed(uint64_t seed) const;
  // Starts again from an unpredictable seed, and gives that.
  uint64_t seed() const;

  // Bytes in PyTorch's layout, so that a state moves both ways.
  Tensor get_state() const;
  void set_state(const Tensor& state) const;

  // Programs lock this around their calls. It guards nothing, as each call locks for itself.
  std::mutex& mutex() const;

  CPUGeneratorImpl& impl() const;

  friend bool operator==(const Generator& a, const Generator& b) { return a.impl_ == b.impl_; }
  friend bool operator!=(const Generator& a, const Generator& b) { return a.impl_ != b.impl_; }

 private:
  std::shared_ptr<CPUGeneratorImpl> impl_;
};

// Without one, an op draws from the process's generator.
using OptionalGenerator = std::optional<Generator>;

namespace detail {
TAPER_API Generator createCPUGenerator(uint64_t seed = default_rng_seed_val);
// The one that `manual_seed` seeds.
TAPER_API const Generator& getDefaultCPUGenerator();
}  // namespace detail

template <class Impl>
Generator make_generator(uint64_t seed = default_rng_seed_val) {
  return detail::createCPUGenerator(seed);
}

}  // namespace taper
