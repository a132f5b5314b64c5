// Building, interpreting and planning programs, with ops of the test's own.
#include "ops/row.h"
#include "plan/executor.h"
#include "program/builder.h"
#include "program/interpreter.h"
#include "support.h"
#include "torch/library.h"

namespace taper::program {
namespace {

using test::fails_with;
using test::values_of;
using testing::ElementsAre;

constexpr Op kScale = op("test::scale", "x, *, by=10", [](int64_t x, int64_t by) {
  TAPER_CHECK(by != 0, "expected a factor, got 0");
  return x * by;
});
constexpr Op kEnds = op("test::ends", "list",
                        [](IntArrayRef list) { return std::tuple(list.front(), list.back()); });
constexpr Op kFresh = op("test::fresh", "", [] { return test::poisoned({1}); });

thread_local std::weak_ptr<Storage> watched;
constexpr Op kWatch = op("test::watch", "x", [](const Tensor& x) { watched = x.impl().storage; });
constexpr Op kIsFreed = op("test::is_freed", "", [] { return watched.expired(); });

int user_calls = 0;

TORCH_LIBRARY(mine, library) {
  library.def("shift(Tensor x, int[] by=[1, 2], *, float times=1.) -> Tensor");
  library.def("count", [](const Tensor& x) { return x + ++user_calls; });
  library.def("broken(Tensor x, int y) -> Tensor", [](const Tensor& x) { return x; });
}

TORCH_LIBRARY_IMPL(mine, CPU, library) {
  library.impl("shift", [](const Tensor& x, IntArrayRef by, double times) {
    return (x + by.back()) * times;
  });
}

TORCH_LIBRARY_IMPL(mine, CUDA, library) {
  library.impl("shift", [](const Tensor& x, IntArrayRef /*by*/, double /*times*/) { return x; });
}

Slot call(Builder& builder, const Op& op, std::vector<Slot> arguments) {
  Callee callee({&op}, arguments.size(), {});
  return builder.call(std::move(callee), std::string(op.name), std::move(arguments));
}

std::vector<FormalParameter> parameters(size_t count) {
  return std::vector<FormalParameter>(count);
}

TEST(Program, PassesValuesThroughListsAndTuples) {
  Builder builder(parameters(1));
  const Slot x = Builder::input(0);
  const Slot list =
      builder.call("prim::ListConstruct", {call(builder, kScale, {x}), builder.constant(7), x});
  const std::vector<Slot> ends = builder.unpack(call(builder, kEnds, {list}), 2, "");
  const Function function = std::move(builder).finish({ends[1], ends[0], ends[0]});
  EXPECT_THAT(IValue(Interpreter().call(function, {3})).toIntVector(), ElementsAre(3, 30, 30));
}

TEST(Callee, SaysWhatIsWrongWithTheArguments) {
  const auto check = [](const Op& op, const std::vector<std::string_view>& names,
                        const std::vector<IValue>& values) {
    return [=, &op] { Callee({&op}, 0, names).check(values); };
  };
  EXPECT_THAT(check(kScale, {"by"}, {1}), fails_with("argument \"x\" is missing"));
  EXPECT_THAT(check(kScale, {"x", "y"}, {1, 1}), fails_with("no argument \"y\""));
  EXPECT_THAT(check(kScale, {"x", "x"}, {1, 1}), fails_with("\"x\" is given twice"));
  EXPECT_THAT(check(kScale, {"x"}, {IValue()}),
              fails_with("argument \"x\": expected an integer, got None"));
  EXPECT_THAT(check(kEnds, {"list"}, {IValue(std::vector{0.5})}),
              fails_with("expected a list of integers, got List of Double"));
}

TEST(Program, FreesEachValueAfterItsLastUse) {
  Builder builder({});
  const Slot fresh = call(builder, kFresh, {});
  call(builder, kWatch, {fresh});
  const Slot before = call(builder, kIsFreed, {});
  builder.branch(builder.constant(false), builder.nested([&] { call(builder, kWatch, {fresh}); }),
                 {});
  const Slot after = call(builder, kIsFreed, {});
  const std::vector<IValue> results =
      Interpreter().call(std::move(builder).finish({before, after}), {});
  EXPECT_FALSE(results[0].toBool());
  EXPECT_TRUE(results[1].toBool());
}

TEST(Program, NamesTheCallThatFailed) {
  Builder builder(parameters(1));
  builder.call(Callee({&kScale}, 1, {"by"}), "scaling", {builder.constant(1), Builder::input(0)});
  const Function function = std::move(builder).finish({});
  EXPECT_THAT([&] { Interpreter().call(function, {0}); },
              fails_with("scaling: expected a factor, got 0"));
}

TEST(Executor, PlansWhatLiesAroundAUsersOp) {
  Builder builder(parameters(1));
  const auto twice = [&](Slot x) {
    return builder.call("aten::neg", {builder.call("aten::abs", {x})});
  };
  const Slot result = twice(builder.call("mine::count", {twice(Builder::input(0))}, "count"));
  const Function function = std::move(builder).finish({result});
  plan::Executor executor;
  user_calls = 0;
  for (const double expected : {-9, -8, -7}) {
    Profile profile;
    EXPECT_THAT(values_of(executor.run(function, {full({1}, 10.0)}, &profile)[0].toTensor()),
                ElementsAre(expected));
    EXPECT_THAT(profile, ElementsAre(testing::Field(&StepTiming::name, "abs + negate"),
                                     testing::Field(&StepTiming::name, "interpreted count"),
                                     testing::Field(&StepTiming::name, "abs + negate")));
  }
}

TEST(Library, TakesSchemasDefaultsAndTheImplementationForTheCpu) {
  EXPECT_THAT(values_of(call_op("mine::shift", {ones({1})}).toTensor()), ElementsAre(3));
  EXPECT_THAT(
      values_of(
          call_op("mine::shift.default", {ones({1}), std::vector{4}}, {{"times", 2}}).toTensor()),
      ElementsAre(10));
  EXPECT_THAT([] { call_op("mine::shift", {1}); },
              fails_with("mine::shift: expected Tensor, got Int"));
  EXPECT_THAT([] { call_op("mine::broken", {ones({1}), 1}); },
              fails_with("has 2 parameters, and its function has 1"));
}

}  // namespace
}  // namespace taper::program
