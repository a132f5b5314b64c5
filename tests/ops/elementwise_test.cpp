// What an exported program cannot show of the elementwise ops: operators, aliasing and errors.
#include <limits>

#include "support.h"

namespace taper::test {
namespace {

using testing::ElementsAre;

Tensor floats(const std::vector<double>& values) { return tensor_of(values, {std::ssize(values)}); }

Tensor integers(const std::vector<double>& values, ScalarType dtype = kLong) {
  return tensor_of(values, {std::ssize(values)}, dtype);
}

TEST(Elementwise, ArithmeticOperatorsTakeNumbersOnEitherSide) {
  const Tensor x = floats({1, 2, 4});
  EXPECT_THAT(values_of(x + x * 2 - 1), ElementsAre(2, 5, 11));
  EXPECT_THAT(values_of(1 + 2 * -x), ElementsAre(-1, -3, -7));
  EXPECT_THAT(values_of(10 - x / 2), ElementsAre(9.5, 9, 8));
  EXPECT_THAT(values_of(2 / x), ElementsAre(2, 1, 0.5));
  EXPECT_THAT(values_of(7 % x + x % 3), ElementsAre(1, 3, 4));
}

TEST(Elementwise, ComparisonOperatorsTakeNumbersOnEitherSide) {
  const Tensor x = integers({1, 2, 3});
  EXPECT_EQ((x == x).scalar_type(), kBool);
  EXPECT_THAT(values_of((x < 2) | (2 < x)), ElementsAre(1, 0, 1));
  EXPECT_THAT(values_of((x <= 2) & (2 <= x)), ElementsAre(0, 1, 0));
  EXPECT_THAT(values_of((x > 1) ^ (3 > x)), ElementsAre(1, 0, 1));
  EXPECT_THAT(values_of((x >= 2) & ~(2 >= x)), ElementsAre(0, 0, 1));
  EXPECT_THAT(values_of((x != 1) == (2 == x)), ElementsAre(1, 1, 0));
}

TEST(Elementwise, AssignmentsWriteThroughViews) {
  const Tensor base = integers({1, 2, 3, 4});
  Tensor middle = base.narrow(0, 1, 2);
  (((middle += 10) *= integers({2, 3}, kInt)) -= 1) &= 0xfe;
  (middle |= 64) ^= 1;
  EXPECT_THAT(values_of(base), ElementsAre(1, 87, 103, 4));
  Tensor x = floats({3});
  EXPECT_THAT(values_of(x /= 2), ElementsAre(1.5));
}

TEST(Elementwise, MethodsForwardToFunctions) {
  const Tensor x = floats({-2, 0.5, 3});
  EXPECT_THAT(values_of(x.add(x, 2).abs().clamp({}, 7)), ElementsAre(6, 1.5, 7));
  EXPECT_THAT(values_of(x.clamp(0).div(2, "floor")), ElementsAre(0, 0, 1));
  EXPECT_THAT(values_of(x.clamp(-x).pow(2)), ElementsAre(4, 0.25, 9));
  EXPECT_THAT(values_of(x.where(x > 0, 9).masked_fill(x > 1, -1)), ElementsAre(9, 0.5, -1));
  EXPECT_TRUE(x.relu_().mul_(2).clamp_({}, 5).is_same(x));
  EXPECT_THAT(values_of(x), ElementsAre(0, 1, 5));
}

TEST(Elementwise, InPlaceOpsReadOverlappingInputsBeforeWriting) {
  constexpr int64_t kCount = 100000;
  const Tensor line = floats(std::vector<double>(kCount + 1, 1));
  line.narrow(0, 1, kCount).add_(line.narrow(0, 0, kCount));
  EXPECT_THAT(values_of(line.narrow(0, 1, kCount)), testing::Each(2));

  const Tensor square = tensor_of({1, 2, 3, 4}, {2, 2});
  EXPECT_THAT(values_of(square.add_(square.t())), ElementsAre(2, 5, 5, 8));
  EXPECT_THAT(values_of(square.sub_(square.select(0, 0))), ElementsAre(0, 0, 3, 3));
}

TEST(Elementwise, InPlaceOpsRefuseResultsThatDoNotFit) {
  const Tensor x = integers({1, 2});
  EXPECT_THAT([&] { x.mul_(0.5); }, fails_with("int64 [2] can take in place, got float32"));
  EXPECT_THAT([&] { x.add_(x.expand({3, 2})); }, fails_with("got the shape [3, 2]"));
  EXPECT_THAT([&] { x.expand({3, 2}).neg_(); }, fails_with("clone it first"));
  EXPECT_THAT(values_of(x), ElementsAre(1, 2));
}

TEST(Elementwise, IntegersWrapAndStayExact) {
  constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();
  const Tensor least = integers({-0x1p63});
  EXPECT_EQ((least - 1).item<int64_t>(), std::numeric_limits<int64_t>::max());
  EXPECT_EQ(least.abs().item<int64_t>(), kLeast);
  EXPECT_EQ(least.floor_divide(-1).item<int64_t>(), kLeast);
  EXPECT_EQ(least.fmod(-1).item<int64_t>(), 0);
  EXPECT_EQ(least.clamp(kLeast + 1).item<int64_t>(), kLeast + 1);
  EXPECT_THAT([&] { least.remainder(0); }, fails_with("division by zero"));
}

TEST(Elementwise, RefusesWrongDtypes) {
  const Tensor real = floats({1, 2});
  const Tensor whole = integers({1, 2});
  const Tensor mask = integers({1, 0}, kBool);
  EXPECT_THAT([&] { gelu(whole); }, fails_with("expected a floating-point tensor, got int64"));
  EXPECT_THAT([&] { ~real; }, fails_with("expected integers or bools, got float32"));
  EXPECT_THAT([&] { -mask; }, fails_with("expected numbers, got bool"));
  EXPECT_THAT([&] { relu(mask); }, fails_with("expected numbers, got bool"));
  EXPECT_THAT([&] { real - mask; }, fails_with("logical_not"));
  EXPECT_THAT([&] { where(real, real, real); }, fails_with("expected a bool condition"));
  EXPECT_THAT([&] { real.masked_fill(whole, 0); }, fails_with("expected a bool mask"));
  EXPECT_THAT([&] { whole.add(whole, 0.5); }, fails_with("expected an alpha"));
  EXPECT_THAT([&] { real.lerp(whole, 0.5); }, fails_with("expected an end of float32"));
  EXPECT_THAT([&] { real.addcdiv(whole, whole); }, fails_with("floating-point dividend"));
  EXPECT_THAT([&] { real + Tensor(); }, fails_with("undefined"));
}

TEST(Elementwise, RefusesWrongArguments) {
  const Tensor x = floats({1, 2, 3});
  const Tensor bytes = integers({1}, kByte);
  EXPECT_THAT([&] { x + floats({1, 2}); }, fails_with("[3] and [2] do not broadcast"));
  EXPECT_THAT([&] { x.div(2, "ceil"); }, fails_with("got 'ceil'"));
  EXPECT_THAT([&] { gelu(x, "fast"); }, fails_with("got 'fast'"));
  EXPECT_THAT([&] { x.clamp({}, {}); }, fails_with("at least one of min and max"));
  EXPECT_THAT([&] { x.masked_fill(x > 0, x); }, fails_with("expected a 0-d value"));
  EXPECT_THAT([&] { glu(x); }, fails_with("expected an even size"));
  EXPECT_THAT([&] { prelu(x, x); }, fails_with("one for each of 1 channels"));
  EXPECT_THAT([&] { celu(x, 0); }, fails_with("other than 0"));
  EXPECT_THAT([&] { softshrink(x, -1); }, fails_with("at least 0"));
  EXPECT_THAT([&] { bytes.pow(-1); }, fails_with("exponent of at least 0"));
  EXPECT_THAT([&] { bytes.clamp(0, 300); }, fails_with("fits in uint8"));
  EXPECT_THAT([&] { hardtanh(bytes); }, fails_with("at least 0 for uint8"));
}

TEST(Elementwise, DropoutGivesItsInputUnlessTraining) {
  const Tensor x = floats({1, 2});
  EXPECT_TRUE(dropout(x, 0.5, false).is_same(x));
  EXPECT_TRUE(alpha_dropout(x, 0, true).is_same(x));
  EXPECT_FALSE(dropout(x, 1, true).any().item<bool>());
  EXPECT_THAT([&] { dropout(x, 1.5, false); }, fails_with("from 0 to 1"));
}

}  // namespace
}  // namespace taper::test
