// The chain interpreter: tiling, layouts and conversions.
#include <limits>

#include "backends/cpu/element_kernels.h"
#include "support.h"

namespace taper::test {
namespace {

using namespace cpu::kernels;
using cpu::Chain;
using enum Chain::Source::Kind;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

void run(const Chain& chain, const std::vector<Tensor>& inputs, const Tensor& output) {
  std::vector<Operand> operands;
  operands.reserve(inputs.size());
  for (const Tensor& input : inputs) operands.push_back(read_operand(input));
  cpu::run_chain(chain, operands, write_operand(output));
}

// Whole numbers, so that every dtype but bool gives exact results.
Tensor small_integers(IntArrayRef sizes, ScalarType dtype, IntArrayRef strides) {
  std::vector<double> values = values_of(random_tensor(sizes));
  for (double& value : values) value = std::round(value * 7);
  return tensor_of(values, sizes, dtype, strides);
}

// (a * b + 3) - a
Chain three_steps(ScalarType compute) {
  return {compute,
          {3},
          {{&kMultiply, {{{kInput, 0}, {kInput, 1}}}},
           {&kAdd, {{{kStep, 0}, {kConstant, 0}}}},
           {&kSubtract, {{{kStep, 1}, {kInput, 0}}}}}};
}

void expect_three_steps(ScalarType compute, const Tensor& a, const Tensor& b,
                        const Tensor& output) {
  std::vector<double> expected = values_of(a);
  const std::vector<double> factors = values_of(b);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = expected[i] * (factors[i] - 1) + 3;
  run(three_steps(compute), {a, b}, output);
  EXPECT_TRUE(is_close(output, expected, 0)) << str(a.strides(), b.strides(), output.strides());
}

// Contiguous, channels last, reversed, and with gaps.
std::vector<Dims> writable_layouts(const Dims& sizes) {
  Dims gapped = contiguous_strides({sizes[0], sizes[1], sizes[2] + 1, sizes[3] + 3});
  for (int64_t& stride : gapped) stride *= 2;
  return {contiguous_strides(sizes), channels_last_strides(sizes),
          ordered_strides(sizes, {3, 2, 1, 0}), gapped};
}

TEST(Chain, RunsOnAnyLayout) {
  for (const Dims& sizes :
       {Dims{1, 1, 1, 1}, {2, 3, 5, 7}, {3, 1, 17, 1}, {2, 37, 9, 31}, {1, 2, 1, 9001}}) {
    std::vector<Dims> readable = writable_layouts(sizes);
    readable.insert(readable.end(), {{0, 1, 0, 0}, {0, 0, 0, 1}, {0, 0, 0, 0}});
    const Tensor a = small_integers(sizes, kFloat, contiguous_strides(sizes));
    for (const Dims& input_strides : readable) {
      const Tensor b = small_integers(sizes, kFloat, input_strides);
      for (const Dims& output_strides : writable_layouts(sizes)) {
        expect_three_steps(kFloat, a, b, poisoned(sizes, kFloat, output_strides));
      }
    }
  }
}

TEST(Chain, ConvertsInputsAndOutput) {
  const Dims sizes{2, 19, 3, 23};
  for (const ScalarType compute : {kFloat, kDouble, kLong}) {
    for (const ScalarType dtype : {kChar, kShort, kInt, kLong, kHalf, kBFloat16, kFloat, kDouble}) {
      for (const Dims& strides : writable_layouts(sizes)) {
        expect_three_steps(compute, small_integers(sizes, dtype, contiguous_strides(sizes)),
                           small_integers(sizes, kBool, strides), poisoned(sizes, dtype, strides));
      }
    }
  }
}

TEST(Chain, WritesOverAnInputThatItsLastStepReads) {
  const Dims sizes{3, 41, 13, 29};
  for (const Dims& strides : writable_layouts(sizes)) {
    const Tensor a = small_integers(sizes, kFloat, strides);
    expect_three_steps(kFloat, a, small_integers(sizes, kFloat, {0, 1, 0, 0}), a);
  }
}

TEST(Chain, HandlesHighRanksAndNone) {
  const Dims sizes(10, 2);
  const Tensor reversed = small_integers(sizes, kFloat, {1, 2, 4, 8, 16, 32, 64, 128, 256, 512});
  expect_three_steps(kFloat, reversed, reversed, poisoned(sizes));
  expect_three_steps(kFloat, tensor_of({2}, {}), tensor_of({5}, {}), poisoned({}));
}

TEST(Chain, KeepsAllBitsOfIntegerConstants) {
  constexpr int64_t kLarge = (int64_t{1} << 62) + 1;
  const Tensor output = poisoned({}, kLong);
  run({kLong, {kLarge, 2}, {{&kAdd, {{{kConstant, 0}, {kConstant, 1}}}}}}, {}, output);
  EXPECT_EQ(output.item<int64_t>(), kLarge + 2);
}

TEST(Conversion, IsDefinedForEveryValue) {
  const std::vector<double> values{kNaN, kInfinity, -1e30, 0x1p32, -2.9, 300.5, -0.0};
  const auto converted = [&](ScalarType from, ScalarType to) {
    const Tensor output = poisoned({std::ssize(values)}, to);
    run({.compute = from}, {tensor_of(values, output.sizes(), from)}, output);
    return values_of(output);
  };
  using testing::ElementsAre;
  for (const ScalarType from : {kFloat, kDouble}) {
    EXPECT_THAT(converted(from, kLong), ElementsAre(-0x1p63, -0x1p63, -0x1p63, 0x1p32, -2, 300, 0));
    EXPECT_THAT(converted(from, kInt), ElementsAre(-0x1p31, -0x1p31, -0x1p31, -0x1p31, -2, 300, 0));
    EXPECT_THAT(converted(from, kByte), ElementsAre(0, 0, 0, 0, 254, 44, 0));
    EXPECT_THAT(converted(from, kBool), ElementsAre(1, 1, 1, 1, 1, 1, 0));
  }
}

TEST(Conversion, VectorStoresRoundAsSingleNumbersDo) {
  // Ties between two 16-bit values, what lies just above them, and the special values.
  std::vector<double> values;
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 0x1000) {
    values.push_back(detail::bits_as<float>(static_cast<uint32_t>(bits + (bits >> 17) % 2)));
  }
  const Tensor input = tensor_of(values, {std::ssize(values)});
  for (const ScalarType dtype : {kHalf, kBFloat16, kBool}) {
    const Tensor output = poisoned(input.sizes(), dtype);
    run({}, {input}, output);
    EXPECT_TRUE(is_close(output, values_of(tensor_of(values, input.sizes(), dtype)), 0));
  }
}

}  // namespace
}  // namespace taper::test
