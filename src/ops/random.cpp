// Random tensors.
#include "taper/ops/random.h"

#include <cmath>
#include <cstring>
#include <numbers>

#include "backends/compute/encoders.h"
#include "backends/cpu/random.h"
#include "core/check.h"
#include "core/dispatch.h"
#include "core/primitive.h"
#include "core/shape.h"
#include "ops/assertions.h"
#include "ops/factories.h"
#include "ops/own_derivative.h"
#include "ops/reductions.h"
#include "ops/row.h"
#include "ops/scalars.h"
#include "taper/ops/searching.h"

namespace taper {
namespace {

using Format = std::optional<MemoryFormat>;
using Source = const OptionalGenerator&;
using cpu::GeneratorScope;

struct Uniform {
  static constexpr PrimitiveTraits kTraits{.name = "uniform", .has_effects = true};

  static void run(Operands /*inputs*/, Operands outputs) { cpu::fill_uniform(outputs[0]); }

  static void encode(compute::Commands& commands, Operands /*inputs*/, Operands outputs) {
    compute::fill_uniform(commands, outputs[0]);
  }
};

struct Bernoulli {
  static constexpr PrimitiveTraits kTraits{.name = "bernoulli", .has_effects = true};
  double probability;

  void run(Operands /*inputs*/, Operands outputs) const {
    cpu::fill_bernoulli(probability, outputs[0]);
  }
};

struct Normal {
  static constexpr PrimitiveTraits kTraits{.name = "normal", .has_effects = true};
  bool in_blocks;

  void run(Operands /*inputs*/, Operands outputs) const { cpu::fill_normal(in_blocks, outputs[0]); }

  static void encode(compute::Commands& commands, Operands /*inputs*/, Operands outputs) {
    compute::fill_normal(commands, outputs[0]);
  }
};

struct RandomIntegers {
  static constexpr PrimitiveTraits kTraits{.name = "random integers", .has_effects = true};
  int64_t low;
  uint64_t count;
  bool wide;

  void run(Operands /*inputs*/, Operands outputs) const {
    cpu::fill_random_integers(low, count, wide, outputs[0]);
  }
};

struct Permutation {
  static constexpr PrimitiveTraits kTraits{.name = "permutation", .has_effects = true};

