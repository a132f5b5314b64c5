// Scaled dot-product attention.
#include "harness.h"

namespace taper::test {
namespace {

struct Sizes {
  int64_t heads, queries, keys, depth, width;
};

struct Problem {
  explicit Problem(const Sizes& sizes, ScalarType dtype = kFloat)
      : query(sample({1, sizes.heads, sizes.queries, sizes.depth}, dtype) * 3),
        key(sample({1, sizes.heads, sizes.keys, sizes.depth}, dtype)),
        value(sample({1, sizes.heads, sizes.keys, sizes.width}, dtype)) {}

  Tensor query, key, value;
  std::optional<Tensor> mask;
  bool is_causal = false;
};

// The number of processors decides among the kernels.
void check(const Problem& problem, const Arrangements& arrangements = some_arrangements()) {
  const Tensor expected = scaled_dot_product_attention(
      widened(problem.query), widened(problem.key), widened(problem.value),
      problem.mask ? std::optional(widened(*problem.mask)) : std::nullopt, 0, problem.is_causal);
  const Call call = observe("attention", [&] {
    scaled_dot_product_attention(problem.query, problem.key, problem.value, problem.mask, 0,
                                 problem.is_causal);
  });
  for (const int processors : {1, 4, 132}) {
    SCOPED_TRACE(str(processors, " processors"));
    const LimitsScope scope = with_processors(processors);
    expect_conforms(call, {nearly(expected)}, arrangements);
  }
}

TEST(Attention, AwkwardSizes) {
  check(Problem({2, 17, 65, 8, 12}), all_arrangements());
  for (const Sizes& sizes : {Sizes{2, 1, 1, 1, 1}, Sizes{3, 1, 131, 64, 64},
                             Sizes{1, 33, 7, 67, 65}, Sizes{1, 35, 64, 132, 68}}) {
    check(Problem(sizes), {{kDense}, {kScattered}});
  }
}

TEST(Attention, Causal) {
  for (const Sizes& sizes : {Sizes{1, 131, 131, 8, 8}, Sizes{2, 5, 70, 7, 3}, {1, 70, 5, 4, 4}}) {
    Problem problem(sizes);
    problem.is_causal = true;
    check(problem);
  }
}

// The first query sees no key, and the second only the last.
TEST(Attention, Masks) {
  Problem problem({2, 19, 68, 8, 8});
  const Tensor seen = sample({19, 68}, kBool);
  seen.slice(0, 0, 2).fill_(false);
  put(seen, 2 * 68 - 1, 1);
  for (const Tensor& mask : {seen, where(seen, sample({2, 19, 68}), -kInfinity), seen[5]}) {
    problem.mask = mask.dim() == 1 ? mask.unsqueeze(0) : mask;
    check(problem, {{kDense}, {kScattered}});
  }
}

TEST(Attention, ManyQueriesWithEachKindOfMask) {
  Problem problem({2, 127, 67, 8, 68});
  check(problem, {{kPadded}});
  for (const Tensor& mask : {sample({127, 67}, kBool), sample({2, 127, 67})}) {
    problem.mask = mask;
    check(problem, {{kDense}});
  }
}

TEST(Attention, HalvesAndSharedKeys) {
  for (const ScalarType dtype : kReals) {
    Problem problem({3, 5, 21, 12, 8}, dtype);
    problem.key = problem.key.slice(1, 0, 1).expand_as(problem.key);
    problem.mask = sample({5, 21}, dtype);
    check(problem);
  }
}

TEST(Attention, NanStaysInItsRowOrColumn) {
  const Problem problem({2, 5, 67, 8, 8});
  put(problem.query, 9, kNan);
  put(problem.value, 67 * 8 + 3, kNan);
  put(problem.value, 5, kInfinity);
  check(problem);
}

TEST(Attention, InSeveralBindings) {
  const LimitsScope small = with_binding_bytes(1000);
  check(Problem({5, 7, 13, 8, 8}), {{kDense}});
}

}  // namespace
}  // namespace taper::test
