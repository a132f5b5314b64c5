// Copies, fills, joins and borders, and transfers between the CPU and the device.
#include "harness.h"
#include "ops/primitives.h"

namespace taper::test {
namespace {

void check_copy(const Tensor& from, ScalarType dtype, const Arrangements& arrangements) {
  expect_conforms({make_primitive(Copy{}), {from}, {empty(from.sizes(), dtype)}},
                  {exactly(from.to(dtype))}, arrangements);
}

// For ops that only move elements, so that the CPU's result is exact.
void check_exact(std::string_view name, const std::function<Tensor()>& op,
                 const Arrangements& arrangements = some_arrangements()) {
  expect_conforms(observe(name, op), {exactly(op())}, arrangements);
}

TEST(Copy, AwkwardSizes) {
  for (const Dims& sizes :
       {Dims{}, Dims{1}, Dims{257}, Dims{1028}, Dims{3, 4, 5, 4}, Dims{2, 3, 2, 3, 2, 3, 2}}) {
    check_copy(sample(sizes), kFloat, all_arrangements());
  }
  for (const ScalarType dtype : {kByte, kHalf, kDouble}) {
    check_copy(sample({7, 1, 13}, dtype).expand({7, 3, 13}), dtype, all_arrangements());
  }
}

TEST(Copy, BetweenAllDtypes) {
  for (const ScalarType from : kDtypes) {
    const Tensor values =
        isFloatingType(from) ? sample({3, 23}, from) * 120 : sample({3, 23}, from);
    for (const ScalarType to : kDtypes) {
      if ((from == kDouble) == (to == kDouble)) check_copy(values, to, {{kShifted, kScattered}});
    }
  }
}

TEST(Copy, BetweenVectorsOfNarrowDtypes) {
  for (const ScalarType dtype : {kHalf, kBFloat16, kBool}) {
    check_copy(sample({3, 20}).relu(), dtype, {{kDense}, {kPadded}});
    check_copy(sample({3, 20}, dtype), kFloat, {{kDense}, {kPadded}});
  }
}

TEST(Copy, RoundsAsTheCpuDoes) {
  const Tensor reals =
      tensor_of({0, -0.0, kNan, kInfinity, -kInfinity, 65504, 65519, 65520, 0x1p-24, 0x1p-25,
                 0x1.8p-24, 0x1p-14, 1 + 0x1p-11, 1 + 0x3p-11, 1 + 0x1p-8, 1 + 0x3p-8, 3.4e38},
                {17});
  for (const ScalarType dtype : {kHalf, kBFloat16, kBool}) {
    check_copy(reals, dtype, {{kDense}});
    check_copy(reals.to(dtype), kFloat, {{kDense}});
  }
  check_copy(tensor_of({0x1p31, -0x1p31, 0x1.8p40, -0x1p32, -0x1.4p62}, {5}), kLong, {{kDense}});
  // Just past a tie, by bits that a conversion of each word alone would lose.
  check_copy(tensor_of({0x1p32 + 0x1p31 + 257, -0x1p32 - 257, -0x1p31 - 129, 0x1p52 + 0x1p28 + 1,
                        -0x1p63, 0x1p31},
                       {6}, kLong),
             kFloat, {{kDense}});
}

TEST(Copy, InSeveralBindings) {
  const LimitsScope small = with_binding_bytes(1000);
  check_copy(sample({13, 76}), kFloat, {{kDense}, {kDense, kTransposed}});
  check_copy(sample({1237}, kByte), kShort, {{kShifted}});
  check_exact("fill", [] { return full({1237}, 2.5); });
}

TEST(Fill, EveryDtype) {
  for (const ScalarType dtype : kDtypes) {
    check_exact("fill", [&] { return full({3, 87}, 101, dtype); });
  }
  for (const double value : {kNan, -kInfinity, 0.1}) {
    check_exact("fill", [&] { return full({3, 344}, value); }, all_arrangements());
  }
  check_exact("fill", [] { return full({}, int64_t{-0x123456789abcdef}, kLong); });
}

TEST(Arange, EveryDtype) {
  for (const ScalarType dtype : {kFloat, kHalf, kBFloat16, kLong, kInt, kShort, kChar, kByte}) {
    check_exact("arange", [&] { return arange(3, 120, 2, dtype); });
  }
  check_exact("arange", [] { return arange(500, -528, -1, kFloat); }, all_arrangements());
  check_exact("arange", [] { return arange(7, 8, kLong); });
}

TEST(Concatenate, AlongEachDimension) {
  for (const int64_t dim : {0, 1, 2}) {
    Tensors parts;
    for (const int64_t size : {4, 1, 0, 7}) {
      Dims sizes{3, 4, 8};
      sizes[dim] = size;
      parts.push_back(sample(sizes, size == 1 ? kHalf : kFloat));
    }
    check_exact("cat", [&] { return cat(parts, dim); }, all_arrangements());
  }
}

TEST(Pad, EachMode) {
  for (const char* mode : {"constant", "reflect", "replicate", "circular"}) {
    SCOPED_TRACE(mode);
    for (const ScalarType dtype : {kFloat, kBFloat16, kLong, kByte}) {
      const Tensor volume = sample({2, 3, 3, 5, 7}, dtype);
      check_exact("pad", [&] { return pad(volume, {6, 1, 0, 4, 2, 2}, mode); });
    }
    const Tensor line = sample({1, 1, 255});
    check_exact("pad", [&] { return pad(line, {1, 1}, mode); });
  }
  const Tensor small = sample({1, 2, 1, 2, 1, 2});
  check_exact("pad", [&] { return constant_pad_nd(small, Dims(12, 1), -kInfinity); });
}

TEST(Transfer, OddStridesAndDtypes) {
  const Surroundings device{test_device(), std::byte{0x7b}};
  const Surroundings host{kCPU, std::byte{0x7b}};
  for (const ScalarType from : kDtypes) {
    const Tensor values = sample_integers({3, 1, 7}, 0, 100, from).expand({3, 5, 7});
    for (const ScalarType to : {from, kFloat, kDouble, kByte}) {
      for (const Placement& placement : {kShifted, kTransposed, kScattered}) {
        SCOPED_TRACE(str(from, " to ", to, ", ", placement.name));
        const Tensor expected = values.contiguous().to(to);
        const Guarded there(expected, placement, device, false);
        Tensor(there.tensor()).copy_(values);
        EXPECT_TRUE(matches(there.result(), exactly(expected)));
        const Guarded back(expected, kScattered, host, false);
        Tensor(back.tensor()).copy_(Guarded(values, placement, device, true).tensor());
        EXPECT_TRUE(matches(back.result(), exactly(expected)));
      }
    }
  }
}

TEST(Transfer, NothingOneNumberAndManyMegabytes) {
  EXPECT_EQ(on_device(empty({0, 3})).to(kCPU).sizes(), IntArrayRef({0, 3}));
  EXPECT_EQ(on_device(tensor_of({1, 2, 3}, {3}, kShort))[2].item<int>(), 3);
  const Tensor large = arange(2'500'001, kLong);
  EXPECT_TRUE(matches(on_device(large), exactly(large)));
}

}  // namespace
}  // namespace taper::test
