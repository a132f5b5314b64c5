// Gathers, scatters and embeddings.
#include "harness.h"

namespace taper::test {
namespace {

void check(std::string_view name, const std::function<Tensor()>& op,
           const Arrangements& arrangements = some_arrangements()) {
  expect_conforms(observe(name, op), {exactly(op())}, arrangements);
}

// Distinct, since a scatter on a GPU writes any one of the values for an element.
Tensor distinct_indices(int64_t count, int64_t size) {
  return sample({size}).argsort().slice(0, 0, count);
}

TEST(Gather, EveryDtype) {
  for (const ScalarType dtype : kDtypes) {
    const Tensor table = sample({5, 11, 7}, dtype);
    const Tensor indices = sample_integers({4, 13, 5}, 0, 11);
    check("gather", [&] { return table.gather(1, indices); });
  }
}

TEST(Gather, SeveralIndicesThatWrapAndBroadcast) {
  const Tensor table = sample({3, 4, 2, 5, 3, 2});
  const Tensor rows = sample_integers({17, 1}, -3, 3);
  const Tensor columns = sample_integers({4}, -2, 2, kInt);
  check("gather", [&] { return index(table, {rows, std::nullopt, columns}); }, all_arrangements());
  check("gather", [&] { return table.index({rows, rows, columns, rows, columns}); });
  const Tensor last = tensor_of({4}, {1}, kLong);
  check("gather", [&] { return table.index_select(3, last); });
}

TEST(Gather, AndScatterOfVectors) {
  const Tensor table = sample({41, 12});
  const Tensor values = sample({29, 12});
  const Tensor indices = distinct_indices(29, 41);
  for (const size_t bytes : {1600, 1604, 4000}) {
    const LimitsScope scope = with_binding_bytes(bytes);
    check("gather", [&] { return table.index_select(0, indices); }, {{kDense}});
    check("scatter", [&] { return table.index_copy(0, indices, values); }, {{kDense}});
  }
}

TEST(Scatter, OfRepeatedIndicesWritesOneOfTheValues) {
  for (const ScalarType dtype : {kByte, kHalf}) {
    const Tensor values = tensor_of({1, 2, 4}, {3}, dtype).repeat({300});
    const Tensor table = on_device(zeros({2}, dtype));
    const Tensor result = table.index_put({zeros({900}, kLong)}, on_device(values));
    EXPECT_THAT(values_of(result.cpu()), testing::ElementsAre(testing::AnyOf(1, 2, 4), 0));
  }
}

TEST(Scatter, EveryDtype) {
  for (const ScalarType dtype : kDtypes) {
    const Tensor table = sample({3, 41, 3}, dtype);
    const Tensor values = sample({3, 29, 3}, dtype);
    const Tensor indices = distinct_indices(29, 41);
    check("scatter", [&] { return table.index_copy(1, indices, values); });
  }
}

TEST(Scatter, IndicesThatWrapAndOneValue) {
  const Tensor table = sample({19, 4, 5});
  const Tensor rows = distinct_indices(7, 19) - 19;
  const Tensor columns = sample_integers({7}, -5, 5, kInt);
  const Tensor value = full({}, kNan);
  check(
      "scatter", [&] { return table.index_put({rows, std::nullopt, columns}, value); },
      all_arrangements());
}

TEST(Embedding, AwkwardSizes) {
  for (const int64_t width : {1, 12, 67}) {
    for (const ScalarType dtype : kReals) {
      const Tensor table = sample({23, width}, dtype);
      const Tensor indices = sample_integers({3, 7}, 0, 23, dtype == kHalf ? kInt : kLong);
      check("embedding", [&] { return embedding(table, indices); });
    }
  }
}

TEST(Indexing, ATableInSeveralBindings) {
  const LimitsScope small = with_binding_bytes(1002);
  for (const ScalarType dtype : {kFloat, kHalf}) {
    const Tensor table = sample({101, 13}, dtype);
    const Tensor indices = distinct_indices(17, 101);
    const Tensor values = sample({17, 13}, dtype);
    const Arrangements arrangements{{kDense}, {kShifted}, {kTransposed}};
    check("embedding", [&] { return embedding(table, indices); }, arrangements);
    check("scatter", [&] { return table.index_copy(0, indices, values); }, arrangements);
  }
}

}  // namespace
}  // namespace taper::test
