// What the C++ tests share. It uses only core, so that it checks kernels without relying on them.
#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "core/dispatch.h"
#include "core/operand.h"
#include "core/tensor_impl.h"
#include "taper/runtime.h"

namespace taper::test {

// The elements in row-major order.
inline std::vector<double> values_of(const Tensor& tensor) {
  std::vector<double> values(tensor.numel());
  with_dtype(tensor.scalar_type(), [&]<class T>() {
    const T* data = tensor.const_data_ptr<T>();
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      values[i] = Scalar(data[offset_at(tensor.sizes(), tensor.strides(), i)]).toDouble();
    }
  });
  return values;
}

// Every byte is 0xff, a NaN, so an element that a kernel skips or a gap that it reads shows.
inline Tensor poisoned(IntArrayRef sizes, ScalarType dtype = kFloat, IntArrayRef strides = {}) {
  Tensor tensor = strides.empty() ? new_tensor(sizes, dtype) : new_tensor(sizes, strides, dtype);
  Storage& storage = *tensor.impl().storage;
  std::memset(storage.write(), dtype == kBool ? 1 : 0xff, storage.bytes());
  return tensor;
}

inline Tensor tensor_of(const std::vector<double>& values, IntArrayRef sizes,
                        ScalarType dtype = kFloat, IntArrayRef strides = {}) {
  Tensor tensor = poisoned(sizes, dtype, strides);
  with_dtype(dtype, [&]<class T>() {
    T* data = write_operand(tensor).as<T>();
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      data[offset_at(sizes, tensor.strides(), i)] = Scalar(values[i]).to<T>();
    }
  });
  return tensor;
}

// Uniform in [-1, 1), from a fixed seed.
inline Tensor random_tensor(IntArrayRef sizes, ScalarType dtype = kFloat,
                            IntArrayRef strides = {}) {
  static thread_local std::mt19937 generator(1);  // NOLINT(cert-msc51-cpp,cert-msc32-c)
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> values(element_count(sizes));
  for (double& value : values) value = uniform(generator);
  return tensor_of(values, sizes, dtype, strides);
}

// |actual - expected| <= absolute + relative * |expected|, with NaN only where NaN is expected.
inline testing::AssertionResult is_close(const Tensor& actual, const std::vector<double>& expected,
                                         double absolute, double relative = 0) {
  const std::vector<double> values = values_of(actual);
  if (values.size() != expected.size()) {
    return testing::AssertionFailure() << values.size() << " elements, not " << expected.size();
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] == expected[i] || (std::isnan(values[i]) && std::isnan(expected[i]))) continue;
    if (std::isfinite(expected[i]) &&
        std::abs(values[i] - expected[i]) <= absolute + relative * std::abs(expected[i])) {
      continue;
    }
    return testing::AssertionFailure() << "element " << i << " of " << str(actual) << " is "
                                       << values[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

// A fixture whose parameter is the number of threads.
class OnThreads : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { set_num_threads(GetParam()); }
  void TearDown() override { set_num_threads(before_); }

 private:
  int before_ = get_num_threads();
};

// `EXPECT_THAT([&] { ... }, fails_with("text"))`
inline auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

}  // namespace taper::test
