#include "harness.h"

#include <cstdlib>

#include "coverage.h"

namespace taper::test {
namespace {

// Some are NaN and some are not, so that an element that is never written differs between runs.
constexpr std::array kPoisons{std::byte{0xff}, std::byte{0x7b}, std::byte{0xfe}};

int run_count() {
  const char* text = std::getenv("TAPER_TEST_RUNS");
  return text == nullptr ? int(kPoisons.size()) : std::max(std::stoi(text), 2);
}

std::mt19937_64& generator() {
  static thread_local std::mt19937_64 bits(1);
  return bits;
}

class LastCall final : public Observer {
 public:
  explicit LastCall(std::string_view name) : name_(name) {}

  void observe(PrimitivePtr primitive, TensorList inputs, TensorList outputs) override {
    if (primitive->traits().name != name_) return;
    const ObserverScope unobserved(nullptr);
    call = {std::move(primitive), inputs.vec(), outputs.vec()};
    if (call.primitive->traits().updates_outputs) call.outputs[0] = outputs[0].clone();
  }
  void begin_call(std::string_view /*description*/) override {}
  bool defers_kernels() const override { return false; }
  const std::byte* known_bytes(const StoragePtr& storage) override { return storage->read(); }
  void depend_on(std::shared_ptr<const uint64_t> /*count*/) override {}

  Call call;

 private:
  std::string_view name_;
};

// Another primitive, with poison in its scratch memory and a look at its commands.
struct Watched {
  static constexpr PrimitiveTraits kTraits{.name = "watched", .updates_outputs = true};
  const Primitive& primitive;
  std::byte poison;

  void run(Operands inputs, Operands outputs) const { primitive.run(inputs, outputs); }