  static void run(Operands /*inputs*/, Operands outputs) { cpu::fill_permutation(outputs[0]); }
};

// PyTorch draws the elements in the order in which they lie in memory.
template <class Distribution>
Tensor draw_any(Tensor result, Distribution distribution) {
  TAPER_CHECK(result.is_cpu() || !GeneratorScope::is_active(),
              "expected a tensor on the CPU, where the generator is, got one on ", result.device());
  launch(distribution, {}, result.permute(dimension_order(result.sizes(), result.strides())));
  return result;
}

template <class Distribution>
Tensor draw_into(Tensor result, Distribution distribution) {
  TAPER_CHECK(result.is_floating_point(), "expected a floating-point dtype, got ", result.dtype());
  return draw_any(std::move(result), distribution);
}

// `dtype` holds every whole number from 0 to this, with no rounding.
int64_t most_exact(ScalarType dtype) {
  switch (dtype) {
    case kBool: return 1;
    case kByte: return UINT8_MAX;
    case kBFloat16: return 1 << 8;
    case kHalf: return 1 << 11;
    case kFloat: return 1 << 24;
    case kDouble: return int64_t{1} << 53;
    default: return INT64_MAX >> (64 - 8 * elementSize(toRealValueType(dtype)));
  }
}

// From `low` to `most`, inclusive. The remainder of 32 bits would favour the small values of a
// wide range.
Tensor draw_integers(Tensor result, int64_t low, int64_t most) {
  TAPER_CHECK(holds(result.dtype(), low) && holds(result.dtype(), most), "expected a range within ",
              result.dtype(), ", got ", low, " up to ", most);
  const uint64_t count = static_cast<uint64_t>(most) - static_cast<uint64_t>(low) + 1;
  return draw_any(std::move(result), RandomIntegers{low, count, count == 0 || count >= 1U << 28});
}

Tensor draw_below(Tensor result, int64_t low, int64_t high) {
  TAPER_CHECK(low < high, "expected low below high, got ", low, " and ", high);
  return draw_integers(std::move(result), low, high - 1);
}

Tensor blank_like(const Tensor& self, TensorOptions options, Format memory_format) {
  return empty_like(self, options.requires_grad(false), memory_format);
}

// With a mean of 0. It has the options of `like`, and sizes that both broadcast to.
Tensor noise_like(const Tensor& like, const Tensor& deviation, Source generator) {
  assert_all(deviation >= 0, "expected standard deviations of at least 0");
  return randn(broadcast_sizes(like.sizes(), deviation.sizes()), generator, like.options())
      .mul_(deviation.detach());
}

// PyTorch draws in blocks only for a contiguous tensor.
Normal normal_for(const Tensor& result) { return {.in_blocks = result.is_contiguous()}; }

template <class Distribution>
Tensor draw_like(const Tensor& self, Distribution distribution) {
  expect_floating(self);
  return draw_into(empty_like(self, compute_type(self.dtype())), distribution);
}

}  // namespace

void manual_seed(uint64_t seed) {
  detail::getDefaultCPUGenerator().set_current_seed(seed);
  cuda::manual_seed(seed);
}

void cuda::manual_seed([[maybe_unused]] uint64_t seed) {
  if constexpr (kHasAccelerators) compute::seed_random(seed);
}

Tensor Generator::get_state() const {
  Tensor bytes = empty(sizeof(cpu::RandomState), TensorOptions(kByte).device(kCPU));
  const std::lock_guard lock(impl().mutex);
  std::memcpy(bytes.data_ptr(), &impl().state, bytes.nbytes());
  return bytes;
}

void Generator::set_state(const Tensor& state) const {
  cpu::RandomState read{0};
  TAPER_CHECK(state.dtype() == kByte && state.nbytes() == sizeof(read),
              "expected a generator's state, which is uint8 [", sizeof(read), "], got ", state);
  std::memcpy(&read, state.cpu().contiguous().const_data_ptr(), sizeof(read));
  TAPER_CHECK(read.is_valid(), "expected a generator's state, got other bytes");
  const std::lock_guard lock(impl().mutex);
  impl().state = read;
}

Tensor rand(IntArrayRef size, Source generator, TensorOptions options) {
  const GeneratorScope scope(generator);
  return finished(draw_into(empty(size, plain(options)), Uniform{}), options);
}

Tensor randn(IntArrayRef size, Source generator, TensorOptions options) {
  const GeneratorScope scope(generator);
  return finished(draw_into(empty(size, plain(options)), Normal{.in_blocks = true}), options);
}

Tensor randint(int64_t low, int64_t high, IntArrayRef size, Source generator,
               TensorOptions options) {
  const GeneratorScope scope(generator);
  return finished(draw_below(empty(size, plain(options)), low, high), options);
}

Tensor randperm(int64_t n, Source generator, TensorOptions options) {
  const GeneratorScope scope(generator);
  const ScalarType dtype = options.dtype_opt().value_or(kLong);
  TAPER_CHECK(dtype != kBool, "expected a dtype of numbers, got ", dtype);
  TAPER_CHECK(n >= 0 && n - 1 <= most_exact(dtype), "expected a count from 0 to what ", dtype,
              " can number, got ", n);
  return finished(draw_any(empty({n}, plain(options).dtype(dtype)), Permutation{}), options);
}

Tensor rand_like(const Tensor& self, Source generator, TensorOptions options,
                 Format memory_format) {
  const GeneratorScope scope(generator);
  return finished(draw_into(blank_like(self, options, memory_format), Uniform{}), options);
}

Tensor randn_like(const Tensor& self, Source generator, TensorOptions options,
                  Format memory_format) {
  const GeneratorScope scope(generator);
  const Tensor result = blank_like(self, options, memory_format);
  return finished(draw_into(result, normal_for(result)), options);
}

Tensor randint_like(const Tensor& self, int64_t low, int64_t high, Source generator,
                    TensorOptions options, Format memory_format) {
  const GeneratorScope scope(generator);
  return finished(draw_below(blank_like(self, options, memory_format), low, high), options);
}

Tensor rand(IntArrayRef size, TensorOptions options) { return rand(size, std::nullopt, options); }
Tensor randn(IntArrayRef size, TensorOptions options) { return randn(size, std::nullopt, options); }
Tensor randperm(int64_t n, TensorOptions options) { return randperm(n, std::nullopt, options); }

Tensor randint(int64_t high, IntArrayRef size, TensorOptions options) {
  return randint(0, high, size, std::nullopt, options);
}

Tensor randint(int64_t high, IntArrayRef size, Source generator, TensorOptions options) {
  return randint(0, high, size, generator, options);
}

Tensor randint(int64_t low, int64_t high, IntArrayRef size, TensorOptions options) {
  return randint(low, high, size, std::nullopt, options);
}

Tensor rand_like(const Tensor& self, TensorOptions options, Format memory_format) {
  return rand_like(self, std::nullopt, options, memory_format);
}

Tensor randn_like(const Tensor& self, TensorOptions options, Format memory_format) {
  return randn_like(self, std::nullopt, options, memory_format);
}

Tensor randint_like(const Tensor& self, int64_t high, TensorOptions options, Format memory_format) {
  return randint_like(self, 0, high, std::nullopt, options, memory_format);
}

Tensor randint_like(const Tensor& self, int64_t high, Source generator, TensorOptions options,
                    Format memory_format) {
  return randint_like(self, 0, high, generator, options, memory_format);
}

Tensor randint_like(const Tensor& self, int64_t low, int64_t high, TensorOptions options,
                    Format memory_format) {
  return randint_like(self, low, high, std::nullopt, options, memory_format);
}

Tensor normal(double mean, double deviation, IntArrayRef size, Source generator,
              TensorOptions options) {
  return finished(empty(size, plain(options)).normal_(mean, deviation, generator), options);
}

Tensor normal(const Tensor& mean, double deviation, Source generator) {
  return with_zero_gradient(
      mean, normal(0, deviation, mean.sizes(), generator, mean.options()).add_(mean.detach()));
}

Tensor normal(double mean, const Tensor& deviation, Source generator) {
  return with_zero_gradient(deviation, noise_like(deviation, deviation, generator) + mean);
}

Tensor normal(const Tensor& mean, const Tensor& deviation, Source generator) {
  return with_zero_gradient({mean, deviation},
                            noise_like(mean, deviation, generator).add_(mean.detach()));
}

Tensor& random_(Tensor& self, Source generator) {
  const GeneratorScope scope(generator);
  const RandomIntegers all{0, static_cast<uint64_t>(most_exact(self.dtype())) + 1,
                           self.element_size() == 8};
  return self.copy_(draw_any(empty_like(self), all));
}

Tensor& random_(Tensor& self, int64_t to, Source generator) {
  return random_(self, 0, to, generator);
}

Tensor& random_(Tensor& self, int64_t from, std::optional<int64_t> to, Source generator) {
  const GeneratorScope scope(generator);
  if (to) return self.copy_(draw_below(empty_like(self), from, *to));
  const int64_t most = most_exact(self.dtype());
  TAPER_CHECK(from <= most, "expected a start of at most ", most, ", got ", from);
  return self.copy_(draw_integers(empty_like(self), from, most));
}

Tensor& uniform_(Tensor& self, double from, double to, Source generator) {
  const GeneratorScope scope(generator);
  TAPER_CHECK(from <= to && std::isfinite(to - from), "expected a finite range, got ", from, " to ",
              to);
  const Tensor values = (draw_like(self, Uniform{}) * (to - from) + from).to(self.dtype());
  // Rounding can reach the end of the range, which is not part of it.
  return self.copy_(where(values == to, from, values));
}

Tensor& normal_(Tensor& self, double mean, double deviation, Source generator) {
  const GeneratorScope scope(generator);
  TAPER_CHECK(deviation >= 0, "expected a standard deviation of at least 0, got ", deviation);
  return self.copy_(draw_like(self, normal_for(self)) * deviation + mean);
}

Tensor& exponential_(Tensor& self, double lambd, Source generator) {
  const GeneratorScope scope(generator);
  expect_floating(self);
  TAPER_CHECK(lambd > 0, "expected a rate above 0, got ", lambd);
  return self.copy_(rand_like(self, kDouble).neg().log1p() / -lambd);
}

Tensor& bernoulli_(Tensor& self, double p, Source generator) {
  const GeneratorScope scope(generator);
  TAPER_CHECK(p >= 0 && p <= 1, "expected a probability from 0 to 1, got ", p);
  // PyTorch draws float64, which not every GPU has.
  if (!self.is_cpu()) return self.copy_(rand_like(self, kFloat) < p);
  return self.copy_(draw_any(empty_like(self, kBool), Bernoulli{p}));
}

Tensor& bernoulli_(Tensor& self, const Tensor& p, Source generator) {
  const GeneratorScope scope(generator);
  expect_floating(p);
  assert_all((p >= 0) & (p <= 1), "expected probabilities from 0 to 1");
  return self.copy_(rand_like(self, compute_type(p.dtype())) < p.expand_as(self));
}

Tensor bernoulli(const Tensor& p, Source generator) {
  return with_zero_gradient(p, p.new_empty(p.sizes()).bernoulli_(p, generator));
}

Tensor bernoulli(const Tensor& self, double p, Source generator) {
  return self.new_empty(self.sizes()).bernoulli_(p, generator);
}

Tensor multinomial(const Tensor& self, int64_t num_samples, bool replacement, Source generator) {
  const GeneratorScope scope(generator);
  expect_floating(self);
  TAPER_CHECK((self.dim() == 1 || self.dim() == 2) && self.size(-1) > 0,
              "expected one or more rows of weights, got ", self);
  TAPER_CHECK(num_samples > 0 && (replacement || num_samples <= self.size(-1)), "cannot draw ",
              num_samples, " samples from ", self, replacement ? "" : " without replacement");
  const Tensor weights = self.detach().to(kDouble);
  assert_all(weights.isfinite() & (weights >= 0), "expected finite weights of at least 0");
  assert_all(weights.sum(-1) > 0, "expected a weight above 0 in every row");
  if (replacement && num_samples > 1) {
    const Tensor ends = weights.cumsum(-1);
    Dims sizes = self.sizes();
    sizes.back() = num_samples;
    return searchsorted(ends / ends.narrow(-1, -1, 1), rand(sizes, ends.options()), false,
                        /*right=*/true);
  }
  // Each position waits for an exponential time, with its weight as the rate. The first ones win.
  Tensor times = empty_like(weights);
  return std::get<1>(topk(where(weights > 0, weights / exponential_(times), -1), num_samples));
}

Tensor& cauchy_(Tensor& self, double median, double sigma, Source generator) {
  const GeneratorScope scope(generator);
  expect_floating(self);
  TAPER_CHECK(sigma > 0, "expected a sigma above 0, got ", sigma);
  return self.copy_(((rand_like(self, kDouble) - 0.5) * std::numbers::pi).tan() * sigma + median);
}

Tensor& log_normal_(Tensor& self, double mean, double deviation, Source generator) {
  const GeneratorScope scope(generator);
  expect_floating(self);
  TAPER_CHECK(deviation > 0, "expected a standard deviation above 0, got ", deviation);
  const Tensor normal = draw_into(empty_like(self, kDouble), Normal{.in_blocks = false});
  return self.copy_((normal * deviation + mean).exp());
}

Tensor& geometric_(Tensor& self, double p, Source generator) {
  const GeneratorScope scope(generator);
  TAPER_CHECK(self.dtype() != kBool && !self.is_complex(), "expected real numbers, got ", self);
  TAPER_CHECK(p > 0 && p < 1, "expected a probability between 0 and 1, got ", p);
  return self.copy_((rand_like(self, kDouble).log() / std::log1p(-p)).ceil());
}

namespace {

// A program can pass only None for a generator.
Generator refuse_generator(const IValue* value) {
  fail("expected None for the generator, got ", value->tagKind());
}

}  // namespace

template <>
struct detail::Unbox<Generator> : Converted<ArgumentKind::kAny, &refuse_generator> {
  using Converted::Converted;
};

namespace {

using OptionalDtype = std::optional<ScalarType>;

// The rows of an op that fills a tensor: in place, and into a new tensor like it.
template <class... Parameters>
struct Filling {
  template <Tensor& (*Fill)(Tensor&, Parameters..., Source)>
  static Tensor in_place(Tensor& self, Parameters... parameters, Source generator) {
    return Fill(self, parameters..., generator);
  }

