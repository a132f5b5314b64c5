// The C API, over the public C++ one.
#include "taper/c_api.h"

#include <algorithm>
#include <cstring>

#include "taper/error.h"
#include "taper/module.h"
#include "taper/runtime.h"

struct taper_model {
  taper::jit::Module module;
};

struct taper_results {
  // Each tensor is contiguous, and numbers have become tensors.
  std::vector<taper::IValue> values;
};

namespace taper {
namespace {

thread_local std::string error_text;
thread_local const char* last_error = "";

void note_error(const char* function, const char* cause) noexcept {
  try {
    error_text.assign(function).append(": ").append(cause);
    last_error = error_text.c_str();
  } catch (const std::exception&) {
    last_error = "out of memory";
  }
}

template <class Body>
taper_status guarded(const char* function, const Body& body) noexcept {
  try {
    body();
    return TAPER_OK;
  } catch (const std::exception& error) {
    note_error(function, error.what());
  } catch (...) {
    note_error(function, "an op threw something that is no std::exception");
  }
  return TAPER_FAILED;
}

[[noreturn]] void refuse(const std::string& expected, const std::string& got) {
  throw Error("expected " + expected + ", got " + got);
}

template <class T>
T* required(T* pointer, const char* what) {
  if (pointer == nullptr) refuse(what, "a null pointer");
  return pointer;
}

ScalarType scalar_type(taper_dtype dtype) {
  const bool is_known = (dtype >= TAPER_UINT8 && dtype <= TAPER_FLOAT64) ||
                        (dtype >= TAPER_COMPLEX64 && dtype <= TAPER_BOOL) ||
                        dtype == TAPER_BFLOAT16;
  if (!is_known) refuse("a dtype such as TAPER_FLOAT32", std::to_string(dtype));
  return static_cast<ScalarType>(dtype);
}

size_t bytes_needed(IntArrayRef shape, ScalarType dtype) {
  size_t bytes = elementSize(dtype);
  for (const int64_t size : shape) {
    if (size < 0) refuse("sizes of 0 or more", std::to_string(size));
    if (__builtin_mul_overflow(bytes, size, &bytes)) {
      refuse("a shape that fits in memory", "one whose size overflows");
    }
  }
  return bytes;
}

// A model may write to its input, or keep it after the call, so it cannot have the caller's memory.
Tensor copy_of(const taper_tensor& input) {
  const ScalarType dtype = scalar_type(input.dtype);
  if (input.rank > 0) required(input.shape, "a shape");
  const IntArrayRef shape(input.shape, input.rank);
  const size_t bytes = bytes_needed(shape, dtype);
  if (input.bytes != bytes) {
    refuse(std::to_string(bytes) + " bytes for its shape in " + dtype_name(dtype),
           std::to_string(input.bytes));
  }
  Tensor tensor = empty(shape, TensorOptions(dtype).device(kCPU));
  if (bytes == 0) return tensor;
  const auto* data = static_cast<const uint8_t*>(required(input.data, "data"));
  if (dtype == kBool) {
    // In C any byte but 0 is true, while kernels count on 1.
    std::copy_n(data, bytes, tensor.data_ptr<bool>());
  } else {
    std::memcpy(tensor.data_ptr(), data, bytes);
  }
  return tensor;
}

std::vector<IValue> copies_of(const taper_tensor* inputs, size_t count) {
  if (count > 0) required(inputs, "inputs");
  std::vector<IValue> values;
  for (size_t i = 0; i < count; ++i) {
    try {
      values.emplace_back(copy_of(inputs[i]));
    } catch (const Error& error) {
      throw Error("input " + std::to_string(i) + ": " + error.what());
    }
  }
  return values;
}

IValue readable(const IValue& result) {
  if (result.isScalar()) return scalar_tensor(result.toScalar(), result.toScalar().type());
  if (!result.isTensor()) return result;
  return result.toTensor().defined() ? result.toTensor().contiguous() : IValue();
}

taper_tensor view_of(const Tensor& tensor) {
  return {.dtype = static_cast<taper_dtype>(tensor.scalar_type()),
          .rank = tensor.sizes().size(),
          .shape = tensor.sizes().data(),
          .data = tensor.const_data_ptr(),
          .bytes = tensor.nbytes()};
}

}  // namespace
}  // namespace taper

using namespace taper;

const char* taper_version() { return version(); }

const char* taper_last_error() { return last_error; }

taper_status taper_set_num_threads(int threads) {
  return guarded(__func__, [&] { set_num_threads(threads); });
}

taper_status taper_load(const char* path, taper_model** model) {
  return guarded(__func__, [&] {
    *required(model, "a place for the model") = nullptr;
    *model = new taper_model{jit::load(required(path, "a path"))};
  });
}

taper_status taper_load_from_memory(const void* data, size_t bytes, taper_model** model) {
  return guarded(__func__, [&] {
    *required(model, "a place for the model") = nullptr;
    *model = new taper_model{jit::load_from_memory(required(data, "a model's bytes"), bytes)};
  });
}

void taper_free_model(taper_model* model) { delete model; }

taper_status taper_run(const taper_model* model, const char* method, const taper_tensor* inputs,
                       size_t input_count, taper_results** results) {
  return guarded(__func__, [&] {
    *required(results, "a place for the results") = nullptr;
    const jit::Module& module = required(model, "a model")->module;
    const NoGradGuard no_grad;
    std::vector<IValue> values = module.get_method(method != nullptr ? method : "forward")
                                     .call_flat(copies_of(inputs, input_count));
    for (IValue& value : values) value = readable(value);
    *results = new taper_results{std::move(values)};
  });
}

taper_status taper_result_count(const taper_results* results, size_t* count) {
  return guarded(__func__, [&] {
    *required(count, "a place for the count") = 0;
    *count = required(results, "results")->values.size();
  });
}

taper_status taper_result(const taper_results* results, size_t index, taper_tensor* tensor) {
  return guarded(__func__, [&] {
    *required(tensor, "a place for the tensor") = {};
    const std::vector<IValue>& values = required(results, "results")->values;
    if (index >= values.size()) {
      refuse("an index below " + std::to_string(values.size()), std::to_string(index));
    }
    if (!values[index].isTensor()) {
      refuse("a tensor or a number as result " + std::to_string(index), values[index].tagKind());
    }
    *tensor = view_of(values[index].toTensor());
  });
}

void taper_free_results(taper_results* results) { delete results; }