  void encode(compute::Commands& commands, Operands inputs, Operands outputs) const {
    if constexpr (kHasAccelerators) {
      const std::vector<std::byte> bytes(size_t{256} << 10, poison);
      commands.gpu().upload(bytes.data(), commands.scratch(bytes.size()), bytes.size());
      commands.begin_primitive();
    }
    primitive.encode(commands, inputs, outputs);
    note_kernels(commands);
    for (const compute::Command& command : commands.list()) {
      const auto* dispatch = std::get_if<compute::Dispatch>(&command);
      if (dispatch == nullptr) continue;
      for (const compute::Binding& binding : dispatch->slots) {
        TAPER_CHECK(binding.bytes <= commands.limits().binding_bytes, "a binding is too large");
      }
    }
  }
};

Tensors run_once(const Call& call, const Arrangement& arrangement, int run) {
  const Surroundings surroundings{test_device(), kPoisons[run % kPoisons.size()], run != 1};
  std::vector<Guarded> placed;
  const auto place = [&](const Tensor& tensor, bool takes_values) {
    const Placement& placement = arrangement[placed.size() % arrangement.size()];
    return placed.emplace_back(tensor, placement, surroundings, takes_values).tensor();
  };
  const auto is_output = [&](const Tensor& input) { return input.is_same(call.outputs[0]); };
  const bool updates =
      call.primitive->traits().updates_outputs || std::ranges::any_of(call.inputs, is_output);
  Tensors outputs = call.outputs;
  for (Tensor& output : outputs) output = place(output, updates);
  Tensors inputs = call.inputs;
  for (Tensor& input : inputs) {
    if (input.defined()) input = is_output(input) ? outputs[0] : place(input, true);
  }

  const int64_t before = fallbacks();
  run_now(PrimitiveOf<Watched>({*call.primitive, surroundings.poison}), inputs, outputs);
  TAPER_CHECK(fallbacks() == before, "it fell back to the CPU");
  for (size_t i = 0; i < placed.size(); ++i) {
    if (i < outputs.size()) {
      outputs[i] = placed[i].result();
    } else {
      TAPER_CHECK(placed[i].is_unchanged(), "an input or its guards were written");
    }
  }
  return outputs;
}

void check_runs(const Call& call, const std::vector<Expected>& expected,
                const Arrangement& arrangement) {
  const Tensors first = run_once(call, arrangement, 0);
  TAPER_CHECK(first.size() == expected.size(), "there are ", first.size(), " outputs");
  for (size_t i = 0; i < first.size(); ++i) {
    const testing::AssertionResult result = matches(first[i], expected[i]);
    TAPER_CHECK(bool(result), result.message());
  }
  for (int run = 1; run < run_count(); ++run) {
    TAPER_CHECK(std::ranges::equal(run_once(call, arrangement, run), first, have_same_bits), "run ",
                run, " differs from run 0");
  }
}

std::string describe(const Call& call, const Arrangement& arrangement) {
  std::string text = str(call.primitive->traits().name, " of");
  for (const Tensor& input : call.inputs) text += input.defined() ? str(" ", input) : " nothing";
  text += str(" to ", call.outputs[0]);
  for (const Placement& placement : arrangement) text += str(", ", placement.name);
  return text;
}

}  // namespace

Device test_device() {
  const char* name = std::getenv("TAPER_TEST_DEVICE");
  return resolve(Device(name == nullptr ? "cpu" : name));
}

Tensor sample(IntArrayRef sizes, ScalarType dtype) {
  if (isFloatingType(dtype)) return random_tensor(sizes, dtype);
  if (dtype == kBool) return sample_integers(sizes, 0, 2, kBool);
  Tensor tensor = new_tensor(sizes, dtype);
  std::generate_n(write_operand(tensor).as<uint8_t>(), tensor.nbytes(), std::ref(generator()));
  return tensor;
}

Tensor sample_integers(IntArrayRef sizes, int64_t low, int64_t high, ScalarType dtype) {
  const Tensor tensor = new_tensor(sizes, kLong);
  std::generate_n(write_operand(tensor).as<int64_t>(), tensor.numel(),
                  [&] { return low + int64_t(generator()() % uint64_t(high - low)); });
  return tensor.to(dtype);
}

void put(const Tensor& tensor, int64_t index, double value) {
  Tensor element = tensor.view({-1}).select(0, index);
  element.fill_(value);
}

Tensor widened(const Tensor& tensor) {
  return tensor.defined() && tensor.is_floating_point() ? tensor.to(kDouble) : tensor;
}

Expected nearly(const Tensor& values) { return {values, full(values.sizes(), 1e-5, kDouble)}; }

// Each addition rounds by at most 2^-24 of the magnitude, and these errors add up as a random walk.
Expected as_sums(const Tensor& values, const Tensor& magnitudes, int64_t terms) {
  return {values, magnitudes * (0x1p-24 * (std::sqrt(double(terms)) + 4))};
}

testing::AssertionResult matches(const Tensor& actual, const Expected& expected) {
  const std::string mismatch =
      first_mismatch(actual.to(kCPU).contiguous(), expected.values.contiguous(),
                     expected.slack.defined() ? expected.slack.contiguous() : Tensor());
  return mismatch.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << mismatch;
}

Call observe(std::string_view name, const std::function<void()>& function) {
  LastCall observer(name);
  const ObserverScope scope(&observer);
  function();
  TAPER_CHECK(observer.call.primitive != nullptr, "no primitive was named ", name);
  return observer.call;
}

const Arrangements& all_arrangements() {
  static const Arrangements all{{kDense},
                                {kScattered},
                                {kPadded},
                                {kDense, kShifted},
                                {kChannelsLast},
                                {kShifted, kDense, kTransposed},
                                {kTransposed, kPadded, kScattered}};
  return all;
}

Arrangements some_arrangements() {
  static size_t next = 0;
  const Arrangements& all = all_arrangements();
  next += 2;
  return {all[next % all.size()], all[(next + 1) % all.size()]};
}

void expect_conforms(const Call& call, const std::vector<Expected>& expected,
                     const Arrangements& arrangements) {
  for (const Arrangement& arrangement : arrangements) {
    try {
      check_runs(call, expected, arrangement);
    } catch (const Error& error) {
      ADD_FAILURE() << describe(call, arrangement) << ": " << error.what();
      return;
    }
  }
}

LimitsScope::LimitsScope(const std::function<void(compute::Limits&)>& change) {
  if (test_device().is_cpu()) return;
  limits_ = const_cast<compute::Limits*>(&compute::Gpu::of(test_device()).driver().limits());
  original_ = *limits_;
  change(*limits_);
}

}  // namespace taper::test