  template <Tensor& (*Fill)(Tensor&, Parameters..., Source)>
  static Tensor functional(const Tensor& self, Parameters... parameters, Source generator) {
    Tensor result = with_zero_gradient(self, empty_like(self));
    return Fill(result, parameters..., generator);
  }
};

template <class... Parameters>
struct Integers {
  template <Tensor (*Make)(Parameters..., TensorOptions)>
  static Tensor make(Parameters... parameters, OptionalDtype dtype,
                     std::optional<Layout> /*layout*/, std::optional<Device> device,
                     std::optional<bool> /*pin_memory*/) {
    return Make(parameters..., TensorOptions(dtype.value_or(kLong)).device(device));
  }

  template <Tensor (*Make)(Parameters..., TensorOptions)>
  static Tensor generate(Parameters... parameters, Source /*generator*/, OptionalDtype dtype,
                         std::optional<Layout> layout, std::optional<Device> device,
                         std::optional<bool> pin_memory) {
    return make<Make>(parameters..., dtype, layout, device, pin_memory);
  }
};

template <class... Parameters>
using Sized = Tensor(IntArrayRef, Parameters..., TensorOptions);
template <class... Parameters>
using Like = Tensor(const Tensor&, Parameters..., TensorOptions, Format);
template <class... Parameters>
using Drawn = Tensor(Parameters..., Source);

#define INTEGER_OPTIONS "dtype=long, layout=None, device=None, pin_memory=None"
#define GENERATOR ", *, generator=None"

using WithNumber = Filling<double>;
using WithNumbers = Filling<double, double>;
using WithTensor = Filling<const Tensor&>;

constexpr std::array kRows{
    op<Sized<>, rand>("aten::rand", "size, *, options"),
    op<Sized<>, randn>("aten::randn", "size, *, options"),
    op<Like<>, rand_like>("aten::rand_like", "self, *, options, memory_format=None"),
    op<Like<>, randn_like>("aten::randn_like", "self, *, options, memory_format=None"),
    op<Integers<int64_t>::make<randperm>>("aten::randperm", "n, *, " INTEGER_OPTIONS),
    op<Integers<int64_t, IntArrayRef>::make<randint>>("aten::randint",
                                                      "high, size, *, " INTEGER_OPTIONS),
    op<Integers<int64_t, int64_t, IntArrayRef>::make<randint>>(
        "aten::randint.low", "low, high, size, *, " INTEGER_OPTIONS),
    op<Sized<Source>, rand>("aten::rand.generator", "size, *, generator, options"),
    op<Sized<Source>, randn>("aten::randn.generator", "size, *, generator, options"),
    op<Like<Source>, rand_like>("aten::rand_like.generator",
                                "self, *, generator, options, memory_format=None"),
    op<Like<Source>, randn_like>("aten::randn_like.generator",
                                 "self, *, generator, options, memory_format=None"),
    op<Integers<int64_t>::generate<randperm>>("aten::randperm.generator",
                                              "n, *, generator, " INTEGER_OPTIONS),
    op<Integers<int64_t, IntArrayRef>::generate<randint>>(
        "aten::randint.generator", "high, size, *, generator, " INTEGER_OPTIONS),
    op<Integers<int64_t, int64_t, IntArrayRef>::generate<randint>>(
        "aten::randint.low_generator", "low, high, size, *, generator, " INTEGER_OPTIONS),
    op<Tensor(double, double, IntArrayRef, Source, TensorOptions), normal>(
        "aten::normal.float_float", "mean, std, size" GENERATOR ", options"),
    op<Drawn<const Tensor&, double>, normal>("aten::normal.Tensor_float", "mean, std=1." GENERATOR),
    op<Drawn<double, const Tensor&>, normal>("aten::normal.float_Tensor", "mean, std" GENERATOR),
    op<Drawn<const Tensor&, const Tensor&>, normal>("aten::normal.Tensor_Tensor",
                                                    "mean, std" GENERATOR),
    op<Like<int64_t>, randint_like>("aten::randint_like",
                                    "self, high, *, options, memory_format=None"),
    op<Like<int64_t, int64_t>, randint_like>("aten::randint_like.low_dtype",
                                             "self, low, high, *, options, memory_format=None"),
    op<WithNumbers::in_place<uniform_>>("aten::uniform_", "self!, from=0., to=1." GENERATOR),
    op<WithNumbers::functional<uniform_>>("aten::uniform", "self, from=0., to=1." GENERATOR),
    op<WithNumbers::in_place<normal_>>("aten::normal_", "self!, mean=0., std=1." GENERATOR),
    op<WithNumbers::functional<normal_>>("aten::normal_functional",
                                         "self, mean=0., std=1." GENERATOR),
    op<WithNumber::in_place<exponential_>>("aten::exponential_", "self!, lambd=1." GENERATOR),
    op<WithNumber::functional<exponential_>>("aten::exponential", "self, lambd=1." GENERATOR),
    op<WithNumbers::in_place<cauchy_>>("aten::cauchy_", "self!, median=0., sigma=1." GENERATOR),
    op<WithNumbers::functional<cauchy_>>("aten::cauchy", "self, median=0., sigma=1." GENERATOR),
    op<WithNumbers::in_place<log_normal_>>("aten::log_normal_", "self!, mean=1., std=2." GENERATOR),
    op<WithNumbers::functional<log_normal_>>("aten::log_normal", "self, mean=1., std=2." GENERATOR),
    op<WithNumber::in_place<geometric_>>("aten::geometric_", "self!, p" GENERATOR),
    op<WithNumber::functional<geometric_>>("aten::geometric", "self, p" GENERATOR),
    op<WithNumber::in_place<bernoulli_>>("aten::bernoulli_.float", "self!, p=0.5" GENERATOR),
    op<Drawn<const Tensor&, double>, bernoulli>("aten::bernoulli.p", "self, p" GENERATOR),
    op<WithTensor::in_place<bernoulli_>>("aten::bernoulli_.Tensor", "self!, p" GENERATOR),
    op<WithTensor::functional<bernoulli_>>("aten::bernoulli.Tensor", "self, p" GENERATOR),
    op<Drawn<const Tensor&>, bernoulli>("aten::bernoulli", "self" GENERATOR),
    op<multinomial>("aten::multinomial", "self, num_samples, replacement=False" GENERATOR),
};

}  // namespace

OpList random_ops() { return selected<kRows>(); }

}  // namespace taper
