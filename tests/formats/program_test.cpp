// Building and interpreting programs, with ops of the test's own.
#include "ops/row.h"
#include "program/builder.h"
#include "support.h"

namespace taper::program {
namespace {

using test::fails_with;

constexpr Op kScale = op("test::scale", "x, *, by=10", [](int64_t x, int64_t by) {
  TAPER_CHECK(by != 0, "expected a factor, got 0");
  return x * by;
});
constexpr Op kEnds = op("test::ends", "list",
                        [](IntArrayRef list) { return std::tuple(list.front(), list.back()); });
constexpr Op kFresh = op("test::fresh", "", [] { return test::poisoned({1}); });
constexpr Op kRead = op("test::read", "x", [](const Tensor& x) { return x.item(); });

thread_local std::weak_ptr<Storage> watched;
constexpr Op kWatch = op("test::watch", "x", [](const Tensor& x) { watched = x.impl().storage; });
constexpr Op kIsFreed = op("test::is_freed", "", [] { return watched.expired(); });

Value integer(Slot slot) { return {slot, 0}; }

TEST(Program, PassesValuesThroughListsAndTuples) {
  Builder builder(1);
  const Value x = integer(Builder::input(0));
  const Value scaled = integer(builder.call(kScale, "", {{"x", x}}));
  const Value list = builder.list({scaled, builder.constant(7), x});
  const std::vector<Slot> ends = builder.unpack(builder.call(kEnds, "", {{"list", list}}), 2);
  const Program program = std::move(builder).finish({ends[1], ends[0], ends[0]});
  EXPECT_THAT(IValue(interpret(program, {3})).toIntVector(), testing::ElementsAre(3, 30, 30));
}

TEST(Program, ChecksArgumentsWhenItIsBuilt) {
  Builder builder(0);
  const Value one = builder.constant(1);
  const auto call = [&](const Op& op, const std::vector<NamedValue>& arguments) {
    return [&builder, &op, arguments] { builder.call(op, "", arguments); };
  };
  EXPECT_THAT(call(kScale, {{"by", one}}), fails_with("argument \"x\" is missing"));
  EXPECT_THAT(call(kScale, {{"x", one}, {"y", one}}), fails_with("no argument \"y\""));
  EXPECT_THAT(call(kScale, {{"x", one}, {"x", one}}), fails_with("\"x\" is given twice"));
  EXPECT_THAT(call(kScale, {{"x", builder.constant({})}}),
              fails_with("argument \"x\": expected an integer, got None"));
  EXPECT_THAT(call(kEnds, {{"list", builder.list({builder.constant(0.5)})}}),
              fails_with("expected a list of integers, got List of Double"));
}

TEST(Program, FreesEachValueAfterItsLastUse) {
  Builder builder(0);
  const Value fresh{builder.call(kFresh, "", {}), Tensor()};
  builder.call(kWatch, "", {{"x", fresh}});
  const Slot before = builder.call(kIsFreed, "", {});
  builder.call(kRead, "", {{"x", fresh}});
  const Slot after = builder.call(kIsFreed, "", {});
  const std::vector<IValue> results = interpret(std::move(builder).finish({before, after}), {});
  EXPECT_FALSE(results[0].toBool());
  EXPECT_TRUE(results[1].toBool());
}

TEST(Program, NamesTheOpAndNodeThatFailed) {
  Builder builder(1);
  builder.call(kScale, "scale_1", {{"x", builder.constant(1)}, {"by", integer(Builder::input(0))}});
  const Program program = std::move(builder).finish({});
  EXPECT_THAT([&] { interpret(program, {0}); },
              fails_with("test::scale (node \"scale_1\"): expected a factor, got 0"));
}

TEST(Program, LetsThePlannerSeeThatAValueIsNeeded) {
  Builder builder(1);
  builder.call(kRead, "read", {{"x", {Builder::input(0), Tensor()}}});
  const Program program = std::move(builder).finish({});
  const Tensor shape_only = tensor_on(std::make_shared<Storage>(4, nullptr), kFloat, {});
  EXPECT_THROW(interpret(program, {shape_only}), ValueNeeded);
}

}  // namespace
}  // namespace taper::program
